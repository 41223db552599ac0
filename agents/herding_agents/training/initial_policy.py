"""Starting a run from the weights of a shipped or saved network."""

import dataclasses
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_agents.policies.networks import Network, Perceptron, RecurrentNetwork, TorchNetwork
from herding_agents.policies.networks.actor import SHIPPED, Actor, load_actor
from herding_agents.training.learner import Setup
from herding_agents.training.settings import TrainingConfig
from herding_env import ConfigError
from herding_env.errors import suggest

AnyNetwork = TypeVar("AnyNetwork", bound=Perceptron | TorchNetwork)

# A new critic beside a trained actor makes this many times the usual updates, to catch up.
CATCH_UP = 12

_OF_ONE_RUN = {"teacher", "imitation_steps", "device"}
# A fresh run's steps would undo what a recurrent network knows. Fewer envs give more updates.
_FINE_TUNING = {"learning_rate": 4e-4, "exploration": 0.35, "warm_up": 2048, "envs": 32}


def anchor_weight(settings: TrainingConfig, step: int) -> float:
    """The cost of the squared distance from the initial policy's actions. It halves as updates go.

    A critic gets the values right long before it gets their slope by the action right. An actor
    that follows that slope unchecked loses much of what it knew, however slowly it follows.
    """
    return 0.15 * 0.5 ** (step / settings.n_envs / 2500) if settings.init else 0.0


def initial_file(name: str) -> Path:
    """The file of a shipped network or of a run's best one, or else the path `name`."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.npz"))}
    path = shipped.get(name.lower(), Path(name).expanduser())
    if not name or not path.exists():
        raise ConfigError(
            f"training.init: no network, run or file is called '{name}'; {suggest(name, shipped)}"
        )
    return path / "best.npz" if (path / "best.npz").is_file() else path


def load_initial(name: str) -> Actor:
    try:
        return load_actor(initial_file(name))
    except PolicyError as error:
        raise ConfigError(f"cannot start from '{name}': {error}") from None


def inherited_settings(actor: Actor) -> dict[str, Any]:
    """The keys of `training` that shape the network, which become a run's defaults."""
    shaping = {"algorithm", "network", "frame"}
    if isinstance(actor.network, TorchNetwork):
        shaping.add("critic_observation")
    others, stored = set(TrainingConfig.stored_keys()) - shaping, actor.experiment["training"]
    settings = {key: value for key, value in stored.items() if key not in others}
    if isinstance(actor.network, RecurrentNetwork):
        settings = {key: settings[key] for key in settings.keys() - _OF_ONE_RUN} | _FINE_TUNING
    return settings | ({"wrapper": actor.wrapper.record["name"]} if actor.wrapper else {})


def initial_network(settings: TrainingConfig, setup: Setup, blank: AnyNetwork) -> AnyNetwork:
    """The network with the layers of `blank` that acts as `setup.initial` does."""
    assert setup.initial
    actor, config = setup.initial, setup.envs.config
    try:
        actor.features.check_fit(config)
        old, new = actor.features.input_names(config), setup.envs.features.input_names(config)
        if not set(old) <= set(new):
            raise PolicyError("it takes other inputs; keep its training.frame and its wrapper")
        if config.dogs.is_robot and not (actor.steers or actor.features.for_point_dog):
            raise PolicyError("its outputs are a point dog's actions, and this run's are a robot's")
        network: Any = actor.network
        if isinstance(network, Perceptron):
            columns = [new.index(name) for name in old]
            network = _adapted(network, columns, len(new), actor.strength_in(config))
        if _outline(network) != _outline(blank):
            training = actor.experiment["training"]
            raise PolicyError(
                f"its layers are those of training.algorithm {training['algorithm']} and "
                f"training.network {training['network']}, on task.observation "
                f"{actor.features.observation}, and this run's differ"
            )
    except PolicyError as error:
        raise ConfigError(f"cannot start from '{settings.init}': {error}") from None
    return network  # type: ignore[no-any-return]


def initial_recurrent_network(
    settings: TrainingConfig, setup: Setup, blank: RecurrentNetwork
) -> RecurrentNetwork:
    """That of `setup.initial`, as the layers of `blank`. It fits any scenario with as many axes."""
    assert setup.initial
    network, training = setup.initial.network, setup.initial.experiment["training"]
    if not isinstance(network, RecurrentNetwork) or _outline(network) != _outline(blank):
        raise ConfigError(
            f"cannot start from '{settings.init}': its layers are those of training.algorithm "
            f"{training['algorithm']} and training.network {training['network']} in "
            f"{setup.initial.features.dimensions} dimensions, and this run's differ"
        )
    return dataclasses.replace(blank, weights=network.weights)


def _adapted(network: Perceptron, columns: list[int], inputs: int, strength: float) -> Perceptron:
    """Inputs that it lacks get no weight. Of another dog it asks the force that it learned."""
    (weights, biases), *others = network.layers
    widened = np.zeros((inputs, len(biases)), np.float32)
    widened[columns] = weights
    *hidden, (weights, biases) = [(widened, biases), *others]
    factor = 1 if network.activations[-1] == "linear" else strength  # Else these are no forces.
    return Perceptron([*hidden, (factor * weights, factor * biases)], network.activations)


def _outline(network: Network) -> object:
    header, arrays = network.to_file()
    return header, [array.shape for array in arrays.values()]

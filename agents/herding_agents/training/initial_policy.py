"""Starting a run from the weights of a shipped or saved network."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_agents.policies.features import Features
from herding_agents.policies.learned import SHIPPED, Actor, load_actor
from herding_agents.policies.networks import Network, Perceptron, TorchNetwork
from herding_agents.training.settings import TrainingConfig
from herding_env import Config, ConfigError
from herding_env.errors import suggest

if TYPE_CHECKING:
    from torch.nn import Module


def initial_file(name: str) -> Path:
    """The file of a shipped network, or else the path `name`."""
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.npz"))}
    path = shipped.get(name.lower(), Path(name).expanduser())
    if not name or not path.exists():
        raise ConfigError(
            f"training.init: no network, run or file is called '{name}'; {suggest(name, shipped)}"
        )
    return path


def load_initial(name: str) -> Actor:
    try:
        return load_actor(initial_file(name))
    except PolicyError as error:
        raise ConfigError(f"cannot start from '{name}': {error}") from None


def inherited_settings(actor: Actor) -> tuple[dict[str, Any], str]:
    """The keys of `training` that shape the network, and its observation: a run's defaults."""
    shaping = ["algorithm", "network", "frame"]
    if isinstance(actor.network, TorchNetwork):
        shaping.append("critic_observation")
    settings = {
        key: value
        for key, value in actor.experiment["training"].items()
        if key in shaping or key not in TrainingConfig.model_fields
    }
    return settings, actor.features.observation


def copy_weights(name: str, features: Features, config: Config, into: "Module") -> None:
    """Makes the module `into`, whose inputs begin with `features`, act as the policy `name`."""
    try:
        _copy_weights(load_initial(name), features, config, into)
    except PolicyError as error:
        raise ConfigError(f"cannot start from '{name}': {error}") from None


def _copy_weights(actor: Actor, features: Features, config: Config, into: "Module") -> None:
    import torch

    actor.features.check_fit(config)
    old, new = actor.features.input_names(config), features.input_names(config)
    if not set(old) <= set(new):
        raise PolicyError("it takes other inputs; keep its training.frame and its wrapper")
    parameters = into.state_dict()
    weights = _weights_for(actor.network, into, [new.index(name) for name in old])
    if isinstance(actor.network, Perceptron):
        # Of a weaker or a stronger dog it then asks about the force that it learned.
        weights[-2:] = [actor.strength_in(config) * array for array in weights[-2:]]
    if [own.shape for own in weights] != [own.shape for own in parameters.values()]:
        training = actor.experiment["training"]
        raise PolicyError(
            f"its layers are those of training.algorithm {training['algorithm']} and "
            f"training.network {training['network']}, on task.observation "
            f"{actor.features.observation}, and this run's differ"
        )
    into.load_state_dict(dict(zip(parameters, map(torch.tensor, weights), strict=True)))


def _weights_for(network: Network, module: "Module", columns: list[int]) -> list[Any]:
    """The arrays of `network` in the order of `module`'s. Inputs that it lacks get no weight."""
    if isinstance(network, TorchNetwork):
        return list(network.weights.values()) if columns == list(range(len(columns))) else []
    blank = Perceptron.of(module)
    if not blank or blank.activations != network.activations:
        return []
    (weights, biases), *others = network.layers
    widened = np.zeros((blank.inputs, weights.shape[1]), np.float32)
    widened[columns] = weights
    return [array for layer in [(widened, biases), *others] for array in (layer[0].T, layer[1])]

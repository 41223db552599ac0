"""A trained network as a policy. Its file holds only arrays and JSON."""

import dataclasses
import functools
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features import FEATURES, Features, scale_actions
from herding_agents.policies.networks.module import TorchNetwork
from herding_agents.policies.networks.perceptron import Perceptron
from herding_agents.policies.registry import PolicyMaker
from herding_agents.policies.wrappers import SavedWrapper
from herding_env import Config, identity
from herding_env.arrays import Floats, Floats32
from herding_env.config.schema.sections import Scale
from herding_env.envs.batch import Batch
from herding_env.formats import FORMAT_VERSION
from herding_env.plugins import records_of, require
from herding_env.recording.storage import PathLike, load_archive, reading, save_archive
from herding_env.sensing.actuators import point_dog_speed

if TYPE_CHECKING:
    import torch

SHIPPED = Path(__file__).parents[2] / "data"

# The fields of an `Actor` that go into its file's header as they are.
_RECORDED = ("experiment", "evaluation", "plugins", "wrapper_layers", "stopped_at")


@dataclasses.dataclass(frozen=True, eq=False)
class Actor:
    """A network and its features, with a record of how it was trained."""

    features: Features
    network: Perceptron | TorchNetwork
    experiment: dict[str, Any]
    """The resolved config of its run, with the `training` section."""
    evaluation: dict[str, float] = dataclasses.field(default_factory=dict)
    """Its step in that run, and its scores on the validation starts."""
    plugins: list[identity.Plugin] = dataclasses.field(default_factory=list)
    """The users' code that it was trained with, its wrapper included."""
    wrapper_layers: list[str] | None = None
    """Those of the env that it was trained in. With none, it acts as well without its wrapper."""
    stopped_at: int | None = None
    """The step at which its run stands, if that is short of the planned ones."""

    @property
    def wrapper(self) -> SavedWrapper | None:
        """The wrapper that it needs to act."""
        records = [record for record in self.plugins if record["kind"] == identity.WRAPPER]
        is_needed = records and self.wrapper_layers != []
        return SavedWrapper(records[-1], self.wrapper_layers) if is_needed else None

    def save(self, path: Path) -> None:
        header, arrays = self.network.to_file()
        header["features"] = self.features.model_dump()
        header |= {name: getattr(self, name) for name in _RECORDED}
        save_archive(path, "policy", FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_archive(path, "policy", FORMAT_VERSION)
        is_torch = "module" in header
        with reading(path):
            described = {"kind": "flock", **header["features"]}  # Version 1 had no other kind.
            # The code of its rewards and its task is not needed for it to act.
            needed = {("observation", described["observation"])}
            needed |= {("algorithm", header["experiment"]["training"]["algorithm"] * is_torch)}
            records = [r for r in header.get("plugins", []) if (r["kind"], r["name"]) in needed]
        require(records, path)
        _warn_of_changes(records, path)
        with reading(path):
            features = FEATURES[described["kind"]].parse(described)
            network = (TorchNetwork if is_torch else Perceptron).from_file(header, arrays)
            trial = network(np.ones((1, network.inputs), np.float32))
            finite = all(np.isfinite(array).all() for array in arrays.values())
            if trial.shape != (1, features.outputs) or not finite:
                raise ValueError("its weights are damaged")
            if "stopped_at" not in header:
                header["stopped_at"] = _stopped_at(path, header["experiment"]["training"]["seed"])
            return cls(features, network, **{key: header[key] for key in header.keys() & _RECORDED})

    @property
    def steers(self) -> bool:
        """Its outputs are a robot's actions, and not a point dog's."""
        model = self.experiment["dogs"].get("model", "point")
        return model != "point" and not self.features.for_point_dog

    def strength_in(self, config: Config) -> float:
        """The factor on its actions that gives the force which it learned, in the env's scale."""
        if self.steers:
            if not config.dogs.is_robot:
                model = self.experiment["dogs"]["model"]
                raise PolicyError(f"it was trained with dogs.model {model}, and this env has point")
            return 1.0
        trained: float = self.experiment["dogs"]["max_acceleration"]
        scales = Scale.parse(self.experiment.get("scale")), config.scale
        then, now = (scale.dog_speed**2 / scale.length for scale in scales)
        return trained / config.dogs.max_acceleration * (now / then)


class LearnedPolicy(Policy):
    """An actor in an env. Its force is what it was in training, as far as the dog can give it."""

    def __init__(self, batch: Batch, actor: Actor) -> None:
        super().__init__(batch)
        actor.features.check_fit(self.config)
        self.actor, self.plugins = actor, actor.plugins
        self.observation = actor.features.observation
        self.sees_every_sheep = self.observation == "full"
        try:
            self.training_seed = actor.experiment["training"]["seed"]
            self._strength = actor.strength_in(self.config)
        except (KeyError, TypeError):
            raise PolicyError("its record of how it was trained is damaged") from None
        self._is_converted = self.config.dogs.is_robot and not actor.steers
        recipe = identity.recipe(actor.experiment, actor.plugins, actor.stopped_at)
        self.recipe = json.dumps(recipe, sort_keys=True)

    def act(self, observations: Floats32) -> Floats:
        seen, in_own_axes = np.array(observations, float), self.observation == "entities"
        if self._is_converted and in_own_axes and not self.actor.wrapper:
            self._pose_as_point_dog(seen.reshape(-1, self.batch.observer.layout.size))
        inputs, to_actions = self.actor.features.encode(seen, self.batch.observer, self.config)
        actions = to_actions(self.actor.network(inputs.astype(np.float32)).astype(float))
        actions = scale_actions(actions, self._strength, self.config)
        if self._is_converted:
            actions = self.batch.from_point_dog(actions, in_own_axes)
        return np.asarray(actions)

    def _pose_as_point_dog(self, views: Floats) -> None:
        """Makes robots' `entities` those of point dogs that head along x at a steady speed."""
        columns, config = self.batch.observer.layout.columns, self.config
        velocities = views[:, columns["velocity"]] * config.scale.dog_speed
        views[:, columns["action"]] = (velocities / point_dog_speed(config)).clip(-1, 1)
        views[:, columns["heading"]], views[:, columns["is_robot"]] = (1, 0), 0

    def to_torch(self) -> "torch.nn.Module":
        from herding_agents.policies.networks.export import TorchPolicy  # Torch is slow to load.

        if self._is_converted:
            raise PolicyError(
                "it gives a point dog's actions; export it for dogs.model point, or train the "
                "robot on task.observation entities"
            )
        network = self.actor.network.to_torch()
        return TorchPolicy(self.actor.features, network, self.config, self._strength).eval()

    def to_onnx(self, path: PathLike) -> None:
        from herding_agents.policies.networks.export import write_onnx

        # A wrapper may have changed the size of the observation.
        features = self.actor.features
        size = features.size if self.actor.wrapper and not features.serves_any_team else None
        write_onnx(self.to_torch(), size or self.batch.observer.size, path)


def load_actor(path: Path) -> Actor:
    """The actor in a policy file, or the best one of a run folder."""
    return Actor.load(_policy_file(path))


def maker_of_network(path: Path) -> PolicyMaker:
    """It takes the env's observation if that shows enough, and else the one it was trained on."""
    actor = load_actor(path)

    def observation_in(config: Config) -> str:
        fits = not (actor.wrapper or actor.features.misfit(config))
        return config.task.observation if fits else actor.features.observation

    make, files = functools.partial(LearnedPolicy, actor=actor), {"": _policy_file(path)}
    return PolicyMaker(make, observation_in, files=files, saved_wrapper=actor.wrapper)


def _policy_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / "run.json").exists():
        raise PolicyError("that folder is not a training run: it has no run.json")
    if not (path / "best.npz").exists():
        raise PolicyError("that run has not saved a policy yet")
    return path / "best.npz"


def _stopped_at(path: Path, seed: int) -> int | None:
    """Files before version 3 do not say, but their run's latest policy beside them does."""
    if not path.with_name("last.npz").is_file():
        return None
    last, _ = load_archive(path.with_name("last.npz"), "policy", FORMAT_VERSION)
    step, training = int(last["evaluation"]["step"]), last["experiment"]["training"]
    return step if training["seed"] == seed and step < training["steps"] else None


def _warn_of_changes(records: list[identity.Plugin], path: Path) -> None:
    latest = {(record["kind"], record["name"]): record for record in records}
    for now in records_of(latest):
        if changed := identity.changes(latest[now["kind"], now["name"]], now):
            warnings.warn(
                f"{now['source']}, which has the {now['kind']} '{now['name']}', has changed "
                f"since {path} was trained, in {', '.join(changed)}",
                stacklevel=2,
            )

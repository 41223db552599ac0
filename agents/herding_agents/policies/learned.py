"""A trained network as a policy. Its file holds only arrays and JSON."""

import dataclasses
import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features import FEATURES, Features, scale_actions
from herding_agents.policies.flock_features import FlockFeatures
from herding_agents.policies.networks import Network, Perceptron, TorchNetwork
from herding_env import Config
from herding_env.arrays import Floats, Floats32
from herding_env.config.sections import Scale
from herding_env.envs.batch import Batch
from herding_env.plugins import Plugin, records_of, require
from herding_env.recording.storage import PathLike, load_archive, reading, save_archive

if TYPE_CHECKING:
    import torch

POLICY_VERSION = 2
SHIPPED = Path(__file__).parents[1] / "data"


@dataclasses.dataclass(frozen=True, eq=False)
class Actor:
    """A network and its features, with a record of how it was trained."""

    features: Features
    network: Network
    experiment: dict[str, Any]
    """The resolved config of its run, with the `training` section."""
    evaluation: dict[str, float] = dataclasses.field(default_factory=dict)
    """Its step in that run, and its scores on the validation starts."""
    plugins: list[Plugin] = dataclasses.field(default_factory=list)
    """The users' code that it was trained with."""

    @property
    def layers(self) -> list[tuple[Floats32, Floats32]]:
        """The weights, as (inputs, outputs), and the biases, if the network is a perceptron."""
        return getattr(self.network, "layers", [])

    def __call__(self, inputs: Floats32) -> Floats32:
        return self.network(inputs)

    def save(self, path: Path) -> None:
        header, arrays = self.network.to_file()
        header |= {
            "features": self.features.model_dump(),
            "experiment": self.experiment,
            "evaluation": self.evaluation,
            "plugins": self.plugins,
        }
        save_archive(path, "policy", POLICY_VERSION, header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_archive(path, "policy", POLICY_VERSION)
        is_torch = "module" in header
        with reading(path):
            plugins, described = header.get("plugins", []), header["features"]
            # The code of its rewards and its task is not needed for it to act.
            needed = {("observation", described["observation"])}
            needed |= {(FEATURES.kind, described.get("kind"))}
            needed |= {("algorithm", header["experiment"]["training"]["algorithm"] * is_torch)}
            records = [own for own in plugins if (own["kind"], own["name"]) in needed]
        require(records, path)
        _warn_of_changes(records, path)
        with reading(path):
            kind = FEATURES[described["kind"]] if "kind" in described else FlockFeatures
            features = kind.parse(described)
            network = (TorchNetwork if is_torch else Perceptron).from_file(header, arrays)
            trial = network(np.ones((1, network.inputs), np.float32))
            finite = all(np.isfinite(array).all() for array in arrays.values())
            if trial.shape != (1, features.outputs) or not finite:
                raise ValueError("its weights are damaged")
            return cls(features, network, header["experiment"], header["evaluation"], plugins)

    def strength_in(self, config: Config) -> float:
        """The factor on its actions that gives the force which it learned, in the env's scale."""
        trained: float = self.experiment["dogs"]["max_acceleration"]
        scales = Scale.parse(self.experiment.get("scale")), config.scale
        then, now = (scale.dog_speed**2 / scale.length for scale in scales)
        return trained / config.dogs.max_acceleration * (now / then)


class LearnedPolicy(Policy):
    """An actor in an env. Its force is what it was in training, as far as the dog can give it."""

    def __init__(self, task: Batch, actor: Actor) -> None:
        super().__init__(task)
        actor.features.check_fit(self.config)
        self.actor, self.plugins = actor, actor.plugins
        self.observation = actor.features.observation
        self.sees_every_sheep = self.observation == "full"
        try:
            training = dict(actor.experiment["training"])
            self.training_seed = training.pop("seed")
            self._strength = actor.strength_in(self.config)
        except (KeyError, TypeError):
            raise PolicyError("its record of how it was trained is damaged") from None
        digests: dict[str, str] = {}
        for own in actor.plugins:  # A run that was resumed after an edit has several of one.
            key = f"{own['kind']} {own['name']}"
            digests[key] = f"{digests.get(key, '')} {own['digest']}".strip()
        recipe = {**actor.experiment, "training": training, "plugins": digests}
        self.recipe = json.dumps(recipe, sort_keys=True)

    def act(self, observations: Floats32) -> Floats:
        inputs, to_actions = self.actor.features.encode(
            np.asarray(observations, float), self.batch.observer, self.config
        )
        actions: Floats = to_actions(self.actor.network(inputs.astype(np.float32)).astype(float))
        if self._strength != 1:
            actions = scale_actions(actions, self._strength, self.config)
        return actions

    def to_torch(self) -> "torch.nn.Module":
        """A module from the env's observations to its actions, with the features inside."""
        from herding_agents.policies.export import TorchPolicy  # Torch is slow to load.

        actor = self.actor
        return TorchPolicy(actor.features, actor.network, self.config, self._strength).eval()

    def to_onnx(self, path: PathLike) -> None:
        """Writes that module as an ONNX file, from `observations` to `actions` for any batch."""
        from herding_agents.policies.export import write_onnx

        write_onnx(self.to_torch(), self.actor.features.size or self.batch.observer.size, path)


def load_actor(path: Path) -> Actor:
    """The actor in a policy file, or the best one of a run folder."""
    if path.is_dir():
        if not (path / "run.json").exists():
            raise PolicyError("that folder is not a training run: it has no run.json")
        path /= "best.npz"
        if not path.exists():
            raise PolicyError("that run has not saved a policy yet")
    return Actor.load(path)


def load_learned(path: Path, task: Batch) -> Policy:
    return LearnedPolicy(task, load_actor(path))


def _warn_of_changes(records: list[Plugin], path: Path) -> None:
    digests = {record["digest"] for record in records}
    for now in records_of((record["kind"], record["name"]) for record in records):
        if now["digest"] not in digests:
            warnings.warn(
                f"{now['source']}, which has the {now['kind']} '{now['name']}', has changed "
                f"since {path} was trained",
                stacklevel=2,
            )

"""A trained network with its features and its record. Its file holds only arrays and JSON."""

import dataclasses
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np

from herding_agents.policies.base import PolicyError
from herding_agents.policies.features import FEATURES, Features
from herding_agents.policies.networks import Network, Perceptron, RecurrentNetwork, TorchNetwork
from herding_agents.policies.wrappers import SavedWrapper
from herding_env import Config, identity
from herding_env.config.schema.sections import Scale
from herding_env.formats import FORMAT_VERSION
from herding_env.plugins import records_of, require
from herding_env.recording.storage import load_archive, reading, save_archive

SHIPPED = Path(__file__).parents[2] / "data"

_TORCH_KINDS: dict[str, Any] = {"module": TorchNetwork, "recurrent": RecurrentNetwork}

# The fields of an `Actor` that go into its file's header as they are.
_RECORDED = ("experiment", "evaluation", "plugins", "wrapper_layers", "stopped_at")


@dataclasses.dataclass(frozen=True, eq=False)
class Actor:
    """A network and its features, with a record of how it was trained."""

    features: Features
    network: Network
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
        kind = next((kind for key, kind in _TORCH_KINDS.items() if key in header), Perceptron)
        is_torch = kind is not Perceptron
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
            network = kind.from_file(header, arrays)
            finite = all(np.isfinite(array).all() for array in arrays.values())
            if _outputs_of(network) != features.outputs or not finite:
                raise ValueError("its weights are damaged")
            if "stopped_at" not in header:
                header["stopped_at"] = _stopped_at(path, header["experiment"]["training"]["seed"])
            return cls(features, network, **{key: header[key] for key in header.keys() & _RECORDED})

    @property
    def steers(self) -> bool:
        """Its outputs are a robot's actions, and not a point dog's."""
        model = self.experiment["dogs"].get("model", "point")
        return self._serves_any_dog or (model != "point" and not self.features.for_point_dog)

    @property
    def _serves_any_dog(self) -> bool:
        return getattr(self.features, "serves_any_dog", False)

    def strength_in(self, config: Config) -> float:
        """The factor on its actions that gives the force which it learned, in the env's scale."""
        if self.steers:
            if not (config.dogs.is_robot or self._serves_any_dog):
                model = self.experiment["dogs"]["model"]
                raise PolicyError(f"it was trained with dogs.model {model}, and this env has point")
            return 1.0
        if not self.features.keeps_force:
            return 1.0
        trained: float = self.experiment["dogs"]["max_acceleration"]
        scales = Scale.parse(self.experiment.get("scale")), config.scale
        then, now = (scale.dog_speed**2 / scale.length for scale in scales)
        return trained / config.dogs.max_acceleration * (now / then)


def load_actor(path: Path) -> Actor:
    """The actor in a policy file, or the best one of a run folder."""
    return Actor.load(policy_file(path))


def policy_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / "run.json").exists():
        raise PolicyError("that folder is not a training run: it has no run.json")
    if not (path / "best.npz").exists():
        raise PolicyError("that run has not saved a policy yet")
    return path / "best.npz"


def _outputs_of(network: Network) -> int:
    """By a trial, which also shows that its layers fit together."""
    if isinstance(network, RecurrentNetwork):
        return int(network.module.head[-1].out_features)  # type: ignore[arg-type]
    return len(network(np.ones((1, network.inputs), np.float32))[0])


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

"""A trained network as a policy. It runs in NumPy, and its file holds only arrays and JSON."""

import dataclasses
import json
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features import Features
from herding_env.arrays import Floats32
from herding_env.envs.batch import Batch
from herding_env.recording.storage import load_archive, reading, save_archive

POLICY_VERSION = 1

_BLAS = ThreadpoolController().select(user_api="blas")
_ACTIVATIONS: dict[str, Any] = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
    "clip": lambda values: np.clip(values, -1, 1),
}


@dataclasses.dataclass(frozen=True, eq=False)
class Actor:
    """A multilayer perceptron, with a record of how it was trained."""

    features: Features
    layers: list[tuple[Floats32, Floats32]]
    """Weights, as (inputs, outputs), and biases."""
    activations: list[str]
    experiment: dict[str, Any]
    """The resolved config of its run, with the `training` section."""
    evaluation: dict[str, float] = dataclasses.field(default_factory=dict)
    """Its step in that run, and its scores on the validation starts."""

    def __call__(self, values: Floats32) -> Floats32:
        with _BLAS.limit(limits=1):  # Else rounding, and so a benchmark, would depend on the cores.
            for (weights, biases), activation in zip(self.layers, self.activations, strict=True):
                values = _ACTIVATIONS[activation](values @ weights + biases)
        return values

    def save(self, path: Path) -> None:
        header = {
            "features": self.features.model_dump(),
            "activations": self.activations,
            "experiment": self.experiment,
            "evaluation": self.evaluation,
        }
        arrays = {}
        for index, (weights, biases) in enumerate(self.layers):
            arrays[f"weights_{index}"], arrays[f"biases_{index}"] = weights, biases
        save_archive(path, "policy", POLICY_VERSION, header, arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_archive(path, "policy", POLICY_VERSION)
        with reading(path):
            activations = header["activations"]
            layers = [
                (arrays[f"weights_{index}"], arrays[f"biases_{index}"])
                for index in range(len(activations))
            ]
            features = Features.parse(header["features"])
            actor = cls(features, layers, activations, header["experiment"], header["evaluation"])
            trial = actor(np.ones((1, len(layers[0][0])), np.float32))
            finite = all(np.isfinite(array).all() for array in arrays.values())
            if trial.shape != (1, 2 * features.dogs) or not finite:
                raise ValueError("its weights are damaged")
        return actor


class LearnedPolicy(Policy):
    """An actor in an env. Its force is what it was in training, as far as the dog can give it."""

    def __init__(self, task: Batch, actor: Actor) -> None:
        super().__init__(task)
        actor.features.check_fit(task.config)
        self.actor = actor
        self.sees_every_sheep = actor.features.observation == "full"
        training = dict(actor.experiment["training"])
        self.training_seed = training.pop("seed")
        self.recipe = json.dumps({**actor.experiment, "training": training}, sort_keys=True)
        trained_limit = actor.experiment["dogs"]["max_acceleration"]
        self._strength = trained_limit / task.config.dogs.max_acceleration

    def act(self, observations: Floats32) -> Any:
        view = self.actor.features.view(self.task.observer.read(observations))
        return view.actions(self.actor(view.features), self._strength)


def load_learned(path: Path, task: Batch) -> Policy:
    """A policy file, or the best policy of a run folder."""
    if path.is_dir():
        from herding_agents.training.run_folder import RunFolder

        if not (path / "run.json").exists():
            raise PolicyError("that folder is not a training run: it has no run.json")
        path = RunFolder.open(path).best
        if not path.exists():
            raise PolicyError("that run has not saved a policy yet")
    actor = Actor.load(path)
    try:
        return LearnedPolicy(task, actor)
    except (KeyError, TypeError):
        raise PolicyError("its record of how it was trained is damaged") from None

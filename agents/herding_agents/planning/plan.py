"""An open-loop plan, its file, and the policy that replays it."""

import contextlib
import dataclasses
import functools
import operator
import warnings
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from herding_agents.planning.objectives import Objective
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.registry import POLICY_FILES, PolicyMaker
from herding_env import Config, Trajectory
from herding_env.arrays import Floats, Floats32, real_array
from herding_env.envs.batch import Batch
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import PathLike, load_archive, reading, save_archive

PLAN_FILE = "plan.npz"


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """The best actions that were found for one start."""

    config: Config
    seed: int
    start: Floats
    """(sheep + dogs + 1, 2): where the sheep, the dogs and the target stand at first."""
    actions: Floats
    """(steps, dogs, 2)"""
    objective: str
    value: float
    """Of the objective, in LAMMPS."""
    origin: str
    """The warm start that it grew from."""

    @classmethod
    def of(cls, trajectory: Trajectory, objective: Objective, origin: str) -> Self:
        assert trajectory.seed is not None
        first = trajectory.states[0]
        start = np.vstack([first.sheep_positions, first.dog_positions, first.target])
        config, seed, value = trajectory.config, trajectory.seed, objective.value(trajectory)
        return cls(config, seed, start, trajectory.actions, objective.name, value, origin)

    @property
    def policy(self) -> PolicyMaker:
        return PolicyMaker(functools.partial(PlanPolicy, plan=self))

    def save(self, path: PathLike) -> None:
        header = {name: getattr(self, name) for name in ("seed", "objective", "value", "origin")}
        header["config"] = self.config.model_dump()
        arrays = {"start": self.start, "planned_actions": self.actions}
        save_archive(path, "plan", FORMAT_VERSION, header, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        header, arrays = load_archive(path, "plan", FORMAT_VERSION)
        with reading(path):
            config = Config.parse(header["config"])
            dogs, actions = config.dogs.count, arrays["planned_actions"]
            start = real_array("start", arrays["start"], (config.flock.size + dogs + 1, 2))
            actions = real_array("planned_actions", actions, (config.episode_steps, dogs, 2))
            if not np.isfinite(actions).all():
                raise ValueError("planned_actions is not all finite")
            facts = str(header["objective"]), float(header["value"]), str(header["origin"])
            return cls(config, int(header["seed"]), start, actions, *facts)


class PlanPolicy(Policy):
    """Gives a plan's actions in turn, whatever happens, and none once they run out."""

    name = "plan"
    reads_true_state = sees_every_sheep = True

    def __init__(self, batch: Batch, plan: Plan) -> None:
        super().__init__(batch)
        self.plan = plan
        for name in ("flock.model", "dogs.model", "dogs.count", "engine.control_period"):
            made, here = map(operator.attrgetter(name), (plan.config, self.config))
            if made != here:
                raise PolicyError(f"it is a plan for {name} {made}, and this is {here}")
        rows = plan.actions.reshape(len(plan.actions), -1)
        self._actions = np.vstack([rows, np.zeros_like(rows[0])])

    def act(self, observations: Floats32) -> Any:
        steps = self.batch.steps
        if len(observations) != len(steps):
            raise PolicyError("a plan follows the env's clock, so it needs every env's observation")
        if not all(map(self._starts_as_planned, np.flatnonzero(steps == 0).tolist())):
            warnings.warn(
                f"this plan was made for another start, that of the scenario "
                f"'{self.plan.config.scenario}' with seed {self.plan.seed}, and it cannot adapt",
                stacklevel=2,
            )
        return self._actions[np.minimum(steps, len(self._actions) - 1)]

    def _starts_as_planned(self, env: int) -> bool:
        start = np.vstack([self.batch.engine.positions[env], self.batch.targets[env]])
        return start.shape == self.plan.start.shape and np.allclose(start, self.plan.start)


def _read_plan(path: Path) -> PolicyMaker | None:
    """The plan that `path` is or holds, if any. A file named as a plan is one, even if damaged."""
    file = path / PLAN_FILE if path.is_dir() else path
    is_plan = file.name == PLAN_FILE and file.exists()
    with contextlib.suppress(zipfile.BadZipFile, OSError), zipfile.ZipFile(file) as archive:
        is_plan |= "planned_actions.npy" in archive.namelist()
    if not is_plan or (path / "run.json").exists():  # A run's folder stands for its network.
        return None
    return dataclasses.replace(Plan.load(file).policy, files={"": file})


POLICY_FILES.add("plan", _read_plan)

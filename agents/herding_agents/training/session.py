"""One launch of a run: how its learner is logged, evaluated and saved."""

import collections
import dataclasses
import math
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.learned import policy_of
from herding_agents.policies.wrappers import wrapper_layers
from herding_agents.tables import write_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.curves import Curves
from herding_agents.training.envs import TrainingEnvs
from herding_agents.training.experiment import Experiment
from herding_agents.training.learner import Learner
from herding_agents.training.run_folder import RunFolder
from herding_env import Trajectory
from herding_env.identity import Plugin

Evaluation = dict[str, float]
# Told the step reached, and the evaluation if there was one at that step.
Watcher = Callable[[int, Evaluation | None], object]

_STEPS_BETWEEN_LOGS = 100
# Most is learnt early, so a run is also evaluated at these shares of its first interval.
_EARLY_EVALUATIONS = (1 / 8, 1 / 4, 1 / 2)
_LARGEST_WEIGHT = 1e5


@dataclasses.dataclass
class Session:
    """Keeps the folder `run` up to date, after the evaluations in `history`."""

    run: RunFolder
    experiment: Experiment
    envs: TrainingEnvs
    plugins: Sequence[Plugin]
    watcher: Watcher | None
    history: list[Evaluation]

    def __post_init__(self) -> None:
        self._settings, self._config = self.experiment.training, self.experiment.as_dict()
        self._started = time.monotonic() - (self.history[-1]["seconds"] if self.history else 0)
        self.saved_step = self.envs.steps
        self._logged_at = self.envs.steps, time.monotonic()
        self._values = collections.defaultdict[str, list[float]](list)
        self._layers = wrapper_layers(self.envs.variants[0].env)
        self._validation = self.experiment.variant_configs(), self._settings.evaluation_episodes
        # Scored again, since the task's objective or its code may be another than at that launch.
        self._best = self._scored(Actor.load(self.run.best))[0] if self.run.best.exists() else None
        # A wrapper that changes observations or actions is the policy's, and would mislead a rule.
        wrapper = None if self._layers else self.envs.wrapper
        name = self._reference_policy()
        reference = evaluate(name, *self._validation, wrapper)[0] if name else {}
        self._curves = Curves(self.run.tensorboard, self.experiment, self.envs.steps, reference)
        self._plan_evaluation()

    @property
    def is_finished(self) -> bool:
        return self.envs.steps >= self._settings.total_timesteps

    def log(self, values: Mapping[str, float]) -> None:
        """Now and then it plots their means, with those of the envs."""
        for tag, value in values.items():
            if tag.endswith("loss") and not math.isfinite(value):
                raise FloatingPointError
            self._values[tag].append(value)
        step, (last_step, last_time) = self.envs.steps, self._logged_at
        is_due = step >= self.next_evaluation
        if is_due or step - last_step >= _STEPS_BETWEEN_LOGS * self._settings.n_envs:
            means = {tag: float(np.mean(values)) for tag, values in self._values.items()}
            speed = (step - last_step) / (time.monotonic() - last_time)
            self._curves.add(step, means | self.envs.take_means() | {"time/fps": speed})
            self._values.clear()
            self._logged_at = step, time.monotonic()
            if self.watcher and not is_due:
                self.watcher(step, None)

    def evaluate(self, learner: Learner) -> None:
        """Scores its policy on the validation starts, and keeps the best so far."""
        actor, path = self._scored(self._actor(learner))
        if not self._best or actor.evaluation["cost"] < self._best.evaluation["cost"]:
            self._best = actor
        self._curves.add_evaluation(actor.evaluation, path)
        self.history.append({**actor.evaluation, "seconds": time.monotonic() - self._started})
        self._plan_evaluation()

    def save(self, learner: Learner) -> None:
        """The checkpoint goes last, so a resumed run redoes whatever a kill cut off."""
        run, step, latest = self.run, self.envs.steps, self.history[-1]
        plugins, stopped_at = run.record_reads(self.plugins), None if self.is_finished else step
        last, is_evaluated = self._actor(learner), latest["step"] == step
        if is_evaluated:
            last.evaluation.update((key, latest[key]) for key in latest if key != "seconds")
        for path, actor in (run.best, self._best or last), (run.last, last):
            # The best policy stands for the run as that is now, whenever it was found.
            parts = actor.features, actor.network, self._config, actor.evaluation
            Actor(*parts, plugins, self._layers, stopped_at).save(path)
        # The rows of an earlier release lack some metrics.
        columns = dict.fromkeys(key for row in reversed(self.history) for key in row)
        write_csv(run.evaluations, [columns | row for row in self.history])
        Checkpoint(step, self.history, learner.state() | self.envs.state()).save(run.checkpoint)
        self.saved_step, self._logged_at = step, (step, time.monotonic())
        if self.watcher:
            self.watcher(step, latest if is_evaluated else None)

    def _reference_policy(self) -> str | None:
        """None if the variants are scenarios that have different ones."""
        env = self.experiment.env
        configs = [env if one.scenario == env.scenario else one for one in self._validation[0]]
        names = set(map(self._settings.reference_policy, configs))
        return names.pop() if len(names) == 1 else None

    def _actor(self, learner: Learner) -> Actor:
        network = learner.network()
        weights = [array for array in network.to_file()[1].values() if array.dtype.kind == "f"]
        if not all((abs(array) < _LARGEST_WEIGHT).all() for array in weights):
            raise FloatingPointError
        return Actor(self.envs.features, network, self._config, {"step": self.envs.steps})

    def _scored(self, actor: Actor) -> tuple[Actor, Trajectory]:
        scores, rollout = evaluate(policy_of(actor), *self._validation, self.envs.wrapper)
        evaluation = {"step": actor.evaluation["step"], **scores}
        return dataclasses.replace(actor, evaluation=evaluation), rollout.trajectory(0)

    def _plan_evaluation(self) -> None:
        settings, step = self._settings, self.envs.steps
        interval = settings.evaluation_interval
        early = [int(share * interval) for share in _EARLY_EVALUATIONS]
        later = [due for due in early if due > max(step, settings.learning_starts)]
        self.next_evaluation = min(
            *later, (step // interval + 1) * interval, settings.total_timesteps
        )

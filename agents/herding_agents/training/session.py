"""One launch of a run: how its learner is logged, evaluated and saved."""

import dataclasses
import functools
import math
import time
from collections.abc import Sequence

from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.learned import Actor, LearnedPolicy
from herding_agents.tables import write_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.config import Experiment
from herding_agents.training.curves import Curves
from herding_agents.training.learner import Learner, Wrapper
from herding_agents.training.run_folder import RunFolder
from herding_env import HerdingError

Evaluation = dict[str, float]


class TrainingDivergedError(HerdingError, RuntimeError):
    """The networks' weights or outputs grew beyond all bounds."""


class Session:
    """Trains `learner` in the folder `run`, after the evaluations in `history`."""

    def __init__(
        self,
        run: RunFolder,
        experiment: Experiment,
        learner: Learner,
        history: Sequence[Evaluation],
        wrapper: Wrapper | None,
    ) -> None:
        self._run, self._experiment, self._learner = run, experiment, learner
        self.history, self._plugins = list(history), run.description()["plugins"]
        self._started = time.monotonic() - (history[-1]["seconds"] if history else 0)
        self._best_cost = Actor.load(run.best).evaluation["cost"] if run.best.exists() else math.inf
        self._evaluate = functools.partial(
            evaluate,
            configs=experiment.variant_configs(),
            episodes=experiment.training.evaluation_episodes,
            wrapper=wrapper,
        )
        name = experiment.training.reference_policy(experiment.env)
        can_act = name and not learner.sees_wrapped_observations
        reference = self._evaluate(name)[0] if name and can_act else {}
        self._curves = Curves(run.tensorboard, experiment, self.step, reference)

    @property
    def step(self) -> int:
        return self._learner.step

    def learn(self, steps: int) -> None:
        """Takes at least this many steps, and logs them."""
        first_step, started = self.step, time.monotonic()
        try:
            values = self._learner.learn(steps)
        except FloatingPointError:
            rate = self._experiment.training.learning_rate
            raise TrainingDivergedError(
                f"Training diverged at step {self.step:,}: the networks' numbers grew beyond all "
                f"bounds. Try a training.learning_rate well below {rate:g}, and rewards and "
                f"observations of order one. The policies saved so far are in {self._run.path}"
            ) from None
        speed = (self.step - first_step) / (time.monotonic() - started)
        self._curves.add(self.step, {**values, "time/steps_per_second": speed, "time/fps": speed})

    def evaluate(self) -> Evaluation:
        """Also saves. The checkpoint goes last, so a resumed run redoes whatever a kill cut off."""
        run, learner = self._run, self._learner
        settings = self._experiment.as_dict()
        actor = Actor(learner.features, learner.network(), settings, plugins=self._plugins)
        scores, rollout = self._evaluate(functools.partial(LearnedPolicy, actor=actor))
        actor = dataclasses.replace(actor, evaluation={"step": self.step, **scores})
        self.history.append({**actor.evaluation, "seconds": time.monotonic() - self._started})
        if scores["cost"] < self._best_cost:
            self._best_cost = scores["cost"]
            actor.save(run.best)
        actor.save(run.last)
        # The rows of an earlier release lack some metrics.
        columns = dict.fromkeys(key for row in reversed(self.history) for key in row)
        write_csv(run.evaluations, [columns | row for row in self.history])
        path = dataclasses.replace(rollout.trajectory(0), policy=f"step {self.step:,}")
        self._curves.add_evaluation(self.step, scores, path)
        Checkpoint(self.step, self.history, *learner.state()).save(run.checkpoint)
        return self.history[-1]

    def close(self) -> None:
        self._curves.close()

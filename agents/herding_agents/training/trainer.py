"""The training loop: learn for a while, log, and now and then evaluate and save."""

import contextlib
import dataclasses
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.learned import Actor, LearnedPolicy
from herding_agents.tables import write_csv
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.config import Experiment, TrainingConfig
from herding_agents.training.curves import Curves
from herding_agents.training.learners import build_learner, export_actor
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.training_env import TrainingEnv
from herding_env.envs.batch import Batch
from herding_env.recording.storage import PathLike, reading

Evaluation = dict[str, float]
# Told the step reached, and the evaluation if there was one at that step.
Watcher = Callable[[int, Evaluation | None], object]

_STEPS_BETWEEN_LOGS = 100


@dataclasses.dataclass(frozen=True)
class Outcome:
    run: RunFolder
    step: int
    history: list[Evaluation]
    interrupted: bool


def train(experiment: Experiment, out: PathLike, watcher: Watcher | None = None) -> Outcome:
    """Trains in the new folder `out`. Ctrl-C and SIGTERM save and return."""
    for config in experiment.variant_configs():
        Batch(config, experiment.training.envs)  # An env that cannot be made must leave no folder.
    with _stop_requests() as stop:
        run = RunFolder.create(out, experiment)
        with run.locked():
            return _train(run, experiment, watcher, stop)


def resume(folder: PathLike, steps: int | None = None, watcher: Watcher | None = None) -> Outcome:
    """Continues a run from its last checkpoint, to its planned total or to `steps` in all."""
    run = RunFolder.open(folder)
    experiment = run.experiment()
    if steps is not None:
        training = TrainingConfig.parse({**dict(experiment.training), "steps": steps})
        experiment = dataclasses.replace(experiment, training=training)
    with _stop_requests() as stop, run.locked():
        saved = Checkpoint.load(run.checkpoint) if run.checkpoint.exists() else None
        if saved and saved.step >= experiment.training.steps:
            return Outcome(run, saved.step, saved.history, interrupted=False)
        run.record(experiment)
        return _train(run, experiment, watcher, stop, saved)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into a flag, so that no update or file is cut short."""
    stop = threading.Event()
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                undo.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        yield stop


def _train(
    run: RunFolder,
    experiment: Experiment,
    watcher: Watcher | None,
    stop: threading.Event,
    saved: Checkpoint | None = None,
) -> Outcome:
    training = experiment.training
    with contextlib.ExitStack() as undo:
        # The networks are too small to gain from threads, and results would depend on their number.
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1, "blas"))
        trainer = _Trainer(run, experiment, saved, undo)
        while trainer.step < training.steps and not stop.is_set():
            due = (trainer.step // training.evaluation_interval + 1) * training.evaluation_interval
            due = min(due, training.steps)
            trainer.learn(min(due - trainer.step, _STEPS_BETWEEN_LOGS * training.envs))
            evaluation = trainer.evaluate() if trainer.step >= due or stop.is_set() else None
            if watcher:
                watcher(trainer.step, evaluation)
        if not trainer.history or trainer.history[-1]["step"] < trainer.step:
            trainer.evaluate()
        return Outcome(run, trainer.step, trainer.history, trainer.step < training.steps)


class _Trainer:
    def __init__(
        self,
        run: RunFolder,
        experiment: Experiment,
        saved: Checkpoint | None,
        undo: contextlib.ExitStack,
    ) -> None:
        self._run, self._experiment = run, experiment
        self._configs = experiment.variant_configs()
        training, first_step = experiment.training, saved.step if saved else 0
        self.history = saved.history if saved else []
        self._started = time.monotonic() - (self.history[-1]["seconds"] if self.history else 0)
        self._best_cost = Actor.load(run.best).evaluation["cost"] if run.best.exists() else math.inf
        self._env = undo.enter_context(contextlib.closing(TrainingEnv(experiment, first_step)))
        seed = np.random.SeedSequence([training.seed, first_step]).generate_state(1).item()
        self._learner = build_learner(training, self._env, seed)
        self._learner.set_logger(Logger(None, []))
        if saved:
            with reading(run.checkpoint):
                saved.restore(self._learner)
        reference, _ = evaluate("heuristic", self._configs, training.evaluation_episodes)
        curves = Curves(run.tensorboard, first_step, reference)
        self._curves = undo.enter_context(contextlib.closing(curves))

    @property
    def step(self) -> int:
        return int(self._learner.num_timesteps)

    def learn(self, steps: int) -> None:
        training, learner = self._experiment.training, self._learner
        first_step, started = self.step, time.monotonic()
        # Stable-Baselines3 would run its schedule afresh in every call to `learn`.
        rate = training.learning_rate * (1 - 0.95 * self.step / training.steps)
        learner.lr_schedule = lambda _: rate
        learner.learn(steps, reset_num_timesteps=False, log_interval=None)
        logged: dict[str, Any] = learner.logger.name_to_value
        values = {tag: value for tag, value in logged.items() if tag != "train/n_updates"}
        values["time/steps_per_second"] = (self.step - first_step) / (time.monotonic() - started)
        self._curves.add(self.step, values | self._env.take_means())
        logged.clear()
        learner.logger.name_to_count.clear()

    def evaluate(self) -> Evaluation:
        """Also saves. The checkpoint goes last, so a resumed run redoes whatever a kill cut off."""
        run, actor = self._run, export_actor(self._learner, self._experiment)
        episodes = self._experiment.training.evaluation_episodes
        scores, rollout = evaluate(lambda task: LearnedPolicy(task, actor), self._configs, episodes)
        actor = dataclasses.replace(actor, evaluation={"step": self.step, **scores})
        self.history.append({**actor.evaluation, "seconds": time.monotonic() - self._started})
        if scores["cost"] < self._best_cost:
            self._best_cost = scores["cost"]
            actor.save(run.best)
        actor.save(run.last)
        write_csv(run.evaluations, self.history)
        rollout.policy.name = f"step {self.step:,}"
        self._curves.add_evaluation(self.step, scores, rollout.trajectory(0))
        Checkpoint.of(self._learner, self.history).save(run.checkpoint)
        return self.history[-1]

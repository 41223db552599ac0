"""Starting and resuming a run, and its loop: learn for a while, and now and then evaluate."""

import contextlib
import dataclasses
import shlex
import signal
import threading
from collections.abc import Callable, Iterator

import scipy.linalg  # noqa: F401  Compiled code calls its BLAS, which must be loaded to be limited.
import torch
from threadpoolctl import threadpool_limits

from herding_agents.policies.learned import Actor
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.config import Experiment, TrainingConfig
from herding_agents.training.learner import Wrapper
from herding_agents.training.provenance import check_unchanged, wrapper_record
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.session import Evaluation, Session
from herding_env import InputError
from herding_env.recording.storage import PathLike, reading

# Told the step reached, and the evaluation if there was one at that step.
Watcher = Callable[[int, Evaluation | None], object]

_STEPS_BETWEEN_LOGS = 100
# Most is learnt early, so a run is also evaluated at these shares of its first interval.
_EARLY_EVALUATIONS = (1 / 8, 1 / 4, 1 / 2)


@dataclasses.dataclass(frozen=True)
class TrainingResult:
    run: RunFolder
    step: int
    history: list[Evaluation]
    interrupted: bool


Outcome = TrainingResult  # Its released name.


def train(
    experiment: Experiment,
    out: PathLike,
    watcher: Watcher | None = None,
    *,
    wrapper: Wrapper | None = None,
) -> TrainingResult:
    """Trains a policy. Ctrl-C and SIGTERM save and return.

    Args:
        experiment: From `load_experiment`.
        out: A new or empty folder for the run.
        watcher: Is called now and then with the step, and the evaluation there or None.
        wrapper: Takes a Gymnasium vector env and returns it wrapped. It is applied to the envs of
            training and of evaluation. If it changes the observation space, the network is given
            its observations as they are.
    """
    with _launch() as (stop, undo):
        # Whatever cannot be made must leave no folder.
        learner = experiment.training.learner(experiment.setup(wrapper))
        undo.callback(learner.close)
        if learner.sees_wrapped_observations:
            experiment = experiment.with_training(frame="world")
        run = RunFolder.create(out, experiment, experiment.plugins() + wrapper_record(wrapper))
        undo.enter_context(run.locked())
        session = Session(run, experiment, learner, [], wrapper)
        return _loop(run, session, experiment.training, watcher, stop)


def resume(
    folder: PathLike,
    steps: int | None = None,
    watcher: Watcher | None = None,
    *,
    wrapper: Wrapper | None = None,
    accept_changes: bool = False,
) -> TrainingResult:
    """Continues a run from its last checkpoint.

    Args:
        folder: The run's.
        steps: The new total. By default the planned one.
        watcher: As for `train`.
        wrapper: The one that the run was trained with.
        accept_changes: Goes on although the code of a plug-in or of the wrapper has changed. The
            run then records both versions.
    """
    run = RunFolder.open(folder)
    with _launch() as (stop, undo), run.locked():
        experiment, saved = run.experiment(), _last_checkpoint(run)
        run.check_config_file()
        if steps is not None:
            experiment = experiment.with_training(steps=steps)
        if saved and saved.step >= experiment.training.steps:
            return TrainingResult(run, saved.step, saved.history, interrupted=False)
        plugins = experiment.plugins() + wrapper_record(wrapper)
        check_unchanged(run.description()["plugins"], plugins, run.path, accept_changes)
        learner = experiment.training.learner(experiment.setup(wrapper, saved.step if saved else 0))
        undo.callback(learner.close)
        if saved:
            with reading(run.checkpoint):
                learner.restore(saved.step, saved.counters, saved.arrays)
        run.record(experiment, plugins)
        session = Session(run, experiment, learner, saved.history if saved else [], wrapper)
        return _loop(run, session, experiment.training, watcher, stop)


def _last_checkpoint(run: RunFolder) -> Checkpoint | None:
    """None for a run that has learnt nothing yet."""
    if run.checkpoint.exists():
        return Checkpoint.load(run.checkpoint)
    if any(path.exists() and Actor.load(path).evaluation["step"] for path in (run.last, run.best)):
        raise InputError(
            f"{run.path} has lost its checkpoint.npz, so it cannot go on; to start a new run from "
            f"its best policy: herding train --init {shlex.quote(str(run.path))}"
        )
    return None


@contextlib.contextmanager
def _launch() -> Iterator[tuple[threading.Event, contextlib.ExitStack]]:
    """Turns Ctrl-C and SIGTERM into a flag, so that no update or file is cut short."""
    stop = threading.Event()
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                undo.callback(signal.signal, number, signal.signal(number, lambda *_: stop.set()))
        # The networks are too small to gain from threads, and results would depend on their number.
        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        undo.enter_context(threadpool_limits(1, "blas"))
        yield stop, undo


def _loop(
    run: RunFolder,
    session: Session,
    training: TrainingConfig,
    watcher: Watcher | None,
    stop: threading.Event,
) -> TrainingResult:
    tell = watcher or (lambda *_: None)
    with contextlib.closing(session):
        if not session.history:
            tell(session.step, session.evaluate())
        while session.step < training.steps and not stop.is_set():
            due = _next_evaluation(session.step, training)
            session.learn(min(due - session.step, _STEPS_BETWEEN_LOGS * training.envs))
            is_due = session.step >= due or stop.is_set()
            tell(session.step, session.evaluate() if is_due else None)
        if session.history[-1]["step"] < session.step:
            session.evaluate()
    return TrainingResult(run, session.step, session.history, session.step < training.steps)


def _next_evaluation(step: int, training: TrainingConfig) -> int:
    interval = training.evaluation_interval
    early = [int(share * interval) for share in _EARLY_EVALUATIONS]
    later = [due for due in early if due > max(step, training.warm_up)]
    return min(*later, (step // interval + 1) * interval, training.steps)

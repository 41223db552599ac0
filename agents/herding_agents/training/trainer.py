"""Starting and resuming a run."""

import contextlib
import dataclasses
import shlex
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from herding_agents import interrupts
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.module import one_torch_thread
from herding_agents.policies.wrappers import SavedWrapper, Wrapper, remember_wrapper, wrapper_name
from herding_agents.training.checkpoint import Checkpoint
from herding_agents.training.experiment import Experiment
from herding_agents.training.initial_policy import load_initial
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.loop import training_loop
from herding_agents.training.run_folder import RunFolder
from herding_agents.training.session import Evaluation, Session, Watcher
from herding_env import ConfigError, HerdingError, InputError, identity
from herding_env.identity import Plugin
from herding_env.recording.storage import PathLike, reading


class TrainingDivergedError(HerdingError, RuntimeError):
    """The networks' weights or outputs grew beyond all bounds."""


@dataclasses.dataclass(frozen=True)
class TrainingResult:
    run: RunFolder
    step: int
    history: list[Evaluation]
    interrupted: bool


def train(
    experiment: Experiment,
    out: PathLike,
    watcher: Watcher | None = None,
    *,
    wrapper: Wrapper | None = None,
) -> TrainingResult:
    """Trains a policy. Ctrl-C and SIGTERM save and return, and a second Ctrl-C raises.

    Args:
        experiment: From `load_experiment`.
        out: A new or empty folder for the run.
        watcher: Is called now and then with the step, and the evaluation there or None.
        wrapper: Takes a Gymnasium vector env and returns it wrapped. It is applied to the envs of
            training and of evaluation. If it changes the observation space, the network is given
            its observations as they are. The run keeps it: see `training.wrapper`.
    """
    wrapper = wrapper or experiment.named_wrapper()
    if wrapper:
        remember_wrapper(wrapper)
        experiment = experiment.with_training(wrapper=wrapper_name(wrapper))
    with interrupts.deferred() as stop, contextlib.closing(experiment.open_envs(wrapper)) as envs:
        if envs.variants[0].is_reshaped:
            experiment = experiment.with_training(frame="world")
        init, plugins = experiment.training.init, experiment.plugins(wrapper)
        learner = experiment.training.learner(Setup(envs, load_initial(init) if init else None))
        with RunFolder.create(out) as run:  # Only now, so that a mistake leaves no folder.
            run.record_launch(experiment.as_dict(), plugins)
            return _run(learner, Session(run, experiment, envs, plugins, watcher, []), stop)


def resume(
    folder: PathLike,
    steps: int | None = None,
    watcher: Watcher | None = None,
    *,
    wrapper: Wrapper | None = None,
    accept_changes: bool = False,
) -> TrainingResult:
    """Continues a run from its last checkpoint, to the weights that it would have had unbroken.

    Args:
        folder: The run's.
        steps: The new total. By default the planned one.
        watcher: As for `train`.
        wrapper: The one that the run was trained with, unless that has been imported by its name.
        accept_changes: Goes on although the code of a plug-in or of the wrapper has changed. The
            run then records both versions.
    """
    run = RunFolder.open(folder)
    with interrupts.deferred() as stop, run.locked():
        experiment, saved = run.experiment(), _last_checkpoint(run)
        run.check_config_file()
        planned = experiment.training.total_timesteps
        if steps is not None:
            experiment = experiment.with_training(steps=steps)
        if saved and saved.step >= experiment.training.total_timesteps:
            return TrainingResult(run, saved.step, saved.history, interrupted=False)
        wrapper = _wrapper_of(run, experiment, wrapper)
        plugins = experiment.with_training(init=None).plugins(wrapper)
        if not accept_changes:
            _check_unchanged(run, plugins)
        if saved and saved.step and planned != experiment.training.total_timesteps:
            # Its learning rate has fallen otherwise than in an unbroken run, so it is kept apart.
            plan = f"{planned} until {saved.step}"
            plugins.append(
                Plugin(kind="earlier total", name="steps", source="herding", digest=plan)
            )
        init = str(run.initial_policy) if run.initial_policy.exists() else experiment.training.init
        with contextlib.closing(experiment.open_envs(wrapper)) as envs:
            initial = load_initial(init) if init and not saved else None
            learner = experiment.training.learner(Setup(envs, initial))
            if saved:
                with reading(run.checkpoint):
                    envs.restore(saved.step, saved.arrays)
                    learner.restore(saved.arrays)
            run.record_launch(experiment.as_dict(), plugins)
            history = saved.history if saved else []
            return _run(learner, Session(run, experiment, envs, plugins, watcher, history), stop)


def _run(learner: Learner, session: Session, stop: interrupts.Stop) -> TrainingResult:
    run, envs = session.run, session.envs
    # The networks are too small to gain from threads, and results would depend on their number.
    torch_limit = one_torch_thread if "torch" in sys.modules else contextlib.nullcontext
    try:
        with threadpool_limits(1, "blas"), torch_limit():
            if not session.history:
                session.evaluate(learner)
                session.save(learner)
            training_loop(learner, envs, session, stop)
    except FloatingPointError:
        rate = session.experiment.training.learning_rate
        raise TrainingDivergedError(
            f"Training diverged at step {envs.steps:,}: the networks' numbers grew beyond all "
            f"bounds. Try a training.learning_rate well below {rate:g}, and rewards and "
            f"observations of order one. The policies saved so far are in {run.path}"
        ) from None
    return TrainingResult(run, envs.steps, session.history, not session.is_finished)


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


def _wrapper_of(run: RunFolder, experiment: Experiment, given: Wrapper | None) -> Wrapper | None:
    if not (records := run.plugins(identity.WRAPPER)):
        if given:
            raise InputError(
                f"{run.path} was trained with no wrapper; start from it with training.init"
            )
        return None
    saved, name = SavedWrapper(records[-1], None), records[-1]["name"]
    with contextlib.suppress(ConfigError):
        return given or saved.find() or experiment.with_training(wrapper=name).named_wrapper()
    copy = run.code / Path(source := records[-1]["source"]).name
    raise InputError(
        f"{run.path} was trained with {saved}; "
        + f"add --import {shlex.quote(str(copy) if copy.is_file() else source)}, or "
        * name.isidentifier()
        + "resume it from Python, with resume(folder, wrapper=...)"
    )


def _check_unchanged(run: RunFolder, plugins: list[Plugin]) -> None:
    for record in plugins:
        earlier = [old for old in run.plugins(record["kind"]) if old["name"] == record["name"]]
        if changed := identity.changes(earlier[-1], record) if earlier else ["its name"]:
            raise InputError(
                f"the {record['kind']} '{record['name']}' of {record['source']} has changed since "
                f"{run.path} was trained, in {', '.join(changed)}. To go on with the new code, add "
                "--accept-changes, or in Python accept_changes=True"
            )

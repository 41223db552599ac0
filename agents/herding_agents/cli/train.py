"""`herding train`"""

import contextlib
import dataclasses
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import headline_metrics
from herding_agents.terminal import progress_bar
from herding_agents.training.config import Experiment, TrainingConfig, load_experiment
from herding_agents.training.run_folder import RunFolder
from herding_env import InputError, identity
from herding_env.config.layers import read_layer
from herding_env.config.schema.fields import Section, nest
from herding_env.plugins import REGISTRIES


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Train a policy into a run folder. Ctrl-C saves and stops."""

    steps: int | None = None
    """Env steps in all. With --resume, the new total."""
    seed: int | None = None
    """Decides the whole run."""
    out: Path | None = None
    """A new or empty folder. By default the next free runs/ALGORITHM-N."""
    resume: Path | None = None
    """A run folder to continue."""
    init: str | None = None
    """A shipped network, a run or a policy file to start from, on any scenario that it fits."""
    accept_changes: bool = False
    """With --resume, go on although the code of a plug-in has changed."""

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {"training": TrainingConfig}


def run(options: Options) -> None:
    experiment = _resumed(options, options.resume) if options.resume else _new(options)
    from herding_agents.training import trainer  # It is slow to load, so mistakes come first.

    with contextlib.ExitStack() as stack:
        out = options.resume or options.out or stack.enter_context(_free_folder(experiment))
        # A bare name could be that of a shipped policy, or look like a flag.
        folder = shlex.quote(str(out) if len(out.parts) > 1 and str(out)[0] != "-" else f"./{out}")
        training = experiment.training
        print(f"Training {training.algorithm}. To watch: tensorboard --logdir {folder}", flush=True)
        watch = stack.enter_context(_watcher(experiment))
        if options.resume:
            accept = options.accept_changes
            result = trainer.resume(out, training.total_timesteps, watch, accept_changes=accept)
        else:
            result = trainer.train(experiment, out, watch)
    records = result.run.plugins(*REGISTRIES, identity.WRAPPER)
    sources = dict.fromkeys(r["source"] for r in records if r["source"] != "herding")
    imports = "".join(f" --import {shlex.quote(source)}" for source in sources)
    if result.interrupted:
        print(f"Saved at step {result.step:,}. To go on: herding train{imports} --resume {folder}")
    else:
        print(f"The run has reached step {result.step:,}. To compare its best policy:")
        rule = training.reference_policy(experiment.env) or "idle"
        flags = f"{imports} --config {folder}/config.yaml --policies {rule} {folder}"
        print(f"  herding benchmark{flags}")


def _new(options: Options) -> Experiment:
    if options.accept_changes:
        raise InputError("--accept-changes has no effect without --resume")
    flags = read_layer(_flags(options), "the command line")
    return load_experiment(options.scenario, options.config, flags)


def _resumed(options: Options, run: Path) -> Experiment:
    flags = _flags(options)
    training = TrainingConfig.with_stored_keys(flags.pop("training", {}))
    if flags or training.keys() - {"steps"} or options.scenario or options.config or options.out:
        raise InputError(
            "a resumed run keeps its settings and folder, and only --steps can change; to start "
            f"from it with other settings, use --init {shlex.quote(str(run))}"
        )
    return RunFolder.open(run).experiment().with_training(**training)


def _flags(options: Options) -> dict[str, Any]:
    short = {f"training.{key}": getattr(options, key) for key in ("steps", "seed", "init")}
    return nest(options.settings | {key: short[key] for key in short if short[key] is not None})


@contextlib.contextmanager
def _free_folder(experiment: Experiment) -> Iterator[Path]:
    """It is given back if nothing was written to it."""
    path = RunFolder.claim(Path("runs"), experiment.training.algorithm).path
    try:
        yield path
    finally:
        if not any(path.iterdir()):
            path.rmdir()


@contextlib.contextmanager
def _watcher(experiment: Experiment) -> Iterator[Callable[[int, dict[str, float] | None], None]]:
    """Shows the progress, and prints each evaluation."""
    names, shown = headline_metrics(experiment.env), 0

    def watch(step: int, evaluation: dict[str, float] | None) -> None:
        nonlocal shown
        advance(step - shown)
        shown = step
        if evaluation:
            scores = [
                f"{n.replace('_', ' ')} {format_score(n, evaluation[n]):>5}"
                for n in names
                if n in evaluation
            ]
            print(f"step {step:>9,} {evaluation['seconds']:4.0f} s", *scores, sep="   ", flush=True)

    with progress_bar("Training", experiment.training.total_timesteps) as advance:
        yield watch

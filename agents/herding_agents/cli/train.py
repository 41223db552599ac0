"""`herding train`"""

import dataclasses
import itertools
import shlex
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import HEADLINE_METRICS
from herding_agents.terminal import progress_bar
from herding_agents.training.config import TrainingConfig, load_experiment
from herding_agents.training.run_folder import RunFolder
from herding_env import InputError
from herding_env.config.fields import Section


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

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {"training": TrainingConfig}


def run(options: Options) -> None:
    if options.resume:
        changes = [options.scenario, options.config, options.settings, options.out]
        if any(changes) or options.seed is not None:
            raise InputError("a resumed run keeps its settings and folder; only --steps can change")
        out, experiment = options.resume, RunFolder.open(options.resume).experiment()
    else:
        flags = {"steps": options.steps, "seed": options.seed}
        given = {"training": {key: value for key, value in flags.items() if value is not None}}
        experiment = load_experiment(options.scenario, options.config, options.settings, given)
        free = (Path(f"runs/{experiment.training.algorithm}-{n}") for n in itertools.count(1))
        out = options.out or next(path for path in free if not path.exists())
    from herding_agents.training import trainer  # Torch is slow to load, so mistakes come first.

    folder = shlex.quote(str(out))
    print(f"Training {experiment.training.algorithm}. To watch: tensorboard --logdir {folder}")
    with progress_bar("Training", options.steps or experiment.training.steps) as advance:
        shown = 0

        def watch(step: int, evaluation: dict[str, float] | None) -> None:
            nonlocal shown
            advance(step - shown)
            shown = step
            if evaluation:
                print(_describe(evaluation), flush=True)

        if options.resume:
            outcome = trainer.resume(out, options.steps, watch)
        else:
            outcome = trainer.train(experiment, out, watch)
    if outcome.interrupted:
        print(f"Saved at step {outcome.step:,}. To go on: herding train --resume {folder}")
    else:
        config = shlex.quote(str(out / "config.yaml"))
        print(f"The run has reached step {outcome.step:,}. To compare its best policy:")
        print(f"  herding benchmark --config {config} --policies heuristic {folder}")


def _describe(evaluation: dict[str, float]) -> str:
    scores = [
        f"{name.replace('_', ' ')} {format_score(name, evaluation[name]):>5}"
        for name in HEADLINE_METRICS
    ]
    return f"step {evaluation['step']:>9,} {evaluation['seconds']:4.0f} s   " + "   ".join(scores)

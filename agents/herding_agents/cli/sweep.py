"""`herding sweep`"""

import dataclasses
import shlex
import sys
from pathlib import Path

import tyro

from herding_agents.cli.options import EnvOptions
from herding_agents.sweep import Sweep, load_sweep, run_sweep
from herding_agents.sweep.config import SweepConfig
from herding_agents.sweep.least_team import searches
from herding_agents.sweep.running.jobs import TRAIN
from herding_agents.terminal import progress_bar
from herding_agents.training.config import TrainingConfig
from herding_env.config.layers import read_layer
from herding_env.config.schema.fields import Section

_FAILURES_SHOWN = 10


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Run a grid of settings, policies and seeds, and write results.csv, heat maps and report.html.

    Run it again to resume. The exit status is 1 if any job failed.
    """

    file: tyro.conf.Positional[Path]
    """A config file with a sweep section. It is laid over --config."""
    out: Path | None = None
    """The folder to write to. By default out/sweep/ and the file's name."""
    workers: int | None = None
    """Processes on this machine. By default one for each core that it may use."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run on instead, such as tcp://127.0.0.1:8786."""
    figures: tuple[str, ...] = ()
    """Also write the heat maps in these formats: pdf, svg."""

    @classmethod
    def extra_sections(cls) -> dict[str, type[Section]]:
        return {"sweep": SweepConfig, "training": TrainingConfig}

    def load(self) -> Sweep:  # type: ignore[override]
        scenario = read_layer({"scenario": self.scenario} if self.scenario else {}, "--scenario")
        return load_sweep(self.config, self.file, scenario, self.flags)


def run(options: Options) -> int:
    sweep = options.load()
    out, jobs = options.out or Path("out/sweep") / options.file.stem, len(sweep.jobs)
    where = f" on {options.scheduler}, as its workers come free" if options.scheduler else ""
    print(f"{sweep.config.title}: {jobs:,} job{'s' * (jobs != 1)}{where}", flush=True)
    try:
        with progress_bar("Sweeping", jobs) as advance:
            results = run_sweep(
                sweep,
                out,
                workers=options.workers,
                scheduler=options.scheduler,
                progress=advance,
                figures=options.figures,
            )
    except KeyboardInterrupt:
        print("Finished jobs are kept; the same command resumes.", file=sys.stderr)
        raise
    ran = len(results.outcomes) - results.reused
    print(f"Ran {ran:,}; {results.reused:,} had finished before.")
    for search in searches(sweep, results.outcomes):
        print(f"Least team of {search.policy} for {search.sheep:,} sheep: {search.least_team}")
    pictures = "least_team.png" if sweep.config.least_team else "the heat maps"
    print(f"Wrote results.csv, {pictures} and report.html in {out}")
    if TRAIN in sweep.config.policies:
        print(f"To draw the learning curves: herding curves {shlex.quote(str(out))}")
    for failure in results.failures[:_FAILURES_SHOWN]:
        place = results.describe(failure)
        print(f"herding: failed at {place}: {failure['cause']}", file=sys.stderr)
    if results.failures:
        print(f"herding: {len(results.failures):,} failed; see {out}/failures.csv", file=sys.stderr)
    return 1 if results.failures else 0

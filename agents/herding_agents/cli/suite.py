"""`herding suite`"""

import dataclasses
import sys
from pathlib import Path

from herding_agents.suite import run_suite
from herding_agents.suite.levels import BASELINE, TEST_LEVELS, LevelSet
from herding_agents.suite.results import FILES
from herding_agents.suite.table import describe_levels, reasons, suite_rows
from herding_agents.terminal import print_table, print_written, progress_bar


@dataclasses.dataclass(kw_only=True)
class Options:
    """Score policies on ten families of generated levels, and write a report for the browser.

    Run it again to resume. The exit status is 1 if a policy failed as it ran.
    """

    policies: tuple[str, ...] = (BASELINE,)
    """Names, run folders, module:callable or sb3:model.zip. Runs of one recipe are pooled."""
    families: tuple[str, ...] | None = None
    """Some families, such as maze and search. By default all ten."""
    levels: int = TEST_LEVELS
    """How many of each family, with evenly spaced difficulties."""
    seed: int | None = None
    """Draws other levels than the test set's."""
    validation: bool = False
    """Takes the levels that are meant for tuning, and for choosing among policies."""
    out: Path = Path("out/suite")
    """The folder to write to."""
    workers: int | None = None
    """Processes on this machine. By default one for each core that it may use."""
    scheduler: str | None = None
    """The address of a Dask scheduler to run on instead, such as tcp://127.0.0.1:8786."""


def run(options: Options) -> int:
    families = LevelSet.of(options.families, options.levels).by_family
    episodes = len(options.policies) * len(families) * options.levels
    try:
        with progress_bar("Running the suite", episodes) as advance:
            results = run_suite(**vars(options), progress=advance)
    except KeyboardInterrupt:
        print("Finished levels are kept; the same command resumes.", file=sys.stderr)
        raise
    summary = results.summary
    print_table(f"{describe_levels(summary)}, with 95 % intervals", *suite_rows(summary))
    for reason in reasons(summary):
        print(reason)
    print_written(path for name in FILES if (path := options.out / name).exists())
    if results.failures:
        first = results.failures[0]
        print(f"{first.traceback}herding: {first.cause}", file=sys.stderr)
    return 1 if results.failures else 0

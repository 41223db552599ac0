"""`herding table`"""

import dataclasses
from pathlib import Path

import tyro

from herding_agents.evaluation.results import load_results
from herding_agents.evaluation.score_table import summary_table
from herding_agents.suite.results import SUMMARY, load_summary
from herding_agents.suite.table import suite_table
from herding_agents.sweep.reporting.table import stored_table
from herding_agents.tables import TableStyle
from herding_env import InputError
from herding_env.recording.output import output_files
from herding_env.recording.storage import write_text

_STYLES: dict[str, TableStyle] = {".tex": "latex", ".html": "html"}


@dataclasses.dataclass(kw_only=True)
class Options:
    """Print the scores of a finished benchmark, suite or sweep, with their 95 % intervals."""

    folder: tyro.conf.Positional[Path]
    """What `herding benchmark`, `suite` or `sweep` wrote. Its results.csv has each episode."""
    style: TableStyle | None = None
    """By default what the suffix of --out says, or else markdown. latex needs booktabs."""
    metrics: tuple[str, ...] = ()
    """The columns. By default a benchmark's headline metrics, or those of a sweep's heat maps."""
    out: Path | None = None
    """A file to write it to instead."""


def run(options: Options) -> None:
    folder, out, metrics = options.folder, options.out, options.metrics or None
    style = options.style or _STYLES.get(out.suffix.lower() if out else "", "markdown")
    if (folder / "sweep.json").exists():
        text = stored_table(folder, style, metrics)
    elif (folder / SUMMARY).exists():
        if metrics:
            raise InputError("--metrics has no effect on the suite, whose table shows success")
        text = suite_table(load_summary(folder), style)
    elif (folder / "summary.json").exists():
        text = summary_table(load_results(folder)[1], style, metrics)
    else:
        raise InputError(f"{folder} is not the folder of a benchmark, a suite or a sweep")
    if out is None:
        print(text)
        return
    with output_files([out], "table") as (draft,):
        write_text(draft, text + "\n")
    print(f"Wrote {out}")

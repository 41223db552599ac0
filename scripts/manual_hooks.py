"""MkDocs calls this to fill in the pages that are made from the code and the README."""

import inspect
import pkgutil
import re
import textwrap
from collections.abc import Callable, Collection
from pathlib import Path

from herding_agents.cli import COMMANDS
from herding_agents.cli.help import keys_of
from herding_agents.planning.settings import PlanSettings
from herding_agents.sweep.config import SweepConfig
from herding_agents.training.algorithms import ALGORITHMS
from herding_env import Config, scenario_names
from herding_env.config.scenario_files import scenario_summary
from herding_env.config.schema.fields import Section
from herding_env.config.schema.flock import MODELS
from herding_env.config.task import TASKS

ROOT = Path(__file__).parents[1]


def table(columns: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *cells])


def section(heading: str, name: str, kind: type[Section], known: Collection[object] = ()) -> str:
    """The keys of one section, but for those that are just as in `known`."""
    keys = [key for key in keys_of(name, kind) if key not in known]
    rows = [[f"`{key.name}`", f"`{key.default}`", key.meaning] for key in keys]
    summary = (kind.__doc__ or "").split("\n\n")[0]
    return f"{heading}\n\n{summary}\n\n{table(['Key', 'Default', 'Meaning'], rows)}"


def choices(name: str, key: str, kinds: dict[str, type[Section]]) -> list[str]:
    """The default kind in full, and for each other one the keys in which it differs."""
    default = next(iter(kinds.values()))
    return [
        section(f"### `{key}: {choice}`", name, kind, keys_of(name, default) * (kind != default))
        for choice, kind in kinds.items()
    ]


def settings() -> str:
    config = Config()
    models: dict[str, type[Section]] = {config.flock.model: type(config.flock), **MODELS}
    tasks: dict[str, type[Section]] = {config.task.kind: type(config.task), **TASKS}
    parts = ["## `flock`", *choices("flock", "model", models)]
    parts += ["## `task`", *choices("task", "kind", tasks)]
    for name, own in config:
        if isinstance(own, Section) and name not in ("flock", "task"):
            parts.append(section(f"## `{name}`", name, type(own)))
    parts += ["## `training`", *choices("training", "algorithm", dict(ALGORITHMS))]
    parts += [section("## `sweep`", "sweep", SweepConfig)]
    return "\n\n".join([*parts, section("## `plan`", "plan", PlanSettings)])


def scenarios() -> str:
    rows = [[f"`{name}`", scenario_summary(name)] for name in scenario_names()]
    return table(["Scenario", "What it is"], rows)


def commands() -> str:
    rows = [[f"`herding {name}`", f"{own[0].upper()}{own[1:]}."] for name, own in COMMANDS.items()]
    return table(["Command", "What it does"], rows)


def readme() -> str:
    text = (ROOT / "README.md").read_text("utf-8").replace("](docs/", "](")
    return re.sub(r"\[(\S+)\]\(\1\)", r"`\1`", text)  # Files that are not part of the manual.


def source(name: str) -> str:
    """The code of the function with this dotted name, as it is now."""
    return f"```python\n{textwrap.dedent(inspect.getsource(pkgutil.resolve_name(name)))}```"


PARTS: dict[str, Callable[..., str]] = {
    part.__name__: part for part in (settings, scenarios, commands, readme, source)
}


def on_page_markdown(markdown: str, **_: object) -> str:
    marker = r"<!-- insert (\w+) ([\w. ]*)-->"
    return re.sub(marker, lambda found: PARTS[found[1]](*found[2].split()), markdown)

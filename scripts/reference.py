#!/usr/bin/env python3
"""Writes docs/settings.md and docs/api.md from the code."""

import ast
import dataclasses
import functools
import importlib
import inspect
import itertools
import pkgutil
import re
import textwrap
import typing
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import tyro

from herding_agents.cli import COMMANDS
from herding_agents.cli.help import as_typed, keys_of
from herding_agents.planning.settings import PlanSettings
from herding_agents.sweep.config import SweepConfig
from herding_agents.training.algorithms import ALGORITHMS
from herding_env import Config, scenario_names
from herding_env.config.scenario_files import scenario_summary
from herding_env.config.schema.fields import Section
from herding_env.config.schema.flock import MODELS
from herding_env.config.task import TASKS

DOCS = Path(__file__).parents[1] / "docs"
WRITTEN = "<!-- scripts/reference.py writes this page. Edit the docstrings instead. -->"
# Under each heading, the modules whose exported names are listed, and single names.
API = {
    "`herding_env`": ["herding_env", "herding_env.envs.parallel.HerdingParallelEnv"],
    "`herding_agents`": ["herding_agents", "herding_agents.vec_env.HerdingVecEnv"],
    "Training": [
        "herding_agents.training.config.load_experiment",
        "herding_agents.training.trainer.train",
        "herding_agents.training.trainer.resume",
        "herding_agents.training.algorithms.Algorithm",
        "herding_agents.training.algorithms.ModelAlgorithm",
        "herding_agents.training.learner.Learner",
        "herding_agents.training.learner.Setup",
        "herding_agents.training.envs.Experience",
        "herding_agents.policies.networks.recurrent.sets.Sets",
    ],
    "Pictures": [
        "herding_env.drawing.replay.save_replay",
        "herding_env.drawing.poster.poster",
        "herding_env.drawing.animation.save_gif",
        "herding_env.drawing.animation.save_mp4",
    ],
    "`herding_agents.sweep`": ["herding_agents.sweep"],
    "`herding_agents.tracks`": ["herding_agents.tracks"],
    "Kernels": ["herding_env.flocks"],
}


def table(columns: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = [columns, ["---"] * len(columns), *cells]
    return "\n".join(f"| {' | '.join(row)} |" for row in lines) if rows else ""


def section(heading: str, name: str, kind: type[Section], known: Collection[object] = ()) -> str:
    """The keys of one section, but for those that are just as in `known`."""
    keys = [key for key in keys_of(name, kind) if key not in known]
    keys = sorted(keys) if name == "reward" else keys  # Plug-ins can reorder a registry.
    rows = [[f"`{key.name}`", f"`{key.default}`", key.meaning] for key in keys]
    summary = inspect.cleandoc(kind.__doc__ or "").split("\n\n")[0]
    return "\n\n".join(filter(None, [heading, summary, table(["Key", "Default", "Meaning"], rows)]))


def choices(name: str, key: str, kinds: dict[str, Any], default: str) -> Iterator[str]:
    """The default kind in full, and for each other one the keys in which it differs."""
    yield f"## `{name}`\n\nThe default `{key}` is `{default}`. The others list only what differs."
    for choice in dict.fromkeys([default, *sorted(kinds)]):
        known = keys_of(name, kinds[default]) * (choice != default)
        yield section(f"### `{key}: {choice}`", name, kinds[choice], known)


def command(name: str) -> str:
    options = importlib.import_module(f"herding_agents.cli.{name}").Options
    meanings = {key: text for kind in options.__mro__[-2::-1] for key, _, text in attributes(kind)}
    rows = []
    for field in (field for field in dataclasses.fields(options) if field.name != "settings"):
        is_positional = tyro.conf.Positional in typing.get_args(field.type)
        flag = field.name.upper() if is_positional else f"--{field.name.replace('_', '-')}"
        default = "" if field.default is dataclasses.MISSING else f"`{as_typed(field.default)}`"
        rows.append([f"`{flag}`", default, meanings[field.name]])
    purpose = f"{COMMANDS[name][0].upper()}{COMMANDS[name][1:]}."
    return f"### `herding {name}`\n\n{purpose}\n\n{table(['Option', 'Default', 'Meaning'], rows)}"


def settings_page() -> Iterator[str]:
    config = Config()
    yield from ["# Commands, scenarios and settings", WRITTEN, "## Commands"]
    everywhere = [
        ["`--help`", "Prints the command's options, and the settings that it takes."],
        ["`--import`", "Runs a file or a module of [your own](make-it-yours.md) first."],
        ["`--version`", "In place of a command, prints the version."],
    ]
    yield table(["Option of every command", "Meaning"], everywhere)
    yield from map(command, COMMANDS)
    rows = [[f"`{name}`", scenario_summary(name)] for name in scenario_names()]
    yield from ["## Scenarios", table(["Scenario", "What it is"], rows)]
    yield from choices("flock", "model", MODELS, config.flock.model)
    yield from choices("task", "kind", TASKS, config.task.kind)
    for name, own in config:
        if isinstance(own, Section) and name not in ("flock", "task"):
            yield section(f"## `{name}`", name, type(own))
    yield from choices("training", "algorithm", ALGORITHMS, "ddpg")
    yield from [
        section("## `sweep`", "sweep", SweepConfig),
        section("## `plan`", "plan", PlanSettings),
    ]


@functools.cache
def attributes(kind: type) -> list[tuple[str, str, str]]:
    """The name, the type and the docstring of each that the class itself declares."""
    [tree] = ast.parse(textwrap.dedent(inspect.getsource(kind))).body
    return [
        (ast.unparse(line.target), ast.unparse(line.annotation), _string_in(following))
        for line, following in itertools.pairwise([*tree.body, None])  # type: ignore[attr-defined]
        if isinstance(line, ast.AnnAssign)
    ]


def _string_in(line: ast.AST | None) -> str:
    is_string = isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
    return inspect.cleandoc(line.value.value) if is_string else ""  # type: ignore[union-attr]


def arguments(function: Any) -> str:
    bare = [
        one.replace(annotation=one.empty)
        for one in inspect.signature(function).parameters.values()
        if one.name not in ("self", "cls")
    ]
    return re.sub(r"<function .*? at 0x\w+>", "…", str(inspect.Signature(bare)))


def prose(thing: Any) -> str:
    """Its docstring, with any arguments as a list."""
    text, _, listed = inspect.cleandoc(thing.__doc__ or "").partition("\n\nArgs:\n")
    text = re.sub(r"(?m)^#+ (.*)", r"**\1**", text)
    return f"{text}\n\n{re.sub(r'(?m)^    ([*a-z_]+):', lambda m: f'- `{m[1]}`:', listed)}".strip()


def members(kind: type, listed: Collection[object]) -> Iterator[list[str]]:
    """Those of the class, and of its bases that have no entry of their own."""
    bases = itertools.takewhile(lambda base: base not in listed, kind.__mro__[1:])
    seen = {name for base in kind.__mro__[1:] if base in listed for name in dir(base)}
    for owner in kind, *bases:
        if not owner.__module__.startswith("herding_") or owner is Section:
            continue
        found = [(name, "", text or f"`{hint}`") for name, hint, text in attributes(owner)]
        for name, member in [*vars(owner).items()]:
            member = getattr(member, "__func__", member)
            if inspect.isfunction(member):
                found.append((name, arguments(member), prose(member).replace("\n- ", " ")))
            elif isinstance(member, property | functools.cached_property):
                found.append((name, "", prose(member)))
        for name, call, text in found:
            if name not in seen and not name.startswith("_"):
                seen.add(name)
                yield [f"`{kind.__name__}.{name}`" + f" `{call}`" * bool(call), text]


def exported(path: str) -> dict[str, Any]:
    """By the dotted name that imports it."""
    thing = pkgutil.resolve_name(path)
    if not inspect.ismodule(thing):
        return {path: thing}
    return {f"{path}.{name}": getattr(thing, name) for name in thing.__all__}


def api_page() -> Iterator[str]:
    yield from ["# Python API", WRITTEN]
    parts = {title: [*map(exported, paths)] for title, paths in API.items()}
    listed = [thing for part in parts.values() for names in part for thing in names.values()]
    done: list[object] = []
    for title, part in parts.items():
        yield f"## {title}"
        for path, thing in (item for names in part for item in names.items()):
            if thing not in done:
                done.append(thing)
                is_class = inspect.isclass(thing)
                maker = vars(thing).get("__init__") if is_class else thing
                is_called = inspect.isfunction(maker) and not dataclasses.is_dataclass(thing)
                call = arguments(maker) if is_called else ""
                yield from [f"### `{path.rpartition('.')[2]}`", f"`{path}{call}`", prose(thing)]
                yield table(["Member", "Meaning"], [*members(thing, listed)] if is_class else [])


def pages() -> dict[Path, str]:
    parts = {"settings.md": settings_page(), "api.md": api_page()}
    return {DOCS / name: "\n\n".join(filter(None, own)) + "\n" for name, own in parts.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")

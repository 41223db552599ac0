#!/usr/bin/env python3
"""Runs the studies of configs/results/, and writes docs/results.md and the README's figures.

A study is a YAML file with a `title`, a few sentences `about` it, its `place` on the page, and:

    benchmarks:    # Each becomes rows of its scenario's table.
      - {scenario: pen, policies: [pathfinder, ddpg], episodes: 200, settings: {flock.noise: 0.5}}
    metrics: [success, effort]    # The columns, if not the task's headline metrics.
    compact: true                 # Or one table, with the success and the time in each scenario.
    commands: [herding validate]  # The page shows the tables that each prints.
    matrix: {starts: 10}          # Every shipped policy in every scenario.
    networks: {ddpg: {remark: x}} # How every shipped network was made, with what its file omits.

What a study found is kept in docs/data/, so that one can be run again without the others.
"""

import dataclasses
import json
import runpy
import shlex
import sys
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Any

import tyro
from pydantic import BaseModel

from herding_agents import cli, policy_names
from herding_agents.evaluation.formatting import format_estimate, heading
from herding_agents.evaluation.intervals import estimate
from herding_agents.evaluation.metrics import metrics_of, score
from herding_agents.evaluation.rollout import roll_out
from herding_agents.evaluation.score_table import knowledge_of, remark_on
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.policies.loading import find_policy
from herding_agents.policies.networks.actor import SHIPPED, Actor
from herding_agents.tables import table_text
from herding_agents.terminal import printed_tables
from herding_env import HerdingError, load_config, scenario_names
from herding_env.config.files.yaml_files import read_yaml
from herding_env.recording.storage import write_text

ROOT = Path(__file__).parents[1]
PREFACE = """\
# Results

<!-- scripts/results.py writes this page. Edit configs/results/ instead. -->

Outside the suite, every policy meets the [benchmark's first starts](benchmarking.md#starts).
A cell gives a
[metric](benchmarking.md#metrics) with its [95 % interval](benchmarking.md#intervals). An arrow
points the better way. Each shipped network is one training run, so the tables do not rank the
algorithms.

`python scripts/results.py` measures everything here again, and `python scripts/results.py NAME`
only the study in `configs/results/NAME.yaml`. Times are those of
[one machine](performance.md#the-machine). Another processor rounds differently, which can change
single episodes of a chaotic case."""


class Trial(BaseModel, extra="forbid"):
    scenario: str
    policies: list[str] = []
    episodes: int = 200
    settings: dict[str, Any] = {}

    @property
    def flags(self) -> list[str]:
        return [f"{key} {value}" for key, value in self.settings.items()]

    @property
    def case(self) -> str:
        return ", ".join([self.scenario, *self.flags])


class Matrix(BaseModel, extra="forbid"):
    starts: int
    fewer: dict[str, int] = {}
    """The starts of slow scenarios and policies."""
    variants: dict[str, str] = {}
    """Policies that run with other settings than their defaults."""


class Method(BaseModel, extra="forbid"):
    config: str = ""
    remark: str = ""


class Study(BaseModel, extra="forbid"):
    title: str
    about: str = ""
    place: int = 50
    benchmarks: list[Trial] = []
    metrics: list[str] = []
    compact: bool = False
    commands: list[str] = []
    matrix: Matrix | None = None
    networks: dict[str, Method] = {}


@dataclasses.dataclass
class Entry:
    """One policy in one case. Its scores are kept in `folder`, so that no episode is run twice."""

    trial: Trial
    name: str
    folder: Path

    def __post_init__(self) -> None:
        self.config = load_config(self.trial.scenario, self.trial.settings)
        self.policy = find_policy(self.name).try_in(self.config)

    def scores(self, starts: int) -> dict[str, list[float]]:
        path = self.folder / self.trial.case / f"{self.name}.json"
        kept = json.loads(path.read_bytes()) if path.exists() else {"success": []}
        if seeds := benchmark_seeds(starts)[len(kept["success"]) :]:
            print(f"{self.trial.case}: {self.name} on {len(seeds)} starts", flush=True)
            found = score(roll_out(self.name, self.config, seeds))
            kept = {name: [*kept.get(name, ()), *found[name].tolist()] for name in found}
            path.parent.mkdir(parents=True, exist_ok=True)
            write_text(path, json.dumps(kept))
        return {name: values[:starts] for name, values in kept.items()}

    def label(self, *flags: str) -> str:
        remark = remark_on(knowledge_of(self.policy), self.config.task.observation)
        remarks = "; ".join(filter(None, [", ".join(flags), remark]))
        return f"{self.name} ({remarks})" if remarks else self.name


def scenario_table(entries: list[Entry], names: list[str]) -> str:
    measured = metrics_of(entries[0].config)
    metrics = [measured[name] for name in names] or [m for m in measured.values() if m.is_headline]
    rows = []
    for entry in entries:
        trial, horizon = entry.trial, entry.config.task.horizon
        scores = entry.scores(trial.episodes)
        found = (estimate(scores[m.name], m.statistic, m.bounds(horizon)) for m in metrics)
        cells = map(format_estimate, metrics, found)
        rows.append([entry.label(*trial.flags), f"{trial.episodes:,}", *cells])
    return table_text(["Policy", "Starts", *map(heading, metrics)], rows, "markdown")


def compact_table(entries: list[Entry]) -> str:
    rows = []
    for entry in entries:
        scores, measured = entry.scores(entry.trial.episodes), metrics_of(entry.config)
        shown = measured["success"], next(one for one in measured.values() if one.is_time)
        horizon = entry.config.task.horizon
        found = (estimate(scores[m.name], m.statistic, m.bounds(horizon)) for m in shown)
        names = entry.trial.case, entry.name, f"{entry.trial.episodes:,}"
        rows.append([*names, *map(format_estimate, shown, found)])
    columns = ["Scenario", "Policy", "Starts", "Success ↑", "Time to the goal, median ↓"]
    return table_text(columns, rows, "markdown")


def command_tables(command: str) -> list[str]:
    program, *arguments = shlex.split(command)
    with printed_tables() as tables:
        if program == "python":
            sys.argv = arguments
            runpy.run_path(arguments[0], run_name="__main__")
        elif cli.main(arguments):
            raise SystemExit(f"'{command}' failed")
    parts = [f"```console\n{command}\n```"]
    for title, columns, rows in tables:
        parts += [f"**{title}**", table_text(columns, rows, "markdown")]
    return parts


def matrix(size: Matrix, folder: Path) -> str:
    """How many starts each shipped policy solves, in each scenario that has a dog."""
    names, rows = [size.variants.get(name, name) for name in policy_names()], []
    for scenario in (name for name in scenario_names() if load_config(name).dogs.count):
        cells = []
        for name in names:
            starts = min(size.fewer.get(key, size.starts) for key in (scenario, name))
            try:
                entry = Entry(Trial(scenario=scenario), name, folder)
            except HerdingError:
                cells.append("")
                continue
            solved, given = sum(entry.scores(starts)["success"]), entry.config.task.observation
            mark = " †" if remark_on(knowledge_of(entry.policy), given) else ""
            cells.append(f"{solved:.0f}/{starts}{mark}")
        rows.append([scenario, *cells])
    return table_text(["Scenario", *names], rows, "markdown")


def methods(known: dict[str, Method]) -> str:
    rows = []
    for name in sorted(path.stem for path in SHIPPED.glob("*.npz")):
        actor, method = Actor.load(SHIPPED / f"{name}.npz"), known.get(name, Method())
        run, config = actor.experiment["training"], method.config or name.removeprefix("ddpg-")
        counts = run["seed"], run["steps"], actor.evaluation["step"], run["evaluation_episodes"]
        rows.append([name, config, *(f"{count:,.0f}" for count in counts), method.remark])
    columns = ["Network", "Config", "Seed", "Steps", "Checkpoint", "Validation starts", "Remarks"]
    return table_text(columns, rows, "markdown")


def run_study(study: Study, folder: Path) -> str:
    """Its tables, as Markdown."""
    parts = []
    entries = [Entry(trial, name, folder) for trial in study.benchmarks for name in trial.policies]
    if study.compact:
        parts.append(compact_table(entries))
    else:
        for scenario, own in groupby(entries, lambda entry: entry.trial.scenario):
            parts += [f"**Scenario `{scenario}`**", scenario_table([*own], study.metrics)]
    for command in study.commands:
        parts += command_tables(command)
    if study.matrix:
        parts.append(matrix(study.matrix, folder))
    if study.networks:
        parts.append(methods(study.networks))
    return "\n\n".join(parts)


def load_studies(root: Path) -> dict[str, Study]:
    files = sorted(root.glob("configs/results/*.yaml"))
    return {file.stem: Study(**read_yaml(file)) for file in files}


def page(root: Path) -> str:
    """The results page, from what each study last found."""
    sections = [PREFACE]
    for name, study in sorted(load_studies(root).items(), key=lambda item: item[1].place):
        if (stored := root / f"docs/data/{name}.json").exists():
            tables = "\n".join(json.loads(stored.read_bytes())["tables"])
            sections += [f"## {study.title}", study.about.strip(), tables]
    return "\n\n".join(filter(None, sections)) + "\n"


def main(
    names: tuple[str, ...] = (),
    /,
    measure: bool = True,
    root: Path = ROOT,
    scores: Path | None = None,
) -> None:
    """Runs studies, and writes docs/results.md.

    Args:
        names: The studies to run, if not all.
        measure: Without it, the page is only written anew from the stored tables.
        root: The folder that has configs/results/ and docs/data/.
        scores: A folder to keep each episode's scores in, and to go on from after an interruption.
    """
    studies = load_studies(root)
    if unknown := set(names) - studies.keys():
        raise SystemExit(f"unknown study '{min(unknown)}'; choose from {', '.join(studies)}")
    (root / "docs/data").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in (names or studies) if measure else ():
            tables = run_study(studies[name], scores or Path(scratch)).splitlines()
            found = json.dumps({"tables": tables}, indent=0, ensure_ascii=False)
            write_text(root / f"docs/data/{name}.json", found + "\n")
    write_text(root / "docs/results.md", page(root))
    if (root / "README.md").exists():
        runpy.run_path(str(root / "scripts/headlines.py"), run_name="__main__")


if __name__ == "__main__":
    tyro.cli(main)

#!/usr/bin/env python3
"""Runs the studies of configs/results/, and writes docs/results.md from their tables.

A study is a YAML file with a `title`, a few sentences `about` it, its `place` on the page, and:

    benchmarks:    # Each becomes rows of its scenario's table.
      - {scenario: pen, policies: [pathfinder, ddpg], episodes: 200, settings: {flock.noise: 0.5}}
    metrics: [success, effort]    # The columns, if not the task's headline metrics.
    commands: [herding validate]  # The page shows the tables that each prints.

What a study found is kept in docs/data/, so that one can be run again without the others.
"""

import json
import runpy
import shlex
import sys
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import tyro
import yaml
from pydantic import BaseModel

from herding_agents import Benchmark, cli, run_benchmark
from herding_agents.evaluation.formatting import format_interval, format_score, heading
from herding_agents.policies.learned import LearnedPolicy
from herding_agents.tables import table_text
from herding_agents.terminal import printed_tables, progress_bar
from herding_env import load_config
from herding_env.recording.storage import write_text

ROOT = Path(__file__).parents[1]
# The least success of the best policy for each verdict.
VERDICTS = {"solved": 0.99, "nearly solved": 0.9, "open": 0.0}
PREFACE = """\
# Results

<!-- scripts/results.py writes this page. Edit configs/results/ instead. -->

Every policy meets the [benchmark's first starts](benchmarking.md#starts-and-intervals), and each
cell gives a [metric](benchmarking.md#metrics) with its 95 % interval. An arrow points the better
way. Each shipped network is one training run, so the tables do not rank the algorithms.

`python scripts/results.py` measures everything here again, and `python scripts/results.py NAME`
only the study in `configs/results/NAME.yaml`. Times are those of
[one machine](performance.md#the-machine). Another processor rounds differently, which can change
single episodes of a chaotic case.

## From solved to open

A scenario counts as solved if some shipped policy succeeds on at least 99 % of its starts, and as
nearly solved from 90 %. A rule is a policy that was not trained. Where the best policies are equal,
the scenario that is harder for rules comes later.
"""


class Trial(BaseModel, extra="forbid"):
    scenario: str
    policies: list[str]
    episodes: int = 200
    settings: dict[str, Any] = {}

    @property
    def flags(self) -> str:
        return ", ".join(f"{key} {value}" for key, value in self.settings.items())


class Study(BaseModel, extra="forbid"):
    title: str
    about: str = ""
    place: int = 50
    benchmarks: list[Trial] = []
    metrics: list[str] = []
    commands: list[str] = []


class Standing(NamedTuple):
    """How one policy did in one scenario, for the ranking."""

    case: str
    policy: str
    success: float
    is_learned: bool


def run_trial(trial: Trial, metrics: list[str]) -> Benchmark:
    config = load_config(trial.scenario, trial.settings)
    steps = len(trial.policies) * trial.episodes * config.episode_steps
    with progress_bar(trial.scenario, steps) as advance:
        return run_benchmark(trial.policies, config, trial.episodes, advance, metrics=metrics)


def standings_of(trial: Trial, benchmark: Benchmark) -> list[Standing]:
    case = f"{trial.scenario}, {trial.flags}" if trial.settings else trial.scenario
    return [
        Standing(
            case,
            method.name,
            float(method.scores["success"].mean()),
            isinstance(method.rollouts[0].policy, LearnedPolicy),
        )
        for method in benchmark.methods
    ]


def scenario_table(results: list[tuple[Trial, Benchmark]], names: list[str]) -> str:
    measured = results[0][1].metrics
    metrics = [measured[name] for name in names] or [m for m in measured.values() if m.is_headline]
    rows = []
    for trial, benchmark in results:
        for method, summary in zip(benchmark.methods, benchmark.summary["methods"], strict=True):
            remarks = "; ".join(filter(None, [trial.flags, benchmark.remark(method)]))
            found = [(metric, summary["metrics"][metric.name]) for metric in metrics]
            cells = [f"{format_score(m, e['value'])} ({format_interval(m, e)})" for m, e in found]
            label = f"{method.name} ({remarks})" if remarks else method.name
            rows.append([label, f"{trial.episodes:,}", *cells])
    return table_text(["Policy", "Starts", *map(heading, metrics)], rows, "markdown")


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


def run_study(study: Study) -> dict[str, Any]:
    """Its tables as Markdown, and what the ranking needs."""
    parts, standings = [], []
    for scenario, trials in groupby(study.benchmarks, lambda trial: trial.scenario):
        results = [(trial, run_trial(trial, study.metrics)) for trial in trials]
        parts += [f"**Scenario `{scenario}`**", scenario_table(results, study.metrics)]
        print(*parts[-2:], sep="\n", flush=True)
        standings += [own for result in results for own in standings_of(*result)]
    for command in study.commands:
        parts += command_tables(command)
    return {"tables": "\n\n".join(parts).splitlines(), "standings": standings}


def ranking(standings: list[Standing]) -> str:
    def best(own: list[Standing]) -> tuple[float, list[str]]:
        top = max((one.success for one in own), default=-1.0)
        winners = list(dict.fromkeys(one.policy for one in own if one.success == top))
        more = f" and {len(winners) - 2} more" * (len(winners) > 2)
        names = ",".join(winners[:2]).replace(",", ", ")  # A policy's settings may wrap too.
        return top, [format_score("success", top) if own else "", names + more]

    ranked = []
    for case in dict.fromkeys(own.case for own in standings):
        own = [one for one in standings if one.case == case]
        (top, cells), (rule, rule_cells) = best(own), best([o for o in own if not o.is_learned])
        verdict = next(word for word, least in VERDICTS.items() if top >= least)
        ranked.append((-top, -rule, [case, verdict, *cells, *rule_cells]))
    columns = ["Scenario", "Verdict", "Best success", "By", "Best rule's success", "By"]
    return table_text(columns, [row for *_, row in sorted(ranked)], "markdown")


def load_studies(root: Path) -> dict[str, Study]:
    files = sorted(root.glob("configs/results/*.yaml"))
    return {own.stem: Study(**yaml.safe_load(own.read_bytes())) for own in files}


def page(root: Path) -> str:
    """The results page, from what each study last found."""
    sections, standings = [], []
    for name, study in sorted(load_studies(root).items(), key=lambda item: item[1].place):
        if (stored := root / f"docs/data/{name}.json").exists():
            found = json.loads(stored.read_bytes())
            sections += [f"## {study.title}", study.about.strip(), "\n".join(found["tables"])]
            standings += [Standing(*own) for own in found["standings"]]
    return "\n\n".join(filter(None, [PREFACE.strip(), ranking(standings), *sections])) + "\n"


def main(names: tuple[str, ...] = (), /, measure: bool = True, root: Path = ROOT) -> None:
    """Runs studies, and writes docs/results.md.

    Args:
        names: The studies to run, if not all.
        measure: Without it, the page is only written anew from the stored tables.
        root: The folder that has configs/results/ and docs/data/.
    """
    studies = load_studies(root)
    if unknown := set(names) - studies.keys():
        raise SystemExit(f"unknown study '{min(unknown)}'; choose from {', '.join(studies)}")
    (root / "docs/data").mkdir(parents=True, exist_ok=True)
    for name in (names or studies) if measure else ():
        found = json.dumps(run_study(studies[name]), indent=0, ensure_ascii=False)
        write_text(root / f"docs/data/{name}.json", found + "\n")
    write_text(root / "docs/results.md", page(root))


if __name__ == "__main__":
    tyro.cli(main)

"""The suite's `report.html`."""

from pathlib import Path
from typing import Any

import numpy as np

from herding_agents.evaluation.formatting import format_interval, format_score
from herding_agents.evaluation.rollout import record_level
from herding_agents.suite.levels import BASELINE, family_config
from herding_agents.suite.results import SuiteResults
from herding_agents.suite.table import describe_levels, marked_name, mean_title, reasons
from herding_env.config.scenario_files import scenario_summary
from herding_env.drawing import replay
from herding_env.drawing.outcome import aim_of
from herding_env.drawing.page import Series, chart, save_page

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"


def save_report(results: SuiteResults, folder: Path) -> None:
    """The episodes in its replays are run again."""
    summary = results.summary
    methods, families = summary["methods"], summary["families"]
    positions = replay.PAGE_POSITIONS // (len(methods) * len(families))
    sections = [
        {
            "name": family,
            "about": scenario_summary(family_config(family).scenario),
            "aim": aim_of(family_config(family)),
            "chart": _success_chart(methods, family),
            "replays": [
                played
                for index in range(len(methods))
                if (played := _replay(results, index, family, positions))
            ],
        }
        for family in families
    ]
    save_page(
        _TEMPLATE,
        folder / "report.html",
        title="The suite",
        subtitle=describe_levels(summary) + ".",
        summary=summary,
        sections=sections,
        baseline=BASELINE,
        mean_title=mean_title(summary),
        reasons=reasons(summary),
        latex=results.table("latex"),
        marked_name=marked_name,
        format_score=format_score,
        format_interval=format_interval,
    )


def _success_chart(methods: list[dict[str, Any]], family: str) -> dict[str, Any]:
    series = []
    for index, method in enumerate(methods):
        if quarters := method["families"][family].get("quarters"):
            x = [one["difficulty"] for one in quarters]
            y, low, high = (
                [100 * one[key] for one in quarters] for key in ("value", "low", "high")
            )
            series.append(Series(marked_name(method), index, x, y, y_range=(low, high)))
            series.append(Series(marked_name(method), index, x, y, "speck"))
    return chart(family, "Difficulty", series, " %", y_top=100) if series else {}


def _replay(results: SuiteResults, index: int, family: str, positions: int) -> dict[str, Any]:
    """Of one method's easiest failure and hardest success."""
    method = results.summary["methods"][index]
    if (solved := results.scores(method["name"], family)) is None:
        return {}
    trajectories, labels = [], []
    for kind, outcome, end in [("Easiest failure", 0, 0), ("Hardest success", 1, -1)]:
        if len(found := np.argwhere(outcome == solved.T)):
            level = results.levels.by_family[family][found[end, 0]]
            maker = results.entrants[results.methods[method["name"]][found[end, 1]]].maker
            run = record_level(maker, family_config(family), level.seed, level.difficulty)
            if run.info["is_success"][-1] != outcome:  # A policy may draw its own random numbers.
                kind += ", which went the other way in this second run"
            caption = f"{kind}: difficulty {level.difficulty:.2f}, seed {level.seed}"
            trajectories.append(run)
            labels.append({"name": marked_name(method), "policy": index, "caption": caption})
    return replay.replay_data(trajectories, labels, positions)

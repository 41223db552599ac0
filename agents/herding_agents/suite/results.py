"""What a run of the suite found, and its files."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

import numpy as np

from herding_agents.evaluation.entrants import Entrant, methods_among
from herding_agents.evaluation.intervals import Estimate, estimate
from herding_agents.evaluation.naming import method_names
from herding_agents.evaluation.score_table import knowledge_of, remark_on
from herding_agents.suite import levels as suite_levels
from herding_agents.suite.levels import BASELINE, FAMILIES, LevelSet, family_config
from herding_agents.suite.table import suite_table
from herding_agents.sweep.running.jobs import Failure
from herding_agents.tables import TableStyle, write_csv
from herding_env.arrays import Floats
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import load_json, save_json, write_text

SUMMARY = "suite.json"
FILES = ("results.csv", SUMMARY, "table.tex", "report.html")

_TIME = "delivery_time"


class Misfit(Failure):
    """The policy was not made for this family."""


Outcome = dict[str, Floats] | Failure
"""A policy's scores on a family's levels, or why it has none."""


@dataclasses.dataclass(frozen=True, eq=False)
class SuiteResults:
    """Every policy's episodes, on the same levels. `run_suite` makes one."""

    levels: LevelSet
    entrants: list[Entrant]
    outcomes: list[dict[str, Outcome]]
    """Each entrant's, by family."""

    @functools.cached_property
    def methods(self) -> dict[str, list[int]]:
        """By its name, which of the entrants are a method's seeds."""
        for entrant in self.entrants:
            if entrant.policy:
                entrant.policy.name = entrant.maker.name
        groups = methods_among([(one.label, one.policy) for one in self.entrants])
        seeds = [[self.entrants[at] for at in group] for group in groups]
        fitting = [
            (s[0].label, [one.policy for one in s if one.policy]) for s in seeds if s[0].policy
        ]
        titles = iter(method_names(fitting))
        names = [next(titles) if first.policy else first.maker.name for first, *_ in seeds]
        return dict(zip(names, groups, strict=True))

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """What `suite.json` holds, but for its format header."""
        levels = self.levels
        return {
            "suite_version": suite_levels.VERSION,
            "families": list(levels.by_family),
            "levels": levels.per_family,
            "source": levels.source,
            "is_test_set": levels.is_test_set and len(levels.by_family) == len(FAMILIES),
            "methods": [self._describe(name) for name in self.methods],
        }

    @property
    def failures(self) -> list[Failure]:
        """Of policies that fit a family, and then failed as they ran."""
        return [one for each in self.outcomes for one in each.values() if type(one) is Failure]

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each level of each policy, as `pandas.DataFrame` takes them."""
        return [
            {
                "policy": self.entrants[entrant].maker.name,
                "method": method,
                "privileged": int(bool(self.privilege(method))),
                "family": family,
                "level": at,
                "difficulty": level.difficulty,
                "seed": level.seed,
                "suite_version": suite_levels.VERSION,
                **{name: float(values[at]) for name, values in scores.items()},
                "success": int(scores["success"][at]),
            }
            for method, entrants in self.methods.items()
            for entrant in entrants
            for family, levels in self.levels.by_family.items()
            if not isinstance(scores := self.outcomes[entrant][family], Failure)
            for at, level in enumerate(levels)
        ]

    def table(self, style: TableStyle = "markdown") -> str:
        """The score, and each family's success, with their 95 % intervals.

        Args:
            style: "markdown", "html", or "latex", which needs the package booktabs.
        """
        return suite_table(self.summary, style)

    def scores(self, method: str, family: str, metric: str = "success") -> Floats | None:
        """(seeds, levels). None if the method could not run the family."""
        each = [self.outcomes[entrant][family] for entrant in self.methods[method]]
        tables = [one[metric] for one in each if not isinstance(one, Failure)]
        return np.stack(tables) if len(tables) == len(each) else None

    def privilege(self, method: str) -> str:
        """What it knows beyond what the suite gives every policy, if anything."""
        policy = self.entrants[self.methods[method][0]].policy
        given = family_config(FAMILIES[0]).task.observation
        return remark_on(knowledge_of(policy), given) if policy else ""

    def __repr__(self) -> str:
        return f"<SuiteResults of {', '.join(self.methods)}>"

    def _repr_html_(self) -> str:
        """A notebook shows the table."""
        return self.table("html")

    def _describe(self, method: str) -> dict[str, Any]:
        entrants = [self.entrants[at] for at in self.methods[method]]
        solved = self._solved(method)
        baseline = self._solved(BASELINE) if BASELINE in self.methods.keys() - {method} else None
        is_paired = solved is not None and baseline is not None and len(baseline) == 1
        return {
            "name": method,
            "policies": [one.maker.name for one in entrants],
            "privilege": self.privilege(method),
            "score": None if solved is None else _share(solved),
            "minus_baseline": _share(solved, baseline[0]) if is_paired else None,  # type: ignore[arg-type, index]
            "families": {
                name: self._describe_family(method, name) for name in self.levels.by_family
            },
            "plugins": [record for one in entrants if one.policy for record in one.policy.plugins],
        }

    def _describe_family(self, method: str, family: str) -> dict[str, Any]:
        each = [self.outcomes[entrant][family] for entrant in self.methods[method]]
        if (solved := self.scores(method, family)) is None:
            return {"reason": next(one.cause for one in each if isinstance(one, Failure))}
        difficulties = np.array([level.difficulty for level in self.levels.by_family[family]])
        quarters = np.array_split(np.arange(len(difficulties)), min(4, len(difficulties)))
        times = self.scores(method, family, _TIME) if _TIME in each[0] else None  # type: ignore[operator]
        return {
            "success": _share(solved),
            "quarters": [
                {"difficulty": float(difficulties[part].mean()), **_share(solved[:, part])}
                for part in quarters
            ],
            "time": None
            if times is None or not solved.any()
            else float(np.median(times[solved > 0])),
        }

    def _solved(self, method: str) -> Floats | None:
        """(seeds, levels), family after family. Each has as many, so they all count alike."""
        each = [self.scores(method, family) for family in self.levels.by_family]
        tables = [one for one in each if one is not None]
        return np.hstack(tables) if len(tables) == len(each) else None


def _share(solved: Floats, baseline: Floats | None = None) -> Estimate:
    return estimate(solved, "share", (0, 1), baseline)


def save_results(results: SuiteResults, folder: Path) -> None:
    if rows := results.rows():
        write_csv(
            folder / "results.csv", [row | {"format_version": FORMAT_VERSION} for row in rows]
        )
    save_json(folder / SUMMARY, "suite", results.summary)
    write_text(folder / "table.tex", results.table("latex") + "\n")


def load_summary(folder: Path) -> dict[str, Any]:
    return load_json(folder / SUMMARY, "suite")

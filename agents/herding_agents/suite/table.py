"""A run of the suite as a table, from its summary, whether new or stored."""

from collections.abc import Mapping
from typing import Any

from herding_agents.evaluation.formatting import format_estimate
from herding_agents.tables import TableStyle, table_text
from herding_env.metrics import METRICS


def describe_levels(summary: Mapping[str, Any]) -> str:
    count, families = summary["levels"], len(summary["families"])
    if summary["is_test_set"]:
        return f"The test set of suite version {summary['suite_version']}"
    each = f"each of {families} families" if families > 1 else "one family"
    return (
        f"Suite version {summary['suite_version']}: {count:,} level{'s' * (count > 1)} of {each}, "
        f"from {summary['source']}"
    )


def marked_name(method: Mapping[str, Any]) -> str:
    return f"{method['name']} (privileged)" if method["privilege"] else str(method["name"])


def mean_title(summary: Mapping[str, Any]) -> str:
    """Only the whole test set gives the score."""
    return "Score" if summary["is_test_set"] else "Mean"


def suite_rows(summary: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The titles of the columns, a row for each family, and last one for the mean of them."""

    def cell(found: Any, otherwise: str) -> str:
        return format_estimate(METRICS["success"], found) if found else otherwise

    methods = summary["methods"]
    rows = [
        [family, *(cell(one["families"][family].get("success"), "cannot run") for one in methods)]
        for family in summary["families"]
    ]
    rows.append([mean_title(summary), *(cell(one["score"], "none") for one in methods)])
    return ["Family", *map(marked_name, methods)], rows


def suite_table(summary: Mapping[str, Any], style: TableStyle) -> str:
    return table_text(*suite_rows(summary), style)


def reasons(summary: Mapping[str, Any]) -> list[str]:
    """A sentence for each cause that kept a method from some families."""
    families: dict[tuple[str, str], list[str]] = {}
    for method in summary["methods"]:
        for family, found in method["families"].items():
            if "reason" in found:
                families.setdefault((method["name"], found["reason"]), []).append(family)
    return [
        f"{name} has no result for {', '.join(each)}: {cause}"
        for (name, cause), each in families.items()
    ]

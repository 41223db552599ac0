"""Scores as text, the same in the terminal and in reports."""

import math

from herding_agents.evaluation.intervals import Estimate
from herding_env.metrics import METRICS, Metric

_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}


def format_score(metric: Metric | str, value: float) -> str:
    """To about three digits."""
    known = METRICS.get(metric) if isinstance(metric, str) else metric
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if known and known.statistic == "share":
        return f"{100 * value:z.1f}".removesuffix(".0") + " %"
    if abs(value) >= 1e5:
        mantissa, _, exponent = f"{value:.2e}".partition("e")
        return f"{mantissa}e{int(exponent)}"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:z.3g}"


def format_interval(metric: Metric | str, estimate: Estimate) -> str:
    ends = (format_score(metric, end) for end in (estimate["low"], estimate["high"]))
    return " to ".join(end.removesuffix(" %") for end in ends)


def format_estimate(metric: Metric, estimate: Estimate) -> str:
    return f"{format_score(metric, estimate['value'])} ({format_interval(metric, estimate)})"


def heading(metric: Metric) -> str:
    """The title of a column of estimates, with an arrow that points the better way."""
    return metric.label + ", median" * (metric.statistic == "median") + _ARROWS[metric.better]

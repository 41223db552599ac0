"""Scores as text, the same in the terminal and in reports."""

from herding_agents.evaluation.metrics import METRICS
from herding_agents.evaluation.scoring import Metric
from herding_agents.evaluation.statistics import Estimate

_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
# These are steps of time or rough sizes, so further digits would say nothing.
_ONE_DECIMAL = ("delivery_time", "arrival_time", "dispersion", "farthest_sheep", "effort")


def format_score(metric: Metric | str, value: float) -> str:
    """To about three digits."""
    name = metric if isinstance(metric, str) else metric.name
    known = METRICS.get(name) if isinstance(metric, str) else metric
    if known and known.statistic == "share":
        return f"{100 * value:z.1f}".removesuffix(".0") + " %"
    if abs(value) >= (1e4 if name == "effort" else 1e6):
        mantissa, _, exponent = f"{value:.2e}".partition("e")
        return f"{mantissa}e{int(exponent)}"
    if abs(value) >= 100:
        return f"{value:.0f}"
    if name == "hold_error":
        return f"{value:z.2f}"
    return f"{value:z.1f}".removesuffix(".0") if name in _ONE_DECIMAL else f"{value:z.3g}"


def format_interval(metric: Metric | str, estimate: Estimate) -> str:
    low, high = (format_score(metric, end) for end in (estimate["low"], estimate["high"]))
    return f"{low.removesuffix(' %')} to {high.removesuffix(' %')}"


def heading(metric: Metric) -> str:
    """The title of a column of estimates, with an arrow that points the better way."""
    return metric.label + ", median" * (metric.statistic == "median") + _ARROWS[metric.better]

"""Scores as text, the same in the terminal and in reports."""

from herding_agents.evaluation.statistics import Estimate


def format_score(metric: str, value: float) -> str:
    if metric == "success":
        return f"{100 * value:z.1f}".removesuffix(".0") + " %"
    if metric == "effort" and abs(value) >= 1e4:
        mantissa, _, exponent = f"{value:.2e}".partition("e")
        return f"{mantissa}e{int(exponent)}"
    if metric == "hold_error" and abs(value) < 100:
        return f"{value:z.2f}"
    return f"{value:z.1f}".removesuffix(".0") if abs(value) < 100 else f"{value:.0f}"


def format_interval(metric: str, estimate: Estimate) -> str:
    low, high = (format_score(metric, end) for end in (estimate["low"], estimate["high"]))
    return f"{low.removesuffix(' %')} to {high.removesuffix(' %')}"

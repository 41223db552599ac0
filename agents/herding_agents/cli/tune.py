"""`herding tune`"""

import dataclasses

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import HEADLINE_METRICS, METRICS
from herding_agents.evaluation.tuning import tune
from herding_agents.terminal import print_table, progress_bar


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Optimise a heuristic's settings on validation starts, which the benchmark never uses."""

    policy: str = "heuristic"
    """A policy that has settings."""
    episodes: int = 32
    """Validation starts in each trial."""
    trials: int = 150
    """The most settings to try."""


def run(options: Options) -> None:
    config = options.load()
    with progress_bar("Tuning", options.trials) as advance:
        tried = tune(options.policy, config, options.episodes, options.trials, advance)
    rows = []
    for settings, scores in (tried[0], min(tried, key=lambda trial: trial[1]["cost"])):
        spelt = ",".join(f"{key}={value:g}" for key, value in settings.items())
        rows.append([spelt, *(format_score(name, scores[name]) for name in HEADLINE_METRICS)])
    title = f"The first and the best of {len(tried)} trials on {options.episodes} validation starts"
    print_table(title, ["Settings", *(METRICS[name] for name in HEADLINE_METRICS)], rows)
    print(f"Wherever a policy is named, the best is {options.policy.partition(':')[0]}:{spelt}")

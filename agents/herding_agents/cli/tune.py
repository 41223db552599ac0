"""`herding tune`"""

import dataclasses

from herding_agents.cli.options import EnvOptions
from herding_agents.evaluation.formatting import format_score
from herding_agents.evaluation.metrics import metrics_of
from herding_agents.evaluation.tuning import tune
from herding_agents.policies.loading import split_name
from herding_agents.terminal import print_rows, progress_bar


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
    rows, metrics = [], [metric for metric in metrics_of(config).values() if metric.is_headline]
    for settings, scores in (tried[0], min(tried, key=lambda trial: trial[1]["cost"])):
        spelt = ",".join(f"{key}={value:g}" for key, value in settings.items())
        rows.append(
            {"Settings": spelt} | {m.label: format_score(m, scores[m.name]) for m in metrics}
        )
    title = f"The first and the best of {len(tried)} trials on {options.episodes} validation starts"
    print_rows(title, rows)
    name, given = split_name(options.policy)
    untuned = [f"{key}={value}" for key, value in given.items() if key not in settings]
    print(f"Wherever a policy is named, the best is {name}:{','.join([*untuned, spelt])}")

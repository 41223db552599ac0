"""Running policies on the benchmark's starts."""

from collections.abc import Iterable

from herding_agents.evaluation.entrants import Policies, enter, methods_among
from herding_agents.evaluation.episodes import Progress
from herding_agents.evaluation.metrics import metrics_of
from herding_agents.evaluation.naming import method_names
from herding_agents.evaluation.rollout import CurveRecorder, Rollout
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.evaluation.summary import Benchmark, FailedPolicy, Method
from herding_agents.policies.loading import wrapped
from herding_agents.policies.wrappers import Wrapper
from herding_env import InputError
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.plugins import records_of

__all__ = ["Benchmark", "run_benchmark"]


def run_benchmark(
    policies: Policies,
    config: ConfigLike = None,
    episodes: int = 200,
    progress: Progress | None = None,
    wrapper: Wrapper | None = None,
    metrics: Iterable[str] = (),
    baseline: str | None = None,
) -> Benchmark:
    """Runs every policy on the first `episodes` of the benchmark's starts.

    If a policy fails, the others still run. Its error is then raised, and has their results as
    its attribute `benchmark`.

    Args:
        policies: A list of anything that `simulate` takes, in which runs that differ only in their
            seed are pooled. Or a dict from labels to policies, or to lists of one method's seeds.
        config: A scenario's name, a config file, a dict or a `Config`.
        episodes: How many starts each policy meets.
        progress: Is called with the number of steps taken since its last call.
        wrapper: Is put round every policy's env, as `wrapped` does for one. It makes the return.
        metrics: More metrics by name, or keys of the env's `info`.
        baseline: The label or name of the policy to compare with, if not the task's own.
    """
    config, seeds = resolve_config(config), benchmark_seeds(episodes)
    names = list(metrics_of(config, [metrics] if isinstance(metrics, str) else metrics))
    entrants = enter(
        policies, lambda one: (wrapped(one, wrapper) if wrapper else one).try_in(config)
    )
    if baseline and sum(baseline in (one.label, one.maker.name) for one in entrants) != 1:
        raise InputError(f"the baseline '{baseline}' must name exactly one of the policies")
    labels: list[str | None] = []
    rollouts: list[Rollout] = []
    failures = []
    for entrant in entrants:
        recorder, name = (
            CurveRecorder(entrant.maker, config, seeds, progress, wrapper),
            entrant.maker.name,
        )
        try:
            rollouts.append(recorder.record(names))
            # A label keeps the baseline apart from its fellow seeds.
            labels.append(entrant.label or (baseline if name == baseline else None))
        except Exception as error:
            finished = recorder.finished_rollout() if recorder.finished else None
            failures.append(FailedPolicy(name, error, finished))
    groups = methods_among(list(zip(labels, (one.policy for one in rollouts), strict=True)))
    titles = method_names([(labels[at[0]], [rollouts[one].policy for one in at]) for at in groups])
    methods = [
        Method([rollouts[one] for one in group], title)
        for group, title in zip(groups, titles, strict=True)
    ]
    plugins = config.plugins() + records_of(("metric", name) for name in names)
    benchmark = Benchmark(config, methods, plugins, failures, baseline)
    if failures:
        first = failures[0].error
        for other in failures[1:]:
            first.add_note(f"'{other.name}' failed too: {other.error}")
        vars(first)["benchmark"] = benchmark
        raise first
    return benchmark

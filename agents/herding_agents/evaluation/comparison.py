"""Running policies on the suite's starts."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence

from herding_agents.evaluation.episodes import Progress
from herding_agents.evaluation.metrics import metrics_of
from herding_agents.evaluation.naming import method_names, why_apart
from herding_agents.evaluation.rollout import CurveRecorder, Rollout
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.evaluation.summary import Benchmark, FailedPolicy, Method
from herding_agents.policies.base import Policy
from herding_agents.policies.loading import find_policy, wrapped
from herding_agents.policies.registry import PolicyLike, PolicyMaker
from herding_agents.policies.wrappers import Wrapper
from herding_env import Config, InputError
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.plugins import records_of

__all__ = ["Benchmark", "run_benchmark"]

Policies = Sequence[PolicyLike] | Mapping[str, PolicyLike | list[PolicyLike]]


def run_benchmark(
    policies: Policies,
    config: ConfigLike = None,
    episodes: int = 200,
    progress: Progress | None = None,
    wrapper: Wrapper | None = None,
    metrics: Iterable[str] = (),
    baseline: str | None = None,
) -> Benchmark:
    """Runs every policy on the first `episodes` starts of the suite.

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
    entrants = _entrants(policies, config, wrapper)
    if baseline and sum(baseline in (label, maker.name) for label, maker in entrants) != 1:
        raise InputError(f"the baseline '{baseline}' must name exactly one of the policies")
    groups: list[tuple[str | None, list[Rollout]]] = []
    failures = []
    for label, maker in entrants:
        recorder = CurveRecorder(maker, config, seeds, progress, wrapper)
        apart = baseline if maker.name == baseline else None  # As a label, from its fellow seeds.
        try:
            _pool(groups, label or apart, recorder.record(names))
        except Exception as error:
            finished = recorder.finished_rollout() if recorder.finished else None
            failures.append(FailedPolicy(maker.name, error, finished))
    titles = method_names([(label, [one.policy for one in group]) for label, group in groups])
    methods = [Method(group, title) for (_, group), title in zip(groups, titles, strict=True)]
    plugins = config.plugins() + records_of(("metric", name) for name in names)
    benchmark = Benchmark(config, methods, plugins, failures, baseline)
    if failures:
        first = failures[0].error
        for other in failures[1:]:
            first.add_note(f"'{other.name}' failed too: {other.error}")
        vars(first)["benchmark"] = benchmark
        raise first
    return benchmark


def _pool(groups: list[tuple[str | None, list[Rollout]]], label: str | None, new: Rollout) -> None:
    """Adds a rollout to its method. Without a label, only a recipe can show that it has one."""
    for other, group in groups:
        is_alike = not any(why_apart(new.policy, rollout.policy) for rollout in group)
        if other == label and (label or new.policy.recipe) and is_alike:
            group.append(new)
            return
    groups.append((label, [new]))


def _entrants(
    policies: Policies, config: Config, wrapper: Wrapper | None
) -> list[tuple[str | None, PolicyMaker]]:
    """Each is tried now, so that a misspelt last name does not cost the run of all the others."""
    given: list[tuple[str | None, PolicyLike]]
    if isinstance(policies, Mapping):
        each = {k: v if isinstance(v, list | tuple) else [v] for k, v in policies.items()}
        given = [(str(label), policy) for label, seeds in each.items() for policy in seeds]
    elif isinstance(policies, Iterable) and not isinstance(policies, str):
        given = [(None, policy) for policy in policies]
    else:
        raise InputError(f"policies must be a list or a dict, got {policies!r:.60}")
    spelt = [(label, os.fspath(one)) for label, one in given if isinstance(one, str | os.PathLike)]
    taken = [name for _, name in spelt]
    if not given or len(set(spelt)) < len(spelt):
        raise InputError(f"name at least one policy, and each only once; got {taken}")
    entrants: list[tuple[str | None, PolicyMaker]] = []
    labelled: list[tuple[str | None, Policy]] = []
    for label, policy in given:
        maker = find_policy(policy)
        made = (wrapped(maker, wrapper) if wrapper else maker).try_in(config)
        if not isinstance(policy, str | os.PathLike):  # Two objects may well have one name.
            taken.append(stem := label or made.name)
            number = f" {taken.count(stem)}" if taken.count(stem) > 1 else ""
            maker = dataclasses.replace(maker, name=stem + number)
        for other in (one for its_label, one in labelled if label and its_label == label):
            if cause := why_apart(made, other):
                raise InputError(
                    f"'{other.name}' and '{made.name}' are not seeds of one method, since {cause}; "
                    f"give each kind its own label in place of '{label}'"
                )
        labelled.append((label, made))
        entrants.append((label, maker))
    return entrants

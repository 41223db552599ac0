"""Running policies on the suite's starts."""

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from herding_agents.evaluation import naming
from herding_agents.evaluation.episodes import Progress, Wrapper
from herding_agents.evaluation.metrics import metrics_of
from herding_agents.evaluation.rollout import CurveRecorder, Rollout
from herding_agents.evaluation.seeds import benchmark_seeds
from herding_agents.evaluation.summary import Benchmark, FailedPolicy, Method
from herding_agents.policies.base import Policy
from herding_agents.policies.loading import find_policy, try_policy
from herding_agents.policies.registry import PolicyLike, PolicyMaker
from herding_env import Config, InputError
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.plugins import describe, records_of

__all__ = ["Benchmark", "Method", "run_benchmark"]

Policies = Sequence[PolicyLike] | Mapping[str, PolicyLike | list[PolicyLike]]


class _Entrant(NamedTuple):
    label: str | None
    maker: PolicyMaker


def run_benchmark(
    policies: Policies,
    config: ConfigLike = None,
    episodes: int = 200,
    progress: Progress | None = None,
    wrapper: Wrapper | None = None,
    metrics: Iterable[str] = (),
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
        wrapper: Is given each policy's Gymnasium vector env, and returns the one that it acts in.
        metrics: More metrics by name, or keys of the env's `info`.
    """
    config, seeds = resolve_config(config), benchmark_seeds(episodes)
    names = list(metrics_of(config, [metrics] if isinstance(metrics, str) else metrics))
    groups: list[tuple[str | None, list[Rollout]]] = []
    failures = []
    for label, maker in _entrants(policies, config):
        recorder = CurveRecorder(maker, config, seeds, progress, wrapper)
        try:
            rollout = recorder.record(names)
        except Exception as error:
            finished = recorder.finished_rollout() if recorder.finished else None
            failures.append(FailedPolicy(maker.name, error, finished))
            continue
        if group := next((own for own in groups if _belongs(label, rollout.policy, *own)), None):
            group[1].append(rollout)
        else:
            groups.append((label, [rollout]))
    found = naming.distinct_names([[own.policy for own in rollouts] for _, rollouts in groups])
    methods = [Method(own, label or name) for (label, own), name in zip(groups, found, strict=True)]
    plugins = config.plugins() + records_of(("metric", name) for name in names)
    if wrapper:
        record = describe("wrapper", getattr(wrapper, "__name__", "wrapper"), wrapper)
        plugins += [record] if record else []
    benchmark = Benchmark(config, methods, plugins, failures)
    if failures:
        first = failures[0].error
        for other in failures[1:]:
            first.add_note(f"'{other.name}' failed too: {other.error}")
        vars(first)["benchmark"] = benchmark
        raise first
    return benchmark


def _belongs(label: str | None, policy: Policy, other: str | None, rollouts: list[Rollout]) -> bool:
    if label is not None:
        return label == other
    return all(naming.are_seeds_of_one_method(policy, own.policy) for own in rollouts)


def _entrants(policies: Policies, config: Config) -> list[_Entrant]:
    """Each is tried now, so that a misspelt last name does not cost the run of all the others."""
    given: list[tuple[str | None, PolicyLike]]
    if isinstance(policies, Mapping):
        each = {k: v if isinstance(v, list | tuple) else [v] for k, v in policies.items()}
        given = [(str(label), policy) for label, own in each.items() for policy in own]
    elif isinstance(policies, Iterable) and not isinstance(policies, str):
        given = [(None, policy) for policy in policies]
    else:
        raise InputError(f"policies must be a list or a dict, got {policies!r:.60}")
    spelt = [(label, os.fspath(own)) for label, own in given if isinstance(own, str | os.PathLike)]
    if not given or len(set(spelt)) < len(spelt):
        got = [name for _, name in spelt]
        raise InputError(f"name at least one policy, and each only once; got {got}")
    entrants: list[_Entrant] = []
    taken = [name for _, name in spelt]
    code: dict[str, dict[str, str]] = {}
    for label, policy in given:
        maker = find_policy(policy)
        made = try_policy(maker, config)
        if not isinstance(policy, str | os.PathLike):  # Two objects may well have one name.
            stem = label or made.name
            taken.append(stem)
            number = f" {taken.count(stem)}" if taken.count(stem) > 1 else ""
            maker = dataclasses.replace(maker, name=stem + number)
        digests = naming.plugin_digests(made)
        if label is not None and code.setdefault(label, digests) != digests:
            raise InputError(f"the policies of '{label}' differ in their plug-ins; label each kind")
        entrants.append(_Entrant(label, maker))
    return entrants

"""Making jobs: each gets its key, and the files and code that its worker needs."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import metrics_of
from herding_agents.evaluation.naming import facts_of
from herding_agents.evaluation.score_table import knowledge_of, remark_on
from herding_agents.policies.loading import find_policy, split_name
from herding_agents.policies.registry import POLICIES, PolicyMaker
from herding_agents.policies.wrappers import Wrapper, wrapper_record
from herding_agents.sweep.running import keys
from herding_agents.sweep.running.jobs import TRAIN, Job
from herding_agents.sweep.running.user_code import UserCode
from herding_agents.training.experiment import Experiment
from herding_env import Config, HerdingVectorEnv, identity
from herding_env.envs.batch import Batch
from herding_env.identity import Plugin
from herding_env.mdp.task import task_of
from herding_env.plugins import REGISTRIES, records_of


class JobPacker:
    """Reads each file once, so that all its jobs get the same version of it.

    Args:
        seeds: Those of the starts.
        more_metrics: Gives, for a job's config, the metrics that it scores beyond a benchmark's.
    """

    def __init__(self, seeds: list[int], more_metrics: Callable[[Config], Iterable[str]]) -> None:
        self._seeds, self._more_metrics = seeds, more_metrics
        self._find, self._read = functools.cache(find_policy), functools.cache(Path.read_bytes)
        self._code: dict[str, UserCode] = {}

    def training_job(self, experiment: Experiment) -> Job:
        config, training = experiment.env, experiment.training
        Batch(config, training.n_envs)
        metrics, records = self._metrics(config), experiment.plugins()
        code = self._pack(records, metrics, [*filter(None, [experiment.named_wrapper()])])
        plugins = [*code.records, *(r for r in records if r["kind"] == identity.INITIAL_POLICY)]
        key = keys.training_key(config, training, self._seeds, code)
        seen = experiment.features.observation
        knowledge = {"observation": seen, "sees_every_sheep": seen == "full"}
        names = training.algorithm, remark_on(knowledge, config.task.observation)
        work = experiment.as_dict(), TRAIN, dict[str, Any](), self._seeds
        return Job(*work, key, metrics, *names, {}, code, plugins)

    def benchmark_job(
        self, name: str, config: Config, wanted: Mapping[str, Any], given: PolicyMaker | None = None
    ) -> Job:
        """The job of the policy with this `name`, or of the one that is `given` in its place.

        `wanted` are settings for the policy. Those that it does not have are passed over.
        """
        policy = (maker := given or self._find(name)).try_in(config)
        # What `wrapped` made and a user has registered holds its settings, and is sent whole.
        whole = given or POLICIES.get(split_name(name)[0])
        is_whole = isinstance(whole, PolicyMaker)
        settings = {} if is_whole else policy.settings.model_dump(mode="json")
        if taken := {key: wanted[key] for key in settings if key in wanted}:
            policy = (maker := find_policy(name, **taken)).try_in(config)
            settings = policy.settings.model_dump(mode="json")
        files = {setting: self._read(path) for setting, path in sorted(maker.files.items())}
        records = [*config.plugins(), *policy.config.plugins()]
        things = [(r, maker.code) for r in policy.plugins if r["kind"] == "policy" and maker.code]
        if is_whole:
            things.append((Plugin(kind="policy", name=name, source="herding", digest=""), whole))
        metrics, wrappers = self._metrics(config), _wrappers(maker, policy.config)
        code = self._pack(records, metrics, wrappers, policy.plugins, things)
        key = keys.benchmark_key(config, name, policy, self._seeds, files, code)
        step = facts_of(policy).get("stopped_at")
        method = name if step is None else f"{name}, unfinished at step {step:,}"
        remark = remark_on(knowledge_of(policy), config.task.observation)
        work = config.model_dump(mode="json"), name, settings, self._seeds
        sent = {} if is_whole else files
        return Job(*work, key, metrics, method, remark, sent, code, code.records)

    def _metrics(self, config: Config) -> list[str]:
        more = [*task_of(config).extra_metrics, *self._more_metrics(config)]
        return list(metrics_of(config, more))

    def _pack(
        self,
        records: Sequence[Plugin],
        metrics: Sequence[str],
        wrappers: Sequence[Wrapper],
        policy_records: Sequence[Plugin] = (),
        unregistered: Sequence[tuple[Plugin, object]] = (),
    ) -> UserCode:
        things: dict[object, tuple[Plugin, object]] = {}
        for old in [*records, *records_of(("metric", name) for name in metrics), *policy_records]:
            kind, name = old["kind"], old["name"]
            if kind in REGISTRIES and (record := REGISTRIES[kind].record(name)):
                things[kind, name] = record, REGISTRIES[kind][name]
        for record, thing in unregistered:
            things.setdefault((record["kind"], record["name"]), (record, thing))
        things |= {at: (wrapper_record(wrapper), wrapper) for at, wrapper in enumerate(wrappers)}
        if (known := repr([record for record, _ in things.values()])) not in self._code:
            self._code[known] = UserCode.pack(list(things.values()))
        return self._code[known]


def _wrappers(maker: PolicyMaker, config: Config) -> list[Wrapper]:
    """Those that it acts in. The one of its file counts unless those given take its place."""
    wrappers, saved = [*maker.wrappers], maker.saved_wrapper
    if saved and (found := saved.find()):
        given = dataclasses.replace(maker, saved_wrapper=None)
        env = given.wrap(HerdingVectorEnv(maker.envs or 1, config=config))
        wrappers += [found] * (saved.wrap(env, wrappers) is not env)
    return wrappers

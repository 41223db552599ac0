"""Making jobs: each gets its key, and the files and code that its worker needs."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import metrics_of
from herding_agents.policies.loading import find_policy, try_policy
from herding_agents.policies.registry import PolicyMaker
from herding_agents.sweep import keys
from herding_agents.sweep.config import TRAIN, SweepConfig
from herding_agents.sweep.jobs import Attachment, Job
from herding_agents.sweep.user_code import UserCode
from herding_agents.training.config import Experiment
from herding_env import Config
from herding_env.envs.batch import Batch
from herding_env.plugins import REGISTRIES, Plugin, records_of


class JobPacker:
    """Reads each file once, so that all the jobs of a sweep get the same version of it."""

    def __init__(self, config: SweepConfig) -> None:
        self._config, self._seeds = config, config.start_seeds
        self._makers: dict[str, PolicyMaker] = {}
        self._attachments: dict[Path, Attachment] = {}
        self._code: dict[str, UserCode] = {}
        self.policy_keys: list[str] = []
        """The settings that some policy has."""

    def training_job(self, experiment: Experiment) -> Job:
        Batch(experiment.env, experiment.training.envs)
        metrics = self._metrics(experiment.env)
        code = self._user_code([*experiment.plugins(), *_records(metrics)])
        counted = keys.counted_config(experiment.env, experiment.training)
        key = keys.job_key(counted, TRAIN, {}, self._seeds, None, later=_identity(code))
        return Job(experiment.as_dict(), TRAIN, {}, self._seeds, key, metrics, code=code)

    def benchmark_job(self, name: str, config: Config, wanted: Mapping[str, Any]) -> Job:
        """`wanted` are settings for the policy. Those that it does not have are passed over."""
        maker = self._makers[name] = self._makers.get(name) or find_policy(name)
        policy = try_policy(maker, config)
        self.policy_keys += [key for key, _ in policy.settings if key not in self.policy_keys]
        if taken := {key: wanted[key] for key, _ in policy.settings if key in wanted}:
            policy = try_policy(maker := find_policy(name, **taken), config)
        metrics, files = self._metrics(config), [*map(self._attach, sorted(maker.files.items()))]
        records = [*config.plugins(), *policy.config.plugins(), *_records(metrics)]
        code = self._user_code([*records, *policy.plugins], maker)
        # As in the first release, one file has a place of its own: the policy's, or its module.
        modules = [own for own in code.sources if own.name == name.split(":")[0]] if code else []
        digests = [own.digest for own in files or modules]
        first = digests[0] if digests else None
        later = [*digests[1:], *keys.corrections(policy), *_identity(code, but=first)]
        work = keys.counted_config(config), name, keys.counted_settings(policy), self._seeds, first
        dumps = (section.model_dump(mode="json") for section in (config, policy.settings))
        key = keys.job_key(*work, later=later)
        return Job(next(dumps), name, next(dumps), self._seeds, key, metrics, files, code)

    def _metrics(self, config: Config) -> list[str]:
        split = ["split"] if config.task.kind == "drive" else []
        return list(metrics_of(config, [*split, *self._config.shown_metrics(config)]))

    def _attach(self, file: tuple[str, Path]) -> Attachment:
        setting, path = file
        if path not in self._attachments:
            self._attachments[path] = Attachment(setting, path.read_bytes())
        return self._attachments[path]

    def _user_code(
        self, records: Sequence[Plugin], maker: PolicyMaker | None = None
    ) -> UserCode | None:
        things: dict[tuple[str, str], tuple[Plugin, object]] = {}
        for record in records:
            kind, name = record["kind"], record["name"]
            if kind in REGISTRIES and name in REGISTRIES[kind].records:
                things[kind, name] = REGISTRIES[kind].records[name], REGISTRIES[kind][name]
            elif maker and maker.code and kind == "policy":  # Named as module:callable.
                things[kind, name] = record, maker.code
        if things and (known := repr(list(things))) not in self._code:
            self._code[known] = UserCode.pack(list(things.values()))
        return self._code[known] if things else None


def _records(metrics: Iterable[str]) -> list[Plugin]:
    return records_of(("metric", name) for name in metrics)


def _identity(code: UserCode | None, but: str | None = None) -> list[str]:
    if code is None:
        return []
    return [f"{own.name} {own.digest}" for own in code.sources if own.digest != but] + code.identity

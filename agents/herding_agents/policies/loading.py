"""Finding a policy by its name."""

import os
import re
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from herding_agents.planning.mpc import ModelPredictive
from herding_agents.planning.plan import Plan, plan_file
from herding_agents.planning.switching_rule import SwitchingRule
from herding_agents.policies import heuristics
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.imported import FunctionPolicy, import_callable
from herding_agents.policies.learned import load_learned
from herding_env import Config
from herding_env.config.yaml_files import parse_yaml
from herding_env.envs.batch import Batch
from herding_env.errors import suggest

POLICIES: dict[str, type[Policy]] = {
    "heuristic": heuristics.PushAndTurn,
    "tuned": heuristics.TunedPushAndTurn,
    "collect-and-drive": heuristics.CollectAndDrive,
    "pathfinder": heuristics.Pathfinder,
    "chase": heuristics.Chase,
    "mpc": ModelPredictive,
    "switching": SwitchingRule,
    "constant": heuristics.Constant,
    "idle": heuristics.Idle,
    "random": heuristics.Random,
}
SHIPPED = Path(__file__).parents[1] / "data"

_WITH_SETTINGS = re.compile(r"(?P<name>[\w.:-]+):(?P<settings>\w[\w-]*=.*)")
_IMPORTABLE = re.compile(r"\w[\w.]*:\w+")


def policy_names() -> list[str]:
    return [*POLICIES, *sorted(path.stem for path in SHIPPED.glob("*.npz"))]


def load_policy(name: str | os.PathLike[str], env: Any, **settings: Any) -> Policy:
    """The policy `name`, ready to act in `env`, a herding env of one flock or many.

    `name` is one of `policy_names()`, a run folder, a saved policy or plan, or `module:callable`.
    Settings are keywords, or follow the name: `heuristic:gain=5,standoff=60`.
    """
    spelt = os.fspath(name)
    try:
        policy = _find(spelt, _task_of(env), settings)
    except PolicyError as error:
        raise PolicyError(f"cannot use the policy '{spelt}': {error}") from None
    policy.name = spelt
    return policy


def check_policies(names: Iterable[str], config: Config) -> None:
    """Loads each one now, so that a misspelt last name does not cost the run of all the others."""
    for name in names:
        load_policy(name, Batch(config, 1))


def _task_of(env: Any) -> Batch:
    inner = getattr(env, "unwrapped", env)
    task = env if isinstance(env, Batch) else getattr(inner, "task", None)
    if not isinstance(task, Batch):
        raise PolicyError(f"it needs a herding env to act in, got {type(inner).__name__}")
    return task


def _find(name: str, task: Batch, settings: dict[str, Any]) -> Policy:
    if match := _WITH_SETTINGS.fullmatch(name):
        name, settings = match["name"], {**_parse_settings(match["settings"]), **settings}
    known, path = name.lower(), Path(name).expanduser()
    if known in policy_names() and (path / "run.json").is_file():
        warnings.warn(f"'{name}' is built in; for your own run write ./{name}", stacklevel=3)
    source: Any
    if known in POLICIES:
        source = POLICIES[known]
    elif known in policy_names():
        source = load_learned(SHIPPED / f"{known}.npz", task)
    elif name and path.exists():
        plan = plan_file(path)
        source = Plan.load(plan).policy(task) if plan else load_learned(path, task)
    elif _IMPORTABLE.fullmatch(name):
        source = import_callable(name)
    else:
        raise PolicyError(
            f"no policy, folder or file has that name; {suggest(name, policy_names())}"
        )
    if isinstance(source, type) and issubclass(source, Policy):
        return source(task, source.Settings.parse(settings, source=name))
    if settings:
        raise PolicyError(f"it takes no settings, got {', '.join(settings)}")
    return source if isinstance(source, Policy) else FunctionPolicy(task, source)


def _parse_settings(text: str) -> dict[str, Any]:
    settings = {}
    for item in re.split(r",\s*(?=\w[\w-]*=)", text):
        key, _, value = item.partition("=")
        settings[key.replace("-", "_")] = parse_yaml(value, key)
    return settings

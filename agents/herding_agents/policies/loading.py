"""Finding a policy, from its name or from whatever else it was given as."""

import dataclasses
import functools
import os
import re
import warnings
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from herding_agents.policies import (  # noqa: F401
    airspace_features,
    falcons,
    farthest_first,
    heuristics,
    imported,
    shared_features,
    stable_baselines,
    strombom,
    team_features,
)
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.learned import SHIPPED, LearnedPolicy, load_actor
from herding_agents.policies.registry import (
    POLICIES,
    POLICY_FILES,
    PolicyLike,
    PolicyMaker,
    Predictor,
    own_name,
)
from herding_env import Config, InputError
from herding_env.config.yaml_files import parse_yaml
from herding_env.envs.base import batch_of
from herding_env.envs.batch import Batch
from herding_env.errors import suggest
from herding_env.plugins import describe, load_entry_points

POLICIES.update({path.stem: path for path in sorted(SHIPPED.glob("*.npz"))})

_WITH_SETTINGS = re.compile(r"(?P<name>.+?):(?P<settings>\w[\w-]*=.*)")
_IMPORTABLE = re.compile(r"(\w[\w.]*|.+\.py):\w+")

# How to make each of herding's own loaded policies again, for another env.
_MAKERS = weakref.WeakKeyDictionary[Policy, PolicyMaker]()


def policy_names() -> list[str]:
    """The names of the built-in, shipped and registered policies."""
    load_entry_points()
    return list(POLICIES)


def load_policy(name: PolicyLike, env: Any, **settings: Any) -> Policy:
    """A policy that is ready to act in `env`.

    Args:
        name: One of `policy_names()`, a run folder, a saved policy or plan, `module:callable`,
            `sb3:model.zip`, or anything else that `simulate` takes.
        env: A herding env of any kind, wrapped or not.
        settings: The policy's. They may also follow the name: `heuristic:gain=5,standoff=60`.
    """
    maker = find_policy(name, **settings)
    try:
        batch = batch_of(env)
    except InputError:
        raise PolicyError(f"a policy needs a herding env, got {type(env).__name__}") from None
    policy, shown = maker(batch), batch.config.task.observation
    if (wanted := config_for(maker, batch.config).task.observation) != shown:
        raise PolicyError(
            f"cannot use the policy '{policy.name}': it needs task.observation {wanted}, "
            f"and this env has {shown}"
        )
    if _is_ours(policy):
        _MAKERS[policy] = maker
    return policy


def find_policy(policy: PolicyLike, **settings: Any) -> PolicyMaker:
    """What makes `policy` for any env. The arguments are those of `load_policy`."""
    if not isinstance(policy, str | os.PathLike):
        return _maker_of(policy, settings)
    name = os.fspath(policy)
    try:
        return dataclasses.replace(_find(name, settings), name=name)
    except PolicyError as error:
        raise PolicyError(f"cannot use the policy '{name}': {error}") from None


def config_for(maker: PolicyMaker, config: Config) -> Config:
    """`config`, with the observation that the policy was made for."""
    wanted = maker.observation_in(config)
    if wanted == config.task.observation:
        return config
    return config.replace({"task.observation": wanted})


def try_policy(maker: PolicyMaker, config: Config) -> Policy:
    """Makes the policy for an env that never runs, to learn early whether it fits."""
    return maker(Batch(config_for(maker, config), maker.envs or 1))


def check_policies(names: Iterable[PolicyLike], config: Config) -> None:
    """Loads each one now, so that a misspelt last name does not cost the run of all the others."""
    for name in names:
        try_policy(find_policy(name), config)


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """`heuristic:gain=5` as its name and the text of each setting. A path that exists is whole."""
    if not (match := _WITH_SETTINGS.fullmatch(name)) or os.path.exists(name):  # noqa: PTH110
        return name, {}
    items = (item.partition("=") for item in re.split(r",\s*(?=\w[\w-]*=)", match["settings"]))
    return match["name"], {key.replace("-", "_"): value for key, _, value in items}


def _find(name: str, settings: dict[str, Any]) -> PolicyMaker:
    name, spelt = split_name(name)
    settings = {key: parse_yaml(text, key) for key, text in spelt.items()} | settings
    path = Path(name.removeprefix(stable_baselines.PREFIX)).expanduser()
    if name.startswith(stable_baselines.PREFIX):
        return stable_baselines.maker_of_model_file(path, settings)
    spellings = {known.lower(): known for known in policy_names()}
    if known := name if name in POLICIES else spellings.get(name.lower()):
        if (path / "run.json").is_file():
            warnings.warn(f"'{name}' is built in; for your own run write ./{name}", stacklevel=4)
        maker, record = _maker_of(POLICIES[known], settings, known), POLICIES.records.get(known)
        return dataclasses.replace(maker, plugins=[record]) if record else maker
    if path.suffix.lower() == ".zip":
        raise PolicyError(
            "a Stable-Baselines3 file is unpickled, which runs any code in it; if you trust this "
            f"one, write {stable_baselines.PREFIX}{name}"
        )
    if name and path.exists():
        return _maker_of(path, settings)
    if _IMPORTABLE.fullmatch(name):
        return _maker_of(imported.import_callable(name), settings, name)
    raise PolicyError(f"no policy, folder or file has that name; {suggest(name, POLICIES)}")


def _maker_of(source: Any, settings: Mapping[str, Any], name: str = "") -> PolicyMaker:
    if isinstance(source, type) and issubclass(source, Policy):
        chosen = source.Settings.parse(settings, source=name)
        maker = PolicyMaker(lambda batch: source(batch, chosen), source.observation_in)
    elif isinstance(source, Predictor) and not isinstance(source, Policy):
        maker = stable_baselines.maker_of_model(source, settings)
    elif settings:
        raise PolicyError(f"it takes no settings, got {', '.join(settings)}")
    elif isinstance(source, PolicyMaker):
        return source
    elif isinstance(source, Path):
        makers = (read(source) for read in POLICY_FILES.values())
        return next(filter(None, makers), None) or _maker_of_network(source)
    elif isinstance(source, Policy):
        if _is_ours(source) and source in _MAKERS:
            return dataclasses.replace(_MAKERS[source], name=source.name)
        maker = imported.maker_of_object(source)
    elif callable(source):
        maker = imported.maker_of_function(source)
    else:
        raise PolicyError(
            f"a policy is a name, a Policy, a function or has `predict`, got {source!r:.60}"
        )
    record = describe("policy", name or own_name(source), source)
    plugins = [*maker.plugins, record] if record else maker.plugins
    return dataclasses.replace(maker, plugins=plugins, code=source)


def _is_ours(policy: Policy) -> bool:
    return describe("policy", policy.name, type(policy)) is None


def _maker_of_network(path: Path) -> PolicyMaker:
    actor = load_actor(path)

    def observation_in(config: Config) -> str:
        try:
            actor.features.check_fit(config)
        except PolicyError:
            return actor.features.observation
        return config.task.observation

    file = path / "best.npz" if path.is_dir() else path
    make = functools.partial(LearnedPolicy, actor=actor)
    return PolicyMaker(make, observation_in, files={"": file})

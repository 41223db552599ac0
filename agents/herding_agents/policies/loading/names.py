"""Finding a policy, from its name or from whatever else it was given as."""

import dataclasses
import os
import re
import warnings
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from herding_agents.policies import rules  # noqa: F401  They register.
from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.loading import stable_baselines, user_code
from herding_agents.policies.networks.actor import SHIPPED
from herding_agents.policies.networks.learned import maker_of_network
from herding_agents.policies.registry import (
    POLICIES,
    POLICY_FILES,
    PolicyLike,
    PolicyMaker,
    Predictor,
    name_of,
)
from herding_agents.policies.wrappers import Wrapper, wrapper_layers, wrapper_record
from herding_env import Config, InputError
from herding_env.config.files.yaml_files import parse_yaml
from herding_env.envs.base import batch_of
from herding_env.errors import suggest
from herding_env.identity import describe
from herding_env.plugins import load_entry_points

POLICIES.update({path.stem: path for path in sorted(SHIPPED.glob("*.npz"))})

_WITH_SETTINGS = re.compile(r"(?P<name>.+?):(?P<settings>\w[\w-]*=.*)")
_IMPORTABLE = re.compile(r"(\w[\w.]*|.+\.py):\w+")

# How to make each of herding's own loaded policies again, for another env.
_MAKERS = weakref.WeakKeyDictionary[Policy, PolicyMaker]()


def policy_names() -> list[str]:
    """The names of the built-in, shipped and registered policies."""
    load_entry_points()
    return list(POLICIES)


def wrapped(policy: PolicyLike, wrapper: Wrapper) -> PolicyMaker:
    """A policy that acts in a wrapped env, wherever it is run. Those beside it do not.

    Args:
        policy: Anything that `simulate` takes.
        wrapper: Is given a Gymnasium vector env, and returns the one that the policy acts in. For
            a run, it takes the place of the run's own wrapper if it is made of the same classes.
    """
    if not callable(wrapper):
        raise PolicyError(f"a wrapper is a function of a vector env, got {wrapper!r:.60}")
    maker = find_policy(policy)
    plugins = [*maker.plugins, wrapper_record(wrapper)]
    return dataclasses.replace(maker, wrappers=(wrapper, *maker.wrappers), plugins=plugins)


def load_policy(name: PolicyLike, env: Any, **settings: Any) -> Policy:
    """A policy that is ready to act in `env`.

    Args:
        name: One of `policy_names()`, a run folder, a saved policy or plan, `module:callable`,
            `sb3:model.zip`, or anything else that `simulate` takes.
        env: A herding env of any kind, wrapped or not. If the policy has a wrapper, it is the env
            in that wrapper.
        settings: The policy's. They may also follow the name: `heuristic:gain=5,standoff=60`.
    """
    maker = find_policy(name, **settings)
    try:
        batch = batch_of(env)
    except InputError:
        raise PolicyError(f"a policy needs a herding env, got {type(env).__name__}") from None
    policy, config, layers = maker(batch), batch.config, wrapper_layers(env)
    with maker.naming_errors():
        if not layers and (wrapper := maker.wrapper_in_words()):
            raise PolicyError(
                f"it acts in {wrapper}; give it the env in the wrapper that it was trained with, "
                "or wrapper='none'"
            )
        if "VecNormalize" in layers and getattr(policy, "normaliser", None):
            raise PolicyError("it normalises by itself; give it the env under the VecNormalize")
        wanted, shown = maker.config_for(config).task.observation, config.task.observation
        if wanted != shown:
            raise PolicyError(f"it needs task.observation {wanted}, and this env has {shown}")
    if not layers:
        maker.check_wrappers(config)
    if _is_ours(policy):
        _MAKERS[policy] = maker
    return policy


def find_policy(policy: PolicyLike, **settings: Any) -> PolicyMaker:
    """What makes `policy` for any env. The arguments are those of `load_policy`."""
    if not isinstance(policy, str | os.PathLike):
        return _maker_of(policy, settings)
    label = os.fspath(policy)
    try:
        name, spelt = split_name(label)
        settings = {key: parse_yaml(text, key) for key, text in spelt.items()} | settings
        wrapper = settings.pop("wrapper", ...)
        maker = dataclasses.replace(_find(name, settings), name=label)
        if wrapper is ...:
            return maker
        if str(wrapper).lower() == "none":
            return maker.without_wrappers()
        return wrapped(maker, wrapper if callable(wrapper) else _import(str(wrapper)))
    except PolicyError as error:
        raise PolicyError(f"cannot use the policy '{label}': {error}") from None


def check_policies(names: Iterable[PolicyLike], config: Config) -> None:
    """Loads each one now, so that a misspelt last name does not cost the run of all the others."""
    for name in names:
        find_policy(name).try_in(config)


def split_name(name: str) -> tuple[str, dict[str, str]]:
    """`heuristic:gain=5` as its name and the text of each setting. A path that exists is whole."""
    if not (match := _WITH_SETTINGS.fullmatch(name)) or os.path.exists(name):  # noqa: PTH110
        return name, {}
    items = (item.partition("=") for item in re.split(r",\s*(?=\w[\w-]*=)", match["settings"]))
    return match["name"], {key.replace("-", "_"): value for key, _, value in items}


def _find(name: str, settings: dict[str, Any]) -> PolicyMaker:
    path = Path(name.removeprefix(stable_baselines.PREFIX)).expanduser()
    if name.startswith(stable_baselines.PREFIX):
        return stable_baselines.maker_of_model_file(path, settings)
    spellings = {known.lower(): known for known in policy_names()}
    if known := name if name in POLICIES else spellings.get(name.lower()):
        if (path / "run.json").is_file():
            warnings.warn(f"'{name}' is built in; for your own run write ./{name}", stacklevel=4)
        maker, record = _maker_of(POLICIES[known], settings, known), POLICIES.record(known)
        others = [other for other in maker.plugins if other["kind"] != "policy"]
        return dataclasses.replace(maker, plugins=[*others, record]) if record else maker
    if path.suffix.lower() == ".zip":
        raise PolicyError(
            "a Stable-Baselines3 file is unpickled, which runs any code in it; if you trust this "
            f"one, write {stable_baselines.PREFIX}{name}"
        )
    if name and path.exists():
        return _maker_of(path, settings)
    if _IMPORTABLE.fullmatch(name):
        return _maker_of(user_code.import_callable(name), settings, name)
    raise PolicyError(f"no policy, folder or file has that name; {suggest(name, POLICIES)}")


def _import(wrapper: str) -> Any:
    if not _IMPORTABLE.fullmatch(wrapper):
        raise PolicyError(f"wrapper must be FILE.py:NAME, MODULE:NAME or none, got '{wrapper}'")
    return user_code.import_callable(wrapper)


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
        return next(filter(None, makers), None) or maker_of_network(source)
    elif isinstance(source, Policy):
        if _is_ours(source) and source in _MAKERS:
            return dataclasses.replace(_MAKERS[source], name=source.name)
        maker = user_code.maker_of_object(source)
    elif callable(source):
        maker = user_code.maker_of_function(source)
    else:
        raise PolicyError(
            f"a policy is a name, a Policy, a function or has `predict`, got {source!r:.60}"
        )
    record = describe("policy", name or name_of(source), source)
    plugins = [*maker.plugins, record] if record else maker.plugins
    return dataclasses.replace(maker, plugins=plugins, code=source)


def _is_ours(policy: Policy) -> bool:
    return describe("policy", policy.name, type(policy)) is None

"""What the registries of reward terms, observations and metrics have in common."""

import inspect
from typing import Any

from herding_env.errors import PluginError
from herding_env.plugins import Registry

# Nothing in herding relies on what these modules register.
_REPLACEABLE = ("herding_env.tasks.", "herding_env.mdp.wall_terms")


def check_name_is_free(registry: Registry[Any], name: str) -> None:
    """Refuses a name that herding itself relies on."""
    for taken, thing in registry.items():
        is_ours = taken.lower() == name.lower() and taken not in registry.records
        if is_ours and not thing.function.__module__.startswith(_REPLACEABLE):
            raise PluginError(f"the {registry.kind} '{taken}' is built in; rename yours")


def summary_of(code: object) -> str:
    """The first paragraph of the docstring of a function or a class, if it has one of its own."""
    text = code.__doc__ if inspect.isfunction(code) or inspect.isclass(code) else None
    return " ".join(inspect.cleandoc(text or "").split("\n\n")[0].replace("`", "").split())

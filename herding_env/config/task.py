"""The `task` section of a config."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, SupportsIndex

from pydantic import field_validator

from herding_env.config.rewards import REPORTED_TERMS
from herding_env.config.schema.fields import Fraction, NonNegative, Positive, Section
from herding_env.plugins import REGISTRIES, Registry, load_entry_points


class TaskConfig(Section):
    """What the dogs must do, and what they see. `herding_env.Task` adds the rules to it."""

    rewards: ClassVar[Mapping[str, float]] = {}
    """The default weight of each reward term. Those not named have none."""
    dimensions: ClassVar[int | None] = None
    """2 or 3, if it can be set only in a plane or only in the air."""
    varied_keys: ClassVar[tuple[str, ...]] = ()
    """More dotted keys that `easiest` may have: its own that only `draw_start` reads, and
    `flock.size` if its rules count only the sheep that are `State.present`."""
    extends: ClassVar[type["TaskConfig"] | None] = None
    """The class that `with_keys` made this one from, if it did."""

    kind: str
    """The task, which may add keys of its own to this section."""
    horizon: Positive = 900.0
    """The length of an episode."""
    observation: str = "summary"
    """What a policy sees: centre, summary, full, or a registered name."""
    hold_time: NonNegative = 200.0
    """Success is a flock that has been at its goal for this long. With 0, one moment is enough."""
    target_radius: Positive = 20.0
    """A penned flock's centre is this near the target."""

    @field_validator("observation", mode="before")
    @classmethod
    def _known(cls, name: object) -> str:
        return REGISTRIES["observation"].find(name)

    @classmethod
    def _has_key(cls, key: object) -> bool:
        return super()._has_key(key) or any(key in keys for keys in EXTENSIONS.values())

    @classmethod
    def _suggest(cls, key: object) -> str:
        if kinds := [kind for kind, task in TASKS.items() if key in task.model_fields]:
            return f"only these tasks have it: {', '.join(kinds)}"
        return super()._suggest(key)

    @classmethod
    def with_keys(cls, keys: Iterable[str]) -> type["TaskConfig"]:
        """This class, extended if some of `keys` are not its own but those of `EXTENSIONS`."""
        missing = set(keys) - cls.model_fields.keys()
        needed = [extension for extension, offered in EXTENSIONS.items() if offered & missing]
        return _extended(cls, *needed) if needed else cls

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """An extended class has no name to be pickled by."""
        if self.extends is None:
            return super().__reduce_ex__(protocol)
        return _blank, type(self).__bases__, self.__getstate__()

    def unused_keys(self) -> dict[str, str]:
        """Dotted keys, or whole sections, that have no effect in this task, each with why."""
        return {}

    def unused_in(self, config: Any) -> dict[str, str]:
        """`unused_keys`, and any that other sections of the `Config` put out of use."""
        return self.unused_keys()


class PenRadius(TaskConfig):
    """The key that sets `Config.pen_radius`."""

    pen_radius: Positive | None = None
    """Every sheep of a penned flock is this near its centre. Unset: 60, more for large flocks."""


class Difficulty(TaskConfig):
    """The key that sets `Config.difficulty`."""

    difficulty: Fraction | None = None
    """From 0, as in `easiest`, to 1, as in the rest of the config. Unset: drawn at each reset."""


EXTENSIONS: dict[type[TaskConfig], set[str]] = {
    PenRadius: {"pen_radius"},
    Difficulty: {"difficulty"},
}
"""Classes that any task is given as further bases, when a config has one of their keys."""


@functools.cache
def _extended(task: type[TaskConfig], *extensions: type[TaskConfig]) -> type[TaskConfig]:
    members = {"extends": task, "__module__": task.__module__, "__doc__": task.__doc__}
    return type(task.__name__, (task, *extensions), members)


def _blank(*bases: type[TaskConfig]) -> TaskConfig:
    return object.__new__(_extended(*bases))


class _Tasks(Registry[type[TaskConfig]]):
    default: str
    """The kind of a config that names none."""


TASKS = _Tasks("task")

# What every task had in formats 1 and 2. Each key had an effect only if the second one was set.
_FORMER_KEYS = {"pen_radius": "pen_radius", "waypoints": "waypoints", "target_speed": "waypoints"}


def without_former_keys(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A config of format 1 or 2, less the keys that its task has lost and did not use."""
    task, reward = stored["task"], stored["reward"]
    if not (isinstance(task, Mapping) and isinstance(reward, Mapping)):
        return dict(stored)
    load_entry_points()
    kind = TASKS.get(str(task.get("kind", TASKS.default)), TaskConfig)
    lost = {key for key, switch in _FORMER_KEYS.items() if not task.get(switch)}
    lost -= kind.model_fields.keys()
    unpaid = {term for term in REPORTED_TERMS if term not in kind.rewards and not reward.get(term)}
    return {
        **stored,
        "task": {key: value for key, value in task.items() if key not in lost},
        "reward": {term: weight for term, weight in reward.items() if term not in unpaid},
    }

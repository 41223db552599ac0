"""The `task` section of a config."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import field_validator

from herding_env.config.schema.fields import NonNegative, Positive, Section
from herding_env.plugins import REGISTRIES, Registry, load_entry_points


class TaskConfig(Section):
    """What the dogs must do, and what they see. `herding_env.Task` adds the rules to it."""

    rewards: ClassVar[Mapping[str, float]] = {}
    """The default weight of each reward term. Those not named have none."""
    dimensions: ClassVar[int | None] = None
    """2 or 3, if it can be set only in a plane or only in the air."""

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
    def _suggest(cls, key: object) -> str:
        if kinds := [kind for kind, task in TASKS.items() if key in task.model_fields]:
            return f"only these tasks have it: {', '.join(kinds)}"
        return super()._suggest(key)

    def unused_keys(self) -> dict[str, str]:
        """Dotted keys, or whole sections, that have no effect in this task, each with why."""
        return {}

    def unused_in(self, config: Any) -> dict[str, str]:
        """`unused_keys`, and any that other sections of the `Config` put out of use."""
        return self.unused_keys()


class _Tasks(Registry[type[TaskConfig]]):
    default: str
    """The kind of a config that names none."""


TASKS = _Tasks("task")

# What every task had in formats 1 and 2. Each key had an effect only if the second one was set.
_FORMER_KEYS = {"pen_radius": "pen_radius", "waypoints": "waypoints", "target_speed": "waypoints"}
_FORMER_TERMS = ("distance", "progress", "near", "penned", "straggler", "effort", "dog_away")


def without_former_keys(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A config of format 1 or 2, less the keys that its task has lost and did not use."""
    task, reward = stored["task"], stored["reward"]
    if not (isinstance(task, Mapping) and isinstance(reward, Mapping)):
        return dict(stored)
    load_entry_points()
    kind = TASKS.get(str(task.get("kind", TASKS.default)), TaskConfig)
    lost = {key for key, switch in _FORMER_KEYS.items() if not task.get(switch)}
    lost -= kind.model_fields.keys()
    unpaid = {term for term in _FORMER_TERMS if term not in kind.rewards and not reward.get(term)}
    return {
        **stored,
        "task": {key: value for key, value in task.items() if key not in lost},
        "reward": {term: weight for term, weight in reward.items() if term not in unpaid},
    }

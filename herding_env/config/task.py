"""The `task` section of a config."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator

from herding_env.config.schema.fields import NonNegative, Point, Positive, Section
from herding_env.plugins import REGISTRIES, Registry

MAX_WAYPOINTS = 1000


class TaskConfig(Section):
    """What the dogs must do, and what they see. `herding_env.Task` adds the rules to it."""

    rewards: ClassVar[Mapping[str, float]] = {}
    """The default weight of each reward term. Those not named have none."""

    kind: str = "drive"
    """The task, which may add keys of its own to this section."""
    horizon: Positive = 900.0
    """The length of an episode."""
    observation: str = "summary"
    """What a policy sees: centre, summary, full, or a registered name."""
    hold_time: NonNegative = 200.0
    """Success is a flock that has been at its goal for this long. With 0, one moment is enough."""
    target_radius: Positive = 20.0
    """A penned flock's centre is this near the target."""
    pen_radius: Positive | None = None
    """Every sheep of a penned flock is this near its centre. Unset: 60, more for large flocks."""
    waypoints: Annotated[tuple[Point, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    """Points that the target visits in turn. It stays at the last."""
    target_speed: Positive = 0.5
    """The target's speed along the waypoints."""

    @field_validator("observation", mode="before")
    @classmethod
    def _known(cls, name: object) -> str:
        return REGISTRIES["observation"].find(name)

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

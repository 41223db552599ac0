"""The settings of a search for a plan."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from herding_env import Config, ConfigError
from herding_env.config.schema.fields import Count, NonNegative, Positive, Section, Whole

MAX_STEPS = 5000

GroupSize = Annotated[Count, Field(ge=2)]


class PlanSettings(Section):
    objective: Literal["time", "weighted"] = "time"
    """time: pen the flock soonest. weighted: the sum of the three terms below."""
    duration: Positive = 60.0
    """When the weighted sum is taken."""
    distance_weight: NonNegative = 1.0
    """On the final distance from the centre to the target."""
    dispersion_weight: NonNegative = 0.02
    """On the final dispersion."""
    effort_weight: NonNegative = 1e-5
    """On the effort until then."""
    warm_starts: tuple[str, ...] | None = None
    """Policies to start from, beside mpc. Unset: heuristic, and ddpg or ddpg-three-dogs."""
    guesses: Annotated[Whole, Field(le=1000)] = 14
    """How many drawn manoeuvres to start from as well."""
    iterations: Annotated[Count, Field(le=1_000_000)] = 60
    """For each start in the first round. For driver-evader, the number of generations."""
    group_size: GroupSize | None = None
    """Plan on the random batch method, with groups of this many sheep."""
    bursts: Annotated[Count, Field(le=100)] = 8
    """For driver-evader: how often the driver may begin to circle."""

    @field_validator("warm_starts", mode="before")
    @classmethod
    def _allow_one(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    def duration_steps(self, config: Config) -> int:
        period, most = config.engine.control_period, min(config.episode_steps, MAX_STEPS)
        steps = max(math.ceil(self.duration / period - 1e-9), 1)
        if steps > most:
            raise ConfigError(
                f"plan.duration must be at most {most * period:g}, to lie within task.horizon "
                f"and {MAX_STEPS:,} control periods; got {self.duration:g}"
            )
        return steps

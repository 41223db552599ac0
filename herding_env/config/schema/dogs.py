"""The `dogs` section of a config."""

from typing import Annotated, ClassVar

from pydantic import Field

from herding_env.config.schema.fields import NonNegative, Positive, Section, Whole
from herding_env.config.schema.reasons import Reason

MAX_DOGS = 256


class Dogs(Section):
    """v' = −friction·v + Σ (1/rest_distance − 1/r)·e + action, summed over the other dogs."""

    is_robot: ClassVar[bool] = False

    count: Annotated[Whole, Field(le=MAX_DOGS)] = 1
    """Number of dogs. With 0 the flock is only watched."""
    friction: NonNegative = 5.0
    """Drag per unit of speed."""
    max_acceleration: Positive = 120.0
    """The force of an action of length 1. In a model without inertia, that is the dog's speed."""
    repulsion_strength: NonNegative = 5.0
    """F in the push F·exp(−r²/σ²) on each sheep."""
    repulsion_range: Positive = 50.0
    """σ in that push."""
    rest_distance: Positive = 10.0
    """The distance at which two dogs neither attract nor repel."""

    def unused_keys(self) -> dict[str, str]:
        keys = ["dogs.rest_distance", "start.dog_gap"] if self.count < 2 else []
        if not self.count:
            keys += ["dogs", "start.dog_distance", "start.dog_bearing", "sensing.delay"]
            keys += ["reward.effort", "reward.dog_away", "scale.dog_speed"]
        return dict.fromkeys(keys, Reason(f"{{}} is {self.count}", "dogs.count"))

"""The `dogs` section of a config, and the registry of dog models by name."""

import inspect
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import Field

from herding_env.config.schema.fields import NonNegative, Positive, Section, Whole
from herding_env.config.schema.reasons import Reason
from herding_env.plugins import Registry

MAX_DOGS = 256


class Dogs(Section):
    """A point dog has v' = −friction·v + Σ (1/rest_distance − 1/r)·e + action, over other dogs."""

    is_robot: ClassVar[bool] = False
    """Its actions are in its own axes, and it has a heading even at rest."""
    action_unit: ClassVar[str] = "max_acceleration"
    """The key that gives the size of an action of length 1."""

    model: str = "point"
    """point, unicycle, or a registered name."""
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
    max_speed: Positive = 20.0
    """A robot's top speed, forwards or backwards."""
    max_turn_rate: Positive = 2.0
    """How fast a robot can turn, in radians per unit of time."""

    def check(self, config: Any) -> None:
        """Raises `ValueError` with the reason if such dogs cannot run under this `Config`."""
        if self.is_robot != DOG_MODELS.get(self.model, Dogs).is_robot:
            raise ValueError(f"{type(self).__name__} is not the dog model '{self.model}'")

    def unused_keys(self) -> dict[str, str]:
        of_robots = () if self.is_robot else ("dogs.max_speed", "dogs.max_turn_rate")
        unused = dict[str, str].fromkeys(of_robots, Reason("{} is 'point'", "dogs.model"))
        keys = ["dogs.rest_distance", "start.dog_gap"] if self.count < 2 else []
        if not self.count:
            keys += ["dogs", "start.dog_distance", "start.dog_bearing", "sensing.delay"]
            keys += ["reward.effort", "reward.dog_away", "scale.dog_speed"]
        return unused | dict.fromkeys(keys, Reason(f"{{}} is {self.count}", "dogs.count"))


DOG_MODELS = Registry[type[Dogs]]("dog model")
DOG_MODELS.add("point", Dogs)
Model = TypeVar("Model", bound=Dogs)


def register_dog(model: type[Model]) -> type[Model]:
    """Makes a subclass of `Robot` available as `dogs.model`, under its `model` field's default."""
    is_robot = isinstance(model, type) and issubclass(model, Dogs) and model.is_robot
    if not is_robot or inspect.isabstract(model) or model.model_fields["model"].default == "point":
        raise TypeError(
            f'{model!r:.60} must be a subclass of Robot, with `model: str = "name"` and a `motion`'
        )
    DOG_MODELS.add(model.model_fields["model"].default, model)
    return model

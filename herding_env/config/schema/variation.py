"""The `variation` section of a config: sheep that differ from each other."""

from typing import Annotated

from pydantic import Field

from herding_env.config.schema.fields import Distances, Fraction, Section
from herding_env.config.schema.flock import FlockModel
from herding_env.config.schema.reasons import NO_DOGS, Reason
from herding_env.config.schema.sections import EngineConfig

TRAITS = ("wariness", "friction", "noise")


class Variation(Section):
    """Ranges that each sheep's own parameters are drawn from at a reset. One number fixes one."""

    share: Annotated[Fraction, Field(gt=0)] = 1.0
    """The share of the flock that these ranges are for. Those are the first sheep."""
    wariness: Distances | None = None
    """A factor on the dogs' push. Unset: 1."""
    friction: Distances | None = None
    """In place of `flock.friction`."""
    noise: Distances | None = None
    """In place of `flock.noise`."""

    def ranges(self) -> dict[str, tuple[float, float]]:
        """Those that are set, by name."""
        return {name: ends for name in TRAITS if (ends := getattr(self, name))}

    def count(self, size: int) -> int:
        """How many of `size` sheep have parameters of their own. A share is at least one sheep."""
        return max(round(self.share * size), 1) if self.ranges() else 0

    def check(self, flock: FlockModel, engine: EngineConfig) -> None:
        """Raises `ValueError` for a friction that the timestep is too long for."""
        if self.friction and flock.has_inertia:
            engine.check_rate("variation.friction", self.friction[1])

    def unused_keys(self, flock: FlockModel, dogs: int) -> dict[str, str]:
        model, unused = f"{{}} is '{flock.model}', which", dict[str, str]()
        if not self.ranges():
            traits = (f"variation.{name}" for name in TRAITS)
            unused["share"] = Reason("there is no {}, {} or {}", *traits)
        if not dogs:
            unused["wariness"] = NO_DOGS
        if not flock.heeds_wariness:
            unused["wariness"] = Reason(f"{model} has no heeds_wariness", "flock.model")
        if not flock.has_inertia:
            unused["friction"] = Reason(f"{model} has no inertia", "flock.model")
        if flock.adds_own_noise:
            unused["noise"] = Reason(f"{model} adds its own noise", "flock.model")
        return {f"variation.{key}": why for key, why in unused.items()}

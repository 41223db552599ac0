"""The `variation` section of a config: sheep that differ from each other."""

from typing import Annotated

from pydantic import Field

from herding_env.config.fields import Distances, Fraction, Section
from herding_env.config.flock import FlockModel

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

    def check(self, flock: FlockModel, timestep: float) -> None:
        """Raises `ValueError` for a friction that the engine cannot give a sheep."""
        if not (self.friction and flock.has_inertia):
            return
        if min(self.friction[0], flock.friction) <= 0:
            raise ValueError("for variation.friction, it and flock.friction must stay above 0")
        if self.friction[1] * timestep > 1 + 1e-9:
            raise ValueError(
                f"engine.timestep {timestep:g} is too large for variation.friction "
                f"{self.friction[1]:g}; use at most {1 / self.friction[1]:.3g}"
            )

    def unused_keys(self, flock: FlockModel, dogs: int) -> dict[str, str]:
        model = f"flock.model is '{flock.model}'"
        reasons = {
            "share": not self.ranges()
            and "there is no variation.wariness, variation.friction or variation.noise",
            "wariness": f"{model}, which has no heeds_wariness"
            if not flock.heeds_wariness
            else not dogs and "dogs.count is 0",
            "friction": not flock.has_inertia and f"{model}, which has no inertia",
            "noise": flock.adds_own_noise and f"{model}, which adds its own noise",
        }
        return {f"variation.{key}": why for key, why in reasons.items() if why}

"""Which keys of a config a fit may change, and within what bounds."""

from collections.abc import Sequence
from typing import NamedTuple

from herding_env import Config, ConfigError, InputError
from herding_env.config.unused import reason
from herding_env.errors import suggest

# A value may move by this factor, either way.
REACH = 100.0
# The other keys of `dogs` only move the dogs, and in a fit they keep to their tracks.
_OF_DOGS = ("repulsion_strength", "repulsion_range")


class Parameter(NamedTuple):
    """A dotted key, its value at the start of a search, and the factors by which it may change."""

    key: str
    start: float
    least_factor: float
    most_factor: float

    def starting_at(self, value: float) -> "Parameter":
        """With the same bounds, and the nearest start to `value` that is within them."""
        factor = min(max(value / self.start, self.least_factor), self.most_factor)
        least, most = self.least_factor / factor, self.most_factor / factor
        return Parameter(self.key, self.start * factor, least, most)


def choose_parameters(config: Config, keys: Sequence[str] = ()) -> list[Parameter]:
    """Those of `keys`, or else each real number of the flock model that is in use and is not 0."""
    values = {f"flock.{key}": value for key, value in config.flock if isinstance(value, float)}
    values |= {f"dogs.{key}": getattr(config.dogs, key) for key in _OF_DOGS}
    unused = config.unused_keys()
    for key in keys:
        if key not in values:
            raise InputError(f"cannot fit '{key}'; {suggest(key, values)}")
        if why := reason(key, unused):
            raise InputError(f"cannot fit {key}: it has no effect, because {why}")
        if not values[key]:
            raise InputError(f"cannot fit {key} from 0; give it a first guess, as in --{key} 1")
    chosen = keys or [key for key, value in values.items() if value and not reason(key, unused)]
    if not chosen:
        raise InputError(f"the flock model '{config.flock.model}' has nothing to fit")
    return [
        Parameter(key, values[key], *(_limit(config, key, values[key], way) for way in (-1, 1)))
        for key in dict.fromkeys(chosen)
    ]


def _limit(config: Config, key: str, value: float, way: int) -> float:
    """The farthest factor, up or down, that the config accepts, by bisection."""
    accepted, refused, power = 0.0, 1.0, 1.0
    while refused - accepted > 0.01:
        try:
            config.replace({key: value * REACH ** (way * power)})
            accepted = power
        except ConfigError:
            refused = power
        power = (accepted + refused) / 2
    return float(REACH ** (way * accepted))

"""The `reward` section of a config."""

from pydantic import ConfigDict

from herding_env.config.fields import Real, Section
from herding_env.errors import suggest
from herding_env.plugins import REGISTRIES, load_entry_points


class RewardWeights(Section):
    """The weight of each reward term. A registered term's name is a key too."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Real]

    distance: Real = 0.03
    """Of −(length of the way to the target)/200."""
    progress: Real = 0.05
    """Of the speed at which that way gets shorter."""
    near: Real = 0.15
    """Of the mean of exp(−distance/8) and exp(−distance/2), while the flock is together."""
    penned: Real = 0.0
    """Of 1 while the flock is penned."""
    straggler: Real = 0.1
    """Of −(how far the farthest sheep is past 5/6 of the pen radius, at most 100)/50."""
    effort: Real = 0.04
    """Of −(the mean length of the dogs' actions)."""
    dog_away: Real = 0.1
    """Of −(how far the farthest dog is past 150 from the flock, at most 300)/200."""

    @classmethod
    def _has_key(cls, key: object) -> bool:
        if key not in cls.model_fields and key not in REGISTRIES["reward term"]:
            load_entry_points()
        return key in cls.model_fields or key in REGISTRIES["reward term"]

    @classmethod
    def _suggest(cls, key: object) -> str:
        terms = [*cls.model_fields, *REGISTRIES["reward term"]]
        return f"{suggest(key, terms)} (for a term of your own, --import its file)"

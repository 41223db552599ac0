"""The `reward` section of a config."""

from pydantic import ConfigDict

from herding_env.config.schema.fields import Real, Section
from herding_env.errors import suggest
from herding_env.plugins import REGISTRIES, load_entry_points


class RewardWeights(Section):
    """The weight of each reward term, per unit of time. A registered term's name is a key too.

    The lengths below are those at a `scale.length` of 100.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Real]

    distance: Real = 0.03
    """Penalty for each 200 of the route from the flock to the target."""
    progress: Real = 0.05
    """Reward for the speed at which that route gets shorter."""
    near: Real = 0.15
    """Reward for a tight flock near the target: the mean of exp(−distance/8), exp(−distance/2)."""
    penned: Real = 0.0
    """Reward per unit of time while the flock is penned."""
    straggler: Real = 0.1
    """Penalty for each 50 that the farthest sheep is past 5/6 of the pen radius, up to 100."""
    effort: Real = 0.04
    """Penalty for the mean length of the dogs' actions."""
    dog_away: Real = 0.1
    """Penalty for each 200 that the farthest dog is past 150 from the flock, up to 300."""

    @classmethod
    def _has_key(cls, key: object) -> bool:
        if key not in cls.model_fields and key not in REGISTRIES["reward term"]:
            load_entry_points()
        return key in cls.model_fields or key in REGISTRIES["reward term"]

    @classmethod
    def _suggest(cls, key: object) -> str:
        terms = [*cls.model_fields, *REGISTRIES["reward term"]]
        return f"{suggest(key, terms)} (for a term of your own, --import its file)"

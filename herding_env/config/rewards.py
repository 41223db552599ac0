"""The `reward` section of a config."""

from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict

from herding_env.config.schema.fields import Real, Section
from herding_env.errors import suggest
from herding_env.plugins import REGISTRIES, load_entry_points

# An env's `info` has these in every task, with a weight or without.
REPORTED_TERMS = ("distance", "progress", "near", "penned", "straggler", "effort", "dog_away")


class RewardWeights(Section):
    """The weight of each reward term, per unit of time. Lengths are at a `scale.length` of 100.

    Each registered term's name is a key. One that the task and the config leave out has no weight.
    """

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Real]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name in REGISTRIES["reward term"] and name not in self.model_extra:
                return 0.0
            return super().__getattr__(name)

    @classmethod
    def _has_key(cls, key: object) -> bool:
        if key not in REGISTRIES["reward term"]:
            load_entry_points()
        return key in REGISTRIES["reward term"]

    @classmethod
    def _suggest(cls, key: object) -> str:
        terms = REGISTRIES["reward term"]
        return f"{suggest(key, terms)} (for a term of your own, --import its file)"

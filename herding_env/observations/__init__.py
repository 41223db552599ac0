"""What a policy sees. Importing it registers the observations that serve any task."""

from herding_env.observations import entities, flock, local, overview
from herding_env.observations.decoded import DecodedObservation
from herding_env.observations.flock import MODES
from herding_env.observations.layout import Part
from herding_env.observations.observer import OBSERVATIONS, Observer, register_observation

__all__ = [
    "MODES",
    "OBSERVATIONS",
    "DecodedObservation",
    "Observer",
    "Part",
    "entities",
    "flock",
    "local",
    "overview",
    "register_observation",
]

"""What a network is given of the observation that it names, and how its outputs become actions."""

from herding_agents.policies.features.airspace import AirspaceFeatures
from herding_agents.policies.features.base import (
    Encoding,
    EntityFeatures,
    Features,
    Frame,
    SharedFeatures,
    scale_actions,
)
from herding_agents.policies.features.flock import FlockFeatures
from herding_agents.policies.features.team import TeamFeatures
from herding_env import Config

__all__ = [
    "FEATURES",
    "Encoding",
    "EntityFeatures",
    "Features",
    "Frame",
    "features_of",
    "scale_actions",
]

# From the most particular to the most general.
_KINDS = TeamFeatures, FlockFeatures, AirspaceFeatures, EntityFeatures, SharedFeatures, Features
FEATURES: dict[str, type[Features]] = {kind.model_fields["kind"].default: kind for kind in _KINDS}


def features_of(
    config: Config,
    name: str | None = None,
    frame: Frame = "dog",
    size: int | None = None,
    chooses: bool = False,
) -> Features:
    """What an actor or a critic is given of an observation: the first `FEATURES` that read it.

    Args:
        config: The env's.
        name: The observation. By default the env's.
        frame: The axes that are wanted. The result's `frame` says which it has.
        size: That of the observation, if a wrapper has changed it. It is then taken as it comes.
        chooses: The learner takes features that choose among the network's outputs.
    """
    if name not in (None, config.task.observation):
        config = config.replace({"task.observation": name})
    if size is not None:
        return Features.of(config, size)
    kinds = (kind for kind in FEATURES.values() if chooses or not kind.chooses)
    return next(kind for kind in kinds if kind.can_read(config, frame)).of(config, frame=frame)

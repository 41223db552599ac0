"""Has moved to `features.dog_frame`. This goes once its importers have followed."""

from herding_agents.policies.features.dog_frame import DogFrame as DogFrame
from herding_agents.policies.features.dog_frame import VectorDogFrame as VectorDogFrame

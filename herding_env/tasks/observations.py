"""Moved."""

from herding_env.observations import MODES as MODES
from herding_env.observations import OBSERVATIONS as OBSERVATIONS
from herding_env.observations import DecodedObservation as DecodedObservation
from herding_env.observations import Observer as Observer

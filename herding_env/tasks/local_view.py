"""Moved."""

from herding_env.observations.local import DOGS as DOGS
from herding_env.observations.local import SHEEP as SHEEP
from herding_env.observations.local import STRAYS as STRAYS

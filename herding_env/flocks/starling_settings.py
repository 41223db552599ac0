"""The keys of the flock model `starlings`. Most values are Hemelrijk and Hildenbrandt's (2011)."""

from typing import Annotated

from pydantic import Field

from herding_env.config.fields import NonNegative, Positive
from herding_env.config.flock import FlockModel


class StarlingSettings(FlockModel):
    """In metres, seconds, kilograms and newtons."""

    friction: NonNegative = 0.0
    """Drag per unit of speed, beyond that of flight."""
    noise: NonNegative = 0.01
    """A steering force in a random direction."""
    mass: Positive = 0.08
    """A bird's mass."""
    cruise_speed: Positive = 10.0
    """The speed at which lift equals weight."""
    lift_to_drag: Positive = 3.3
    """The ratio of lift to drag."""
    roll_in: NonNegative = 10.0
    """How fast a bird banks into a turn, in radians a second for each newton to the side."""
    roll_out: NonNegative = 1.0
    """The rate at which it rolls back to level."""
    reaction_time: Annotated[Positive, Field(le=1)] = 0.05
    """How long a bird holds its steering: a whole number of timesteps."""
    neighbours: Positive = 6.5
    """How many others a bird tries to keep within its range."""
    field_of_view: Annotated[Positive, Field(le=360)] = 270.0
    """The full angle in degrees, round its heading, within which it sees."""
    separation: NonNegative = 1.0
    """The force away from neighbours."""
    hard_radius: NonNegative = 0.2
    """A neighbour this near repels with the whole of `separation`, and does not attract."""
    separation_width: Positive = 1.77
    """The distance beyond that over which separation fades."""
    cohesion: NonNegative = 1.0
    """The force towards neighbours, for a bird at the flock's edge."""
    alignment: NonNegative = 0.5
    """The force towards the neighbours' heading."""
    roost_radius: Positive = 150.0
    """Beyond this level distance from the origin, a bird turns back."""
    roost_turn: NonNegative = 0.01
    """The force of that turn, for each metre beyond."""
    height_pull: NonNegative = 0.015
    """The force back to z = 0, for each metre. It flattens the flock. Published: 0.2."""
    falcon_speed: NonNegative = 20.0
    """A dog's speed when it takes no action."""

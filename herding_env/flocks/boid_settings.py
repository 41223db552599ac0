"""The keys of the model `boids`."""

from typing import Annotated

from pydantic import Field

from herding_env.config.schema.fields import Count, Fraction, NonNegative, Positive, Real
from herding_env.config.schema.flock import FlockModel, World
from herding_env.config.schema.reasons import NO_DOGS, Reason

# The key that turns each option on, and the keys that matter only then.
_OPTIONS = {
    "topological": ("neighbours",),
    "cohesion": ("lengthwise_cohesion",),
    "roost_radius": ("roost_x", "roost_y", "roost_turn"),
    "scent_release": ("scent_spread", "scent_fade", "fear_gain", "flight"),
    "bolt_rate": ("bolt_time", "bolt_speed"),
    "informed_share": ("informed_direction", "informed_weight"),
}


class BoidSettings(FlockModel):
    """`Boids` without its kernel, whose rules read these."""

    model: str = "boids"
    """The flock model, which decides what other keys this section has."""
    cruise_speed: NonNegative = 0.0
    """The speed that a boid relaxes to, at the rate `friction`."""

    sight: Positive = 40.0
    """Boids this near are neighbours. Scent, the front edge and groups also go by it."""
    topological: bool = False
    """Heed a fixed number of the nearest boids, at any distance, in place of all in sight."""
    neighbours: Annotated[Count, Field(le=50)] = 7
    """That number."""
    field_of_view: Annotated[Positive, Field(le=360)] = 360.0
    """In degrees. What is left of 360 is a blind sector behind."""

    separation_distance: Positive = 15.0
    """Neighbours nearer than this are avoided."""
    separation: NonNegative = 1.5
    """The push from a neighbour at no distance. It falls linearly to 0."""
    alignment: NonNegative = 0.3
    """The rate at which a boid takes on its neighbours' mean velocity."""
    cohesion: NonNegative = 0.03
    """The pull per unit of distance to its neighbours' mean position."""
    lengthwise_cohesion: Fraction = 1.0
    """The share of that pull which counts fore and aft. Sideways, all of it does."""
    max_steering: Positive = 3.0
    """The most that separation, then alignment, then cohesion may add up to."""

    roost_radius: NonNegative = 0.0
    """Beyond this distance from the roost, boids turn back. 0 is no roost."""
    roost_x: Real = 0.0
    """The x of the roost's centre."""
    roost_y: Real = 0.0
    """The y of the roost's centre."""
    roost_turn: NonNegative = 0.5
    """The sideways force on a boid that heads straight away from the roost."""

    lure: NonNegative = 0.0
    """A steady pull on every boid towards the origin, as of food."""

    scent_release: NonNegative = 0.0
    """The scent that a boid beside a dog gives off per unit of time. 0 is no fear."""
    scent_spread: NonNegative = 1.0
    """The rate at which the scent at a boid mixes with that at the others within `sight`."""
    scent_fade: NonNegative = 0.05
    """The rate at which scent fades."""
    fear_gain: NonNegative = 1.0
    """Fear, from 0 to 1, multiplies all steering by 1 + fear_gain·fear."""
    flight: NonNegative = 1.0
    """The force, at full fear, towards weaker scent."""

    bolt_rate: NonNegative = 0.0
    """How often a wholly off-centre boid at the front edge bolts, per unit of time."""
    bolt_time: Positive = 10.0
    """How long it bolts, heeding separation alone."""
    bolt_speed: Positive = 3.0
    """Its cruise speed meanwhile."""

    informed_share: Fraction = 0.0
    """The share of the boids that have a preferred direction."""
    informed_direction: Real = 0.0
    """That direction, in degrees anticlockwise from the x axis."""
    informed_weight: NonNegative = 0.5
    """The force with which they follow it."""

    def memory_size(self) -> int:
        # Each boid's scent, then each one's bolt: its last timestep, and the direction.
        return 4 * self.size

    def relative_radius(self) -> float:
        return super().relative_radius() * self.separation_distance / 15

    def group_gap(self) -> float:
        return self.sight

    def unused_keys(self, config: World) -> dict[str, str]:
        unused: dict[str, str] = {
            f"flock.{key}": Reason(
                "{} is false" if switch == "topological" else "{} is 0", f"flock.{switch}"
            )
            for switch, keys in _OPTIONS.items()
            if not getattr(self, switch) and switch not in config.randomise.flock
            for key in keys
        }
        if not config.dogs.count:
            fear = "scent_release", *_OPTIONS["scent_release"]
            unused |= {f"flock.{key}": NO_DOGS for key in fear}
        return unused

    def check(self, config: World) -> None:
        if (self.cruise_speed or self.bolt_rate) and not self.friction:
            raise ValueError(
                "flock.cruise_speed and flock.bolt_rate need flock.friction above 0: "
                "it is the rate at which a boid reaches its speed"
            )
        rate = self.alignment * (1 + self.fear_gain if self.scent_release else 1)
        config.engine.check_rate("flock.alignment", self.alignment, rate)

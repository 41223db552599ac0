"""What the copy of the model knows of one flock, and which envs it covers."""

from typing import NamedTuple, Self

from herding_agents.policies.base import PolicyError
from herding_env import Config
from herding_env.envs.batch import Batch
from herding_env.flocks import Cohesion
from herding_env.kernels.herd import CORE_RADIUS

# In this time a dog at full speed covers a quarter of its range.
_COARSEST_TIMESTEP = 0.5
_QUICKEST_RESPONSE = 1.0


class Physics(NamedTuple):
    """The parameters of one flock and its dogs, in a form that compiled code can read."""

    size: int
    friction: float
    rest_distance: float
    cutoff: float
    pair_weight: float
    repulsion_strength: float
    repulsion_range: float
    dog_friction: float
    dog_rest_distance: float
    max_acceleration: float
    timestep: float
    chunk_steps: int
    coast: float
    """The time for which a dog glides on at its present velocity, as its steering reckons."""
    reach: float
    """How far a dog gets in one response time. A waypoint so far off takes most of its force."""
    stride: int = 1
    """The sheep take this many timesteps as one."""
    core_radius: float = CORE_RADIUS
    """Within this distance the push between two sheep falls linearly to zero."""

    @classmethod
    def of(cls, batch: Batch, env: int) -> Self:
        """The values of this episode, which `randomise` may have drawn."""
        config, record = batch.config, batch.engine.records[env]
        assert isinstance(config.flock, Cohesion)
        sheep, dogs = record["flock"], record["dogs"]
        response = max(config.engine.control_period, _QUICKEST_RESPONSE)
        coast = 1 / max(float(dogs["friction"]), 1 / response)
        return cls(
            size=config.flock.size,
            friction=float(sheep["friction"]),
            rest_distance=float(sheep["rest_distance"]),
            cutoff=float(sheep["cutoff"]),
            pair_weight=config.flock.pair_weight,
            repulsion_strength=float(dogs["repulsion_strength"]),
            repulsion_range=float(dogs["repulsion_range"]),
            dog_friction=float(dogs["friction"]),
            dog_rest_distance=float(dogs["rest_distance"]),
            max_acceleration=float(dogs["max_acceleration"]),
            timestep=config.engine.timestep,
            chunk_steps=config.engine.chunk_steps,
            coast=coast,
            reach=float(dogs["max_acceleration"]) * coast * response,
        )

    @property
    def period(self) -> float:
        return self.timestep * self.chunk_steps

    @property
    def dog_step(self) -> float:
        """How far a dog runs in a control period, once up to speed."""
        return self.max_acceleration * self.coast * self.period


def check_task(config: Config) -> None:
    """Refuses what no planner covers, by name."""
    if config.dimensions != 2:
        raise PolicyError(f"the planner does not cover {config.dimensions} dimensions, only 2")
    if "pen_radius" not in type(config.task).model_fields:
        raise PolicyError(
            f"the planner does not cover the task '{config.task.kind}', only one that holds the "
            "flock within a task.pen_radius"
        )
    if config.dogs.is_robot:
        raise PolicyError(f"the planner does not cover dogs.model {config.dogs.model}, only point")
    if config.has_levels:
        raise PolicyError("the planner does not cover easiest, only episodes of one config")
    if config.sensing.delay:
        raise PolicyError("the planner does not cover sensing.delay, only actions that act at once")


def check_covered(config: Config) -> None:
    """Refuses an env that the copy of the model does not describe, and names what it lacks."""
    check_task(config)
    if not (isinstance(config.flock, Cohesion) and config.flock.forces is Cohesion.forces):
        raise PolicyError(
            f"the planner does not cover the flock model '{config.flock.model}', only 'cohesion'"
        )
    if used := [f"terrain.{key}" for key in config.terrain.model_dump(exclude_defaults=True)]:
        raise PolicyError(f"the planner does not cover {', '.join(used)}, only the open plane")
    if config.variation.ranges():
        raise PolicyError("the planner does not cover variation, only sheep that are all alike")
    if not config.dogs.count:
        raise PolicyError("the planner needs a dog, and dogs.count is 0")


def coarse_stride(config: Config) -> int:
    """How many of the env's timesteps the sheep can take as one while a plan is being sought."""
    engine = config.engine
    longest = _COARSEST_TIMESTEP / max(config.flock.friction, 1)
    for stride in range(min(int(longest / engine.timestep + 1e-9), engine.chunk_steps), 1, -1):
        # A search can bear twice the timestep that the flock's stiffness allows the env.
        coarser = engine.model_copy(update={"timestep": stride * engine.timestep / 2})
        try:
            config.flock.check(config.model_copy(update={"engine": coarser}))
        except ValueError:
            continue
        if engine.chunk_steps % stride == 0:
            return stride
    return 1

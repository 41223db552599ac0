"""The herding world. Importing it registers `Herding-v0`, and loads neither torch nor LAMMPS."""

import gymnasium

from herding_env.config import Config
from herding_env.config.scenarios import load_config, resolve_config, scenario_names
from herding_env.config.schema.dogs import register_dog
from herding_env.config.schema.flock import FlockModel, register_model
from herding_env.drawing.notebook import replay_frame
from herding_env.envs.single import HerdingEnv
from herding_env.envs.team import HerdingTeamEnv
from herding_env.envs.vector import HerdingVectorEnv
from herding_env.errors import (
    ConfigError,
    DivergenceError,
    FormatError,
    HerdingError,
    InputError,
    NotReadyError,
    PluginError,
    SimulationError,
)
from herding_env.flocks.robots import Robot, Unicycle
from herding_env.mdp import reward_terms, wall_terms  # noqa: F401
from herding_env.mdp.airborne import Airborne
from herding_env.mdp.moving_target import MovingTarget
from herding_env.mdp.rewards import Transition, register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.task import Task, register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.observations import Part, register_observation
from herding_env.plugins import import_plugins
from herding_env.recording.trajectory import Trajectory
from herding_env.scenery import Disc, Line, Marks, Ties
from herding_env.sensing.rays import beam_lengths
from herding_env.starts.start import Start
from herding_env.state import State
from herding_env.tasks import Defend, Deliver, Drive, Fly, Gather, Protect, Shed, Trial
from herding_env.terrain.layouts import register_layout

__all__ = [
    "Airborne",
    "Config",
    "ConfigError",
    "Defend",
    "Deliver",
    "Disc",
    "DivergenceError",
    "Drive",
    "EpisodeCurves",
    "FlockModel",
    "Fly",
    "FormatError",
    "Gather",
    "HerdingEnv",
    "HerdingError",
    "HerdingTeamEnv",
    "HerdingVectorEnv",
    "InputError",
    "Line",
    "Marks",
    "MovingTarget",
    "NotReadyError",
    "Part",
    "PluginError",
    "Protect",
    "Robot",
    "Shed",
    "SimulationError",
    "Start",
    "State",
    "Step",
    "Task",
    "Ties",
    "Trajectory",
    "Transition",
    "Trial",
    "Unicycle",
    "beam_lengths",
    "import_plugins",
    "load_config",
    "register_dog",
    "register_layout",
    "register_metric",
    "register_model",
    "register_observation",
    "register_reward",
    "register_task",
    "resolve_config",
    "scenario_names",
]

Trajectory._repr_html_ = replay_frame

# The env checks its own input and call order, so Gymnasium's two wrappers would only cost time.
gymnasium.register(
    "Herding-v0",
    entry_point="herding_env.envs.single:HerdingEnv",
    vector_entry_point="herding_env.envs.vector:HerdingVectorEnv",
    order_enforce=False,
    disable_env_checker=True,
)

"""The herding world. Importing it registers `Herding-v0`, and loads neither torch nor LAMMPS."""

import gymnasium

from herding_env.config import Config
from herding_env.config.flock import FlockModel, register_model
from herding_env.config.scenarios import load_config, resolve_config, scenario_names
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
from herding_env.plugins import import_plugins
from herding_env.recording.trajectory import Trajectory
from herding_env.state import State
from herding_env.tasks import local_view  # noqa: F401
from herding_env.tasks.deliver import Deliver
from herding_env.tasks.drive import Drive
from herding_env.tasks.fly import Fly
from herding_env.tasks.gather import Gather
from herding_env.tasks.layout import Part
from herding_env.tasks.observations import register_observation
from herding_env.tasks.protect import Protect
from herding_env.tasks.rewards import register_reward
from herding_env.tasks.starts import Start
from herding_env.tasks.step import Step
from herding_env.tasks.task import Task, register_task

__all__ = [
    "Config",
    "ConfigError",
    "Deliver",
    "DivergenceError",
    "Drive",
    "FlockModel",
    "Fly",
    "FormatError",
    "Gather",
    "HerdingEnv",
    "HerdingError",
    "HerdingTeamEnv",
    "HerdingVectorEnv",
    "InputError",
    "NotReadyError",
    "Part",
    "PluginError",
    "Protect",
    "SimulationError",
    "Start",
    "State",
    "Step",
    "Task",
    "Trajectory",
    "import_plugins",
    "load_config",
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

"""Typed, frozen settings: field types, the sections, scenarios, and YAML."""

from herding_env.config.config import CONFIG_VERSION, MAX_EPISODE_STEPS, Config
from herding_env.config.sections import MAX_CHUNK_STEPS, EngineConfig, Randomise, StartConfig
from herding_env.config.task import MAX_WAYPOINTS, TaskConfig

__all__ = [
    "CONFIG_VERSION",
    "MAX_CHUNK_STEPS",
    "MAX_EPISODE_STEPS",
    "MAX_WAYPOINTS",
    "Config",
    "EngineConfig",
    "Randomise",
    "StartConfig",
    "TaskConfig",
]

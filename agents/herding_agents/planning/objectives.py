"""What a plan is scored by, measured on an episode in LAMMPS. Less is better."""

import math

import numpy as np

from herding_agents.evaluation.metrics import score_trajectory
from herding_agents.planning.settings import PlanSettings
from herding_env import Config, Trajectory
from herding_env.flocks import DriverEvader
from herding_env.metrics import METRICS


def circling_time(trajectory: Trajectory) -> float:
    """∫|κ|dt until the evader arrives, or infinity if it never does."""
    config = trajectory.config
    arrived = trajectory.measures["distance"] <= config.task.target_radius
    kappas = trajectory.actions[: arrived.argmax(), 0, 0]
    return float(np.abs(kappas).sum() * config.engine.control_period) if arrived.any() else math.inf


def weighted_sum(trajectory: Trajectory, settings: PlanSettings) -> float:
    config, steps = trajectory.config, settings.duration_steps(trajectory.config)
    return float(
        settings.distance_weight * trajectory.measures["distance"][steps]
        + settings.dispersion_weight * trajectory.measures["dispersion"][steps]
        + settings.price_of_action(config) * np.square(trajectory.actions[:steps]).sum()
    )


def objective_name(config: Config, settings: PlanSettings) -> str:
    if isinstance(config.flock, DriverEvader):
        return "Circling time"
    return "Weighted sum" if settings.objective == "weighted" else METRICS["delivery_time"].label


def objective_value(trajectory: Trajectory, settings: PlanSettings) -> float:
    if isinstance(trajectory.config.flock, DriverEvader):
        return circling_time(trajectory)
    if settings.objective == "weighted":
        return weighted_sum(trajectory, settings)
    return score_trajectory(trajectory, ["delivery_time"])["delivery_time"]

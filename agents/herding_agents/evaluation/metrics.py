"""The score of an episode. Failures are scored too: a time that never came is the horizon."""

import numpy as np

from herding_agents.evaluation.rollout import Rollout
from herding_env import Config, Trajectory
from herding_env.arrays import Flags, Floats

METRICS = {
    "success": "Success",
    "delivery_time": "Delivery time",
    "arrival_time": "Arrival time",
    "hold_error": "Hold error",
    "dispersion": "Dispersion",
    "farthest_sheep": "Farthest sheep",
    "effort": "Effort",
}
HEADLINE_METRICS = ("success", "delivery_time", "hold_error", "effort")


def score(rollout: Rollout) -> dict[str, Floats]:
    """Each of `METRICS`, for each episode."""
    curves = rollout.distance, rollout.dispersion, rollout.farthest, rollout.penned, rollout.effort
    return _score(rollout.config, *curves)


def score_trajectory(trajectory: Trajectory) -> dict[str, float]:
    config, measures = trajectory.config, trajectory.measures
    power = np.square(trajectory.actions * config.dogs.max_acceleration).sum(axis=(1, 2))
    curves = [measures[name] for name in ("distance", "dispersion", "farthest", "penned")]
    scores = _score(config, *curves, power * config.engine.control_period)  # type: ignore[call-arg]
    return {name: float(value) for name, value in scores.items()}


def _score(
    config: Config,
    distance: Floats,
    dispersion: Floats,
    farthest: Floats,
    penned: Flags,
    effort: Floats,
) -> dict[str, Floats]:
    steps, hold = effort.shape[-1], config.hold_steps
    penned_at_end = np.logical_and.accumulate(penned[..., ::-1], axis=-1).sum(axis=-1)
    arrived = distance <= config.task.target_radius
    arrival = np.where(arrived.any(axis=-1), arrived.argmax(axis=-1), steps)
    period = config.engine.control_period
    return {
        "success": np.asarray(penned_at_end > hold, float),
        "delivery_time": np.minimum(steps + 1 - penned_at_end, steps) * period,
        "arrival_time": arrival * period,
        "hold_error": distance[..., -hold:].mean(axis=-1),
        "dispersion": dispersion[..., -hold:].mean(axis=-1),
        "farthest_sheep": farthest[..., -hold:].max(axis=-1),
        "effort": effort.sum(axis=-1),
    }

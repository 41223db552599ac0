"""The task `protect`: keep a flock out of a cylinder."""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from herding_env.arrays import Flags, Floats
from herding_env.config import Config
from herding_env.config.schema.fields import NonNegative, Positive
from herding_env.mdp.airborne import Airborne
from herding_env.mdp.rewards import register_reward
from herding_env.mdp.step import Step
from herding_env.mdp.task import register_task
from herding_env.metrics import EpisodeCurves, register_metric
from herding_env.observations import Part, register_observation
from herding_env.scenery import Disc, Scenery


def _gaps(step: Step) -> Floats:
    """(envs, birds): how far each is outside the cylinder. Inside it, that is negative."""
    level = step.state.sheep_positions[..., :2] - step.state.target[:, None, :2]
    distances: Floats = np.sqrt(np.einsum("ebx,ebx->eb", level, level))
    return distances - step.config.task.target_radius


def _share_inside(step: Step) -> Floats:
    return np.asarray((_gaps(step) < 0).mean(axis=1))


def _inward(gaps: Floats, any_seen: Flags) -> Floats:
    """Directions, of length 1 for a dog that sees any bird, and otherwise 0."""
    lengths = np.linalg.norm(gaps, axis=-1, keepdims=True)
    directions = np.where(lengths > 0, gaps / lengths.clip(1e-300), np.eye(gaps.shape[-1])[0])
    return np.asarray(directions * any_seen)


@register_reward
def intruders(step: Step) -> ArrayLike:
    """Penalty for the share of the flock within `task.target_radius`, as seen from above."""
    return -_share_inside(step)


@register_reward
def pursuit(step: Step) -> ArrayLike:
    """Penalty for each `scale.length` from the dogs to the flock's centre, height included."""
    gaps = step.state.dog_positions - step.state.sheep_positions.mean(axis=1, keepdims=True)
    lengths: Floats = np.linalg.norm(gaps, axis=2) / step.config.scale.length
    return -lengths.sum(axis=1) / max(step.config.dogs.count, 1)  # type: ignore[no-any-return]


def airspace_parts(config: Config) -> list[Part]:
    """The parts of one dog's view. The intruder is the bird nearest the target, seen from above."""
    scale, vector = config.scale, (config.dimensions,)
    return [
        Part("position", vector, 2 * scale.length, "From the target to the dog."),
        Part("velocity", vector, scale.dog_speed, "The dog's velocity."),
        Part("centre", vector, scale.length, "From the dog to the flock's centre."),
        Part("intruder", vector, scale.length, "From the dog to the intruder."),
        Part("intruder_velocity", vector, scale.sheep_speed, "The intruder's velocity."),
        Part(
            "inward", vector, 1, "From the intruder to the target, or 0 if none is seen.", (-1, 1)
        ),
        Part("gap", (), scale.length, "How far the intruder is outside `task.target_radius`."),
    ]


@register_observation(parts=airspace_parts, per_dog=True)
def airspace(step: Step) -> Floats:
    """Each dog's view of itself, of the flock and of the bird that is nearest to the target."""
    state, gaps = step.state, _gaps(step)
    dogs, target = state.dog_positions, state.target[:, None]
    seen, centre = step.seen[:, None], state.sheep_positions.mean(axis=1, keepdims=True)
    if step.config.sensing.hides_sheep and step.config.dogs.count > 1:
        seen = step.seen_by[..., : gaps.shape[1]]
        counts = seen.sum(axis=2, keepdims=True)
        totals = (seen[..., None] * state.sheep_positions[:, None]).sum(axis=2)
        centre = np.where(counts, totals / counts.clip(1), target)
    nearest = np.arange(len(gaps))[:, None], np.where(seen, gaps[:, None], np.inf).argmin(2)
    any_seen = seen.any(axis=2, keepdims=True)  # If not, the intruder is at rest on the target.
    intruder = np.where(any_seen, state.sheep_positions[nearest], target)
    values = [
        dogs - target,
        state.dog_velocities,
        centre - dogs,
        intruder - dogs,
        np.where(any_seen, state.sheep_velocities[nearest], 0),
        _inward(target - intruder, np.asarray(any_seen)),
        np.where(any_seen, gaps[nearest][..., None], -step.config.task.target_radius),
    ]
    parts = zip(values, airspace_parts(step.config), strict=True)
    return np.concatenate(
        [np.ones_like(dogs[..., :1]) * value / part.scale for value, part in parts], 2
    )


@register_metric(label="Bird-time inside", over_time=None, statistic="share", better="lower")
def time_inside(curves: EpisodeCurves) -> Floats:
    """The share of all the birds' time that is spent in the protected cylinder."""
    return curves.over_time("share_inside", "mean")


@register_task
class Protect(Airborne):
    """Keep the birds out of an upright cylinder round the target, such as an airfield's airspace.

    The cylinder has no top and no bottom. The score, `time_inside`, is the share of bird-time that
    is spent in it: the mean of the measure `share_inside`.
    """

    rewards: ClassVar[Mapping[str, float]] = {"intruders": 1}
    metrics = ("time_inside", "effort")
    labels: ClassVar[Mapping[str, str]] = {"share_inside": "Share inside"}
    better: ClassVar[Mapping[str, str]] = {"share_inside": "lower"}
    baseline = "guard"
    curves = ("height", "polarisation")
    goal_word = "clear"
    target_word = "protected zone"
    keeps_out = True

    kind: str = "protect"
    """The task, which may add keys of its own to this section."""
    observation: str = "airspace"
    """What a policy sees: airspace, local, centre, summary, full, or a registered name."""
    hold_time: NonNegative = 90.0
    """Success is a cylinder that no bird has been in for this long."""
    target_radius: Positive = 80.0
    """The radius of the cylinder."""

    def aim(self, config: Config) -> str:
        return f"Keep every bird out of the protected zone {self.when(config)}."

    def measure(self, step: Step) -> Mapping[str, ArrayLike]:
        return {"share_inside": _share_inside(step)}

    def at_goal(self, step: Step) -> ArrayLike:
        return step.measures["share_inside"] == 0  # type: ignore[no-any-return]

    def scenery(self, step: Step) -> Iterable[Scenery]:
        yield Disc(step.state.target, self.target_radius, self.target_word, "keep_out")

    def unused_keys(self) -> dict[str, str]:
        why = f"task.kind is '{self.kind}', which judges each bird by task.target_radius"
        return super().unused_keys() | {"task.pen_radius": why}

"""What each dog perceives, packed for the replay page. `templates/senses.js` draws it."""

import dataclasses
import math
from typing import Any

from herding_env.arrays import Integers
from herding_env.drawing.packing import pack
from herding_env.mdp.step import Step
from herding_env.sensing.rays import beam_lengths, beam_range
from herding_env.sensing.sight import seen_by_each

# The edge of what a dog sees among walls is found along this many rays.
_OUTLINE_RAYS = 240
_MAX_DOGS = 8
_STEPS_ACROSS = 500


def senses_data(
    episode: Step, frames: Integers, sheep: Integers, width: float
) -> dict[str, Any] | None:
    """For these `frames` and `sheep`, in a view this wide. None if the dogs see all, unaided."""
    config, sensing = episode.config, episode.config.sensing
    shows_beams = sensing.rays and config.terrain.has_walls  # In the open they tell nothing.
    if not (config.dogs.count and (sensing.hides_sheep or shows_beams)):
        return None
    step, reach, rounding = episode[frames], sensing.sight or 2 * width, width / _STEPS_ACROSS
    all_round = {"rays": _OUTLINE_RAYS * sensing.occlusion, "ray_range": reach}
    probe = config.model_copy(update={"sensing": sensing.model_copy(update=all_round)})
    outlines = beam_lengths(dataclasses.replace(step, config=probe))
    seen, beams = seen_by_each(step)[..., sheep], beam_lengths(step)
    return {
        "hidesSheep": sensing.hides_sheep,
        "reach": reach,
        "fieldOfView": math.radians(sensing.field_of_view),
        "beamRange": beam_range(config) - rounding if sensing.rays else 0,
        "raysTurn": config.dogs.is_robot,
        "seen": pack(seen.any(axis=1), 1),
        "dogs": [
            {
                "seen": pack(seen[:, dog], 1),
                "outline": pack(outlines[:, dog], rounding),
                "beams": pack(beams[:, dog], rounding),
            }
            for dog in range(min(config.dogs.count, _MAX_DOGS))
        ],
    }

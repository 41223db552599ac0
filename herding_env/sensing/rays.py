"""Rays from a dog to the walls: its range beams, and the lines of sight that walls cut."""

import math

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.kernels.jit import borrowing_kernel, compiled, kernel
from herding_env.kernels.simd import WIDTH, Lanes, load, padded, sqrt, store, where_less
from herding_env.kernels.vectors import cross, direction, dot, length
from herding_env.mdp.step import Step
from herding_env.terrain.geometry import ends, offset_to_segment

# To a ray, walls are this much thinner, so that an animal that touches one is outside it.
_SKIN = 1e-8


@kernel
def _stop_at_disc(x: Lanes, y: Lanes, lengths: Lanes, centre: complex, radius: float) -> Lanes:
    ahead, aside = x * centre.real + y * centre.imag, x * centre.imag - y * centre.real
    hit = ahead - sqrt(radius * radius - aside * aside)  # NaN for a miss, and so never less.
    return where_less(0.0, ahead, where_less(hit, lengths, hit, lengths), lengths)


@kernel
def _stop_at_side(x: Lanes, y: Lanes, lengths: Lanes, first: complex, last: complex) -> Lanes:
    """The side runs anticlockwise round the origin, from `first` to `last`."""
    past_first, before_last = y * first.real - x * first.imag, x * last.imag - y * last.real
    hit = cross(first, last) / (past_first + before_last)
    stopped = where_less(hit, lengths, hit, lengths)
    return where_less(past_first, 0.0, lengths, where_less(before_last, 0.0, lengths, stopped))


@borrowing_kernel
def cast(origin: complex, walls: Floats, reach: float, x: Floats, y: Floats, out: Floats) -> None:
    """Cuts the lengths `out` of rays along the unit vectors (`x`, `y`) back to the first wall.

    None is longer than `reach`, and the arrays are `padded`. A wall is a disc at each end and two
    straight sides, of which a ray can only meet the nearer.
    """
    for wall in range(len(walls)):
        start, end = ends(walls, wall)
        start, end, radius = start - origin, end - origin, walls[wall, 4] - _SKIN
        nearest = offset_to_segment(0j, start, end)
        if radius <= 0 or dot(nearest, nearest) > (reach + radius) ** 2:
            continue
        if cross(start, end) < 0:
            start, end = end, start
        inward = (end - start) * 1j * (radius / max(length(end - start), 1e-300))
        has_side = cross(start + inward, end + inward) > 0 and start != end
        for block in range(0, len(out), WIDTH):
            dx, dy = load(x, block), load(y, block)
            lengths = _stop_at_disc(dx, dy, load(out, block), start, radius)
            if start != end:
                lengths = _stop_at_disc(dx, dy, lengths, end, radius)
            if has_side:
                lengths = _stop_at_side(dx, dy, lengths, start + inward, end + inward)
            store(out, block, where_less(lengths, 0.0, 0.0, lengths))


@compiled
def _measure_beams(
    positions: Floats, headings: Floats, walls: Floats, is_robot: bool, reach: float, out: Floats
) -> None:
    dogs, count = out.shape[1:]
    spokes = np.empty(padded(count), np.complex128)
    x, y, lengths = np.empty(len(spokes)), np.empty(len(spokes)), np.empty(len(spokes))
    for beam in range(len(spokes)):
        spokes[beam] = direction(2 * math.pi * beam / count)
    for env in range(len(out)):
        for dog in range(dogs):
            ahead = direction(headings[env, dog]) if is_robot else 1 + 0j
            for beam in range(len(spokes)):
                spoke = spokes[beam] * ahead
                x[beam], y[beam], lengths[beam] = spoke.real, spoke.imag, reach
            place = positions[env, positions.shape[1] - dogs + dog]
            cast(complex(place[0], place[1]), walls[env], reach, x, y, lengths)
            for beam in range(count):
                out[env, dog, beam] = lengths[beam]


def beam_range(config: Config) -> float:
    """What a beam reads if it meets no wall."""
    return config.sensing.ray_range or 2 * config.scale.length


def beam_lengths(step: Step) -> Floats:
    """(envs, dogs, rays): how far each beam of `sensing.rays` goes before it meets a wall."""
    config, packed = step.config, step.packed
    lengths = np.empty((*packed.dog_headings.shape, config.sensing.rays))
    if lengths.size:
        rules = config.dogs.is_robot, beam_range(config)
        _measure_beams(packed.positions, packed.dog_headings, packed.walls, *rules, lengths)
    return lengths


def beam_angles(step: Step) -> Floats:
    """(envs, dogs, rays): each beam's direction in the world, in radians anticlockwise from +x."""
    first = step.state.dog_headings * step.config.dogs.is_robot
    return first[..., None] + np.linspace(0, 2 * np.pi, step.config.sensing.rays, endpoint=False)

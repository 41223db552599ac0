"""The default start of an episode: sheep in discs, and the dogs on an arc round the first."""

import math
from collections.abc import Mapping

import numpy as np

from herding_env.arrays import Floats
from herding_env.config import Config
from herding_env.config.task import TASKS
from herding_env.errors import ConfigError
from herding_env.kernels.jit import compiled
from herding_env.starts.groups import CANDIDATES, first_clear, group_centres
from herding_env.starts.start import Start, polar

_ATTEMPTS = 200
_RADIUS = 45.0
# The share of a disc that circles of diameter `spacing` cover. Random placement jams at about 0.55.
_RANDOM_COVER = 0.35


def draw_disc_start(
    config: Config, random: np.random.Generator, given: Mapping[str, Floats]
) -> Start:
    """As the `start` section says. What the reset options leave open is drawn round them."""
    start, size, torus = config.start, config.flock.size, config.terrain.torus
    if config.dimensions != 2:
        flying = [kind for kind, task in TASKS.items() if task.dimensions == config.dimensions]
        raise ConfigError(
            f"the task '{config.task.kind}' starts in a plane, and the flock model "
            f"'{config.flock.model}' has {config.dimensions} dimensions; "
            f"try task.kind {' or '.join(flying)}"
        )
    target = np.array(given.get("target", start.target))
    sheep = given.get("sheep", start.sheep)
    if sheep is not None:
        centre = np.mean(sheep, axis=0)
    elif torus and start.radius is None:
        centre, sheep = np.zeros(2), (random.random((size, 2)) - 0.5) * torus
    else:
        check_disc(config)
        radius = _radius(config)
        centre = _centre(config, random, given, target, radius)
        if start.groups == 1:
            sheep = centre + _disc(size, radius, start.spacing, random)
        else:
            centres = group_centres(config, random, centre, target, radius, given.get("walls"))
            sizes = map(len, np.array_split(np.arange(size), start.groups))
            discs = [_disc(count, radius, start.spacing, random) for count in sizes]
            sheep = np.concatenate([at + disc for at, disc in zip(centres, discs, strict=True)])
    dogs = given.get("dogs", start.dogs)
    if dogs is None:
        dogs = centre + _arc(config, random, centre - target)
    velocities = polar(start.speed, random.uniform(0, 2 * math.pi, size)) if start.speed else 0.0
    return Start(sheep, np.reshape(dogs, (-1, 2)), target, velocities)


def check_disc(config: Config) -> None:
    """Refuses a disc that is too small for its sheep, and groups that would overlap."""
    start, size, smallest = config.start, _group_size(config), _smallest_radius(config)
    if size > 1 and start.sheep is None and (start.radius or math.inf) < smallest:
        raise ConfigError(
            f"{size} sheep do not fit {start.spacing:g} apart in a disc of radius "
            f"{start.radius:g}; raise start.radius to {math.ceil(smallest)}, "
            "or lower start.spacing"
        )
    if start.groups > 1 and start.sheep is None and start.group_distance:
        least = 2 * _radius(config) + start.spacing
        if start.group_distance[0] < least:
            raise ConfigError(
                f"groups {start.group_distance[0]:g} apart would overlap; raise "
                f"start.group_distance to {math.ceil(least)}, or lower start.radius"
            )


def _centre(
    config: Config,
    random: np.random.Generator,
    given: Mapping[str, Floats],
    target: Floats,
    radius: float,
) -> Floats:
    start, count = config.start, CANDIDATES if "walls" in given else None
    away = polar(
        random.uniform(*start.flock_distance, count), random.uniform(0, 2 * math.pi, count)
    )
    if (chosen := start.flock_centre or given.get("flock_centre")) is not None:
        return np.array(chosen, float)
    return first_clear(target + away, radius, given["walls"]) if count else target + away


def _group_size(config: Config) -> int:
    return -(-config.flock.size // config.start.groups)


def _radius(config: Config) -> float:
    """Of each group's disc. Unless it is given, the groups share the area of one flock's."""
    usual = _usual_radius(config) / math.sqrt(config.start.groups)
    return config.start.radius or max(usual, _smallest_radius(config))


def _smallest_radius(config: Config) -> float:
    """In any smaller disc, the spiral would put sheep closer than 0.7 of the spacing."""
    return _RADIUS * config.start.spacing / 6 * math.sqrt(_group_size(config) / 200)


def _usual_radius(config: Config) -> float:
    return _RADIUS * (config.scale.length / 100)


def _arc(config: Config, random: np.random.Generator, behind: Floats) -> Floats:
    start, count = config.start, config.dogs.count
    growth = 0.0 if start.radius else max(_smallest_radius(config) - _usual_radius(config), 0.0)
    distance = random.uniform(*start.dog_distance) + growth
    places = np.arange(count) - (count - 1) / 2
    degrees = random.uniform(*start.dog_bearing) + start.dog_gap * places
    return polar(distance, math.atan2(behind[1], behind[0]) + np.radians(degrees))


def _disc(size: int, radius: float, spacing: float, random: np.random.Generator) -> Floats:
    cover = size * (spacing / (2 * radius + spacing)) ** 2
    # Random placement costs size², which only the spiral spares a very large flock.
    if spacing and (cover > _RANDOM_COVER or size > 5000):
        return _spiral(size, radius, random)
    points, kept = np.empty((size, 2)), 0
    for _ in range(_ATTEMPTS):
        area, turn = random.random((2, 2 * size))
        candidates = polar(radius * np.sqrt(area), 2 * math.pi * turn)
        if not spacing:
            return candidates[:size]
        kept = _keep_spaced(candidates, spacing, points, kept)
        if kept == size:
            return points
    return _spiral(size, radius, random)  # In a small disc, the first sheep can leave no room.


@compiled
def _keep_spaced(candidates: Floats, spacing: float, points: Floats, kept: int) -> int:
    """Appends candidates that keep their distance to the first `kept` points. Returns the count."""
    for x, y in candidates:
        if kept == len(points):
            break
        for other in range(kept):
            if (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 < spacing**2:
                break
        else:
            points[kept, 0], points[kept, 1] = x, y
            kept += 1
    return kept


def _spiral(size: int, radius: float, random: np.random.Generator) -> Floats:
    """A sunflower's seeds (Vogel, 1979), turned at random and each shaken a little."""
    numbers = np.arange(size)
    jitter = 0.08 * radius / math.sqrt(size)
    angles = numbers * math.pi * (3 - math.sqrt(5)) + random.uniform(0, 2 * math.pi)
    seeds = polar((radius - jitter) * np.sqrt((numbers + 0.5) / size), angles)
    return seeds + polar(jitter * random.random(size), 2 * math.pi * random.random(size))

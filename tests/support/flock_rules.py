"""The flock models' rules, read plainly: all pairs, one animal at a time, with no package code."""

import math

import numpy as np


def as_complex(pairs):
    return pairs[..., 0] + 1j * pairs[..., 1]


def short(offsets, torus):
    if not torus:
        return offsets
    half = torus / 2
    return (offsets.real + half) % torus - half + 1j * ((offsets.imag + half) % torus - half)


def unit(vector):
    return vector / abs(vector) if vector else 0j


def degrees_between(start, end):
    return np.angle(end / start, deg=True)


def neighbours(x, own, torus, reach=math.inf, heading=0, view=360, most=None):
    """The indices of those that `own` heeds, nearest first, and the offsets to them."""
    offsets = short(x - x[own], torus)
    seen = (abs(offsets) <= reach) & (np.arange(len(x)) != own)
    if heading:
        seen &= (offsets == 0) | (abs(degrees_between(heading, offsets)) <= view / 2)
    chosen = np.flatnonzero(seen)
    chosen = chosen[np.argsort(abs(offsets[chosen]))][:most]
    return chosen, offsets[chosen]


def dog_push(config, point, dogs):
    away = short(point - dogs, config.terrain.torus)
    fading = np.exp(-((abs(away) / config.dogs.repulsion_range) ** 2))
    return (config.dogs.repulsion_strength * fading * away / abs(away)).sum()


def smell(config, x, dogs, scents, own):
    """One boid's fear, the direction of its flight, and its scent a timestep later."""
    flock, torus, step = config.flock, config.terrain.torus, config.engine.timestep
    alarm = math.exp(-((abs(short(dogs - x[own], torus)).min() / config.dogs.repulsion_range) ** 2))
    others, offsets = neighbours(x, own, torus, flock.sight)
    mean = scents[others].mean() if len(others) else scents[own]
    mixed = mean + (scents[own] - mean) * math.exp(-flock.scent_spread * step)
    later = mixed * math.exp(-flock.scent_fade * step) + flock.scent_release * alarm * step
    downhill = unit(((scents[own] - scents[others]) * offsets).sum())
    return min(max(alarm, scents[own]), 1), downhill, later


def boid_force(config, x, v, dogs, own, fear=0, downhill=0, bolt=0):
    """All but friction, on a moving boid. `bolt` is the direction in which it is bolting."""
    flock, heading = config.flock, unit(v[own])
    limit = {"most": flock.neighbours} if flock.topological else {"reach": flock.sight}
    others, offsets = neighbours(
        x, own, config.terrain.torus, heading=heading, view=flock.field_of_view, **limit
    )
    close = [offset for offset in offsets if abs(offset) < flock.separation_distance]
    urges = [
        flock.separation * sum((abs(o) / flock.separation_distance - 1) * unit(o) for o in close)
    ]
    if len(others) and not bolt:
        local = offsets.mean() / heading
        pull = complex(flock.lengthwise_cohesion * local.real, local.imag) * heading
        urges += [flock.alignment * (v[others].mean() - v[own]), flock.cohesion * pull]
    steering, spent = 0, 0
    for urge in urges:
        size = min(abs(urge), flock.max_steering - spent)
        steering, spent = steering + size * unit(urge), spent + size
    force = (1 + flock.fear_gain * fear) * steering + flock.flight * fear * downhill
    force += flock.friction * (flock.bolt_speed * bolt or flock.cruise_speed * heading)
    home = short(complex(flock.roost_x, flock.roost_y) - x[own], config.terrain.torus)
    if 0 < flock.roost_radius < abs(home):
        angle = np.angle(home / heading)
        force += flock.roost_turn * math.sin(angle / 2) ** 2 * np.sign(angle) * 1j * heading
    if flock.informed_share and (own + 1) % round(1 / flock.informed_share) == 0:
        force += flock.informed_weight * np.exp(1j * math.radians(flock.informed_direction))
    return force + dog_push(config, x[own], dogs)


def netlogo_heading(config, x, headings, dogs, own):
    """One bird's unit heading after a tick."""
    flock, torus, heading = config.flock, config.terrain.torus, headings[own]

    def turned(heading, degrees, most):
        return heading * np.exp(1j * math.radians(np.clip(degrees, -most, most)))

    for away in sorted(short(x[own] - dogs, torus), key=abs)[:1]:
        if abs(away) < config.dogs.repulsion_range:
            return turned(heading, degrees_between(heading, away), flock.max_flee_turn)
    others, offsets = neighbours(x, own, torus, flock.vision)
    if not len(others):
        return heading
    if abs(offsets[0]) < flock.minimum_separation:
        difference = degrees_between(headings[others[0]], heading)
        return turned(heading, difference, flock.max_separate_turn)
    common, bearings = headings[others].sum(), (offsets / abs(offsets)).sum()
    heading = turned(heading, degrees_between(heading, common), flock.max_align_turn)
    return turned(heading, degrees_between(heading, bearings), flock.max_cohere_turn)


def cucker_smale_force(config, x, v, dogs, own):
    flock = config.flock
    heeded = slice(own if flock.hierarchical else None)
    weights = (1 + abs(short(x[heeded] - x[own], config.terrain.torus)) ** 2) ** -flock.beta
    pull = flock.coupling / len(x) * (weights * (v[heeded] - v[own])).sum()
    return pull + dog_push(config, x[own], dogs)

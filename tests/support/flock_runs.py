"""Running flocks in live LAMMPS, for the tests of the flock models."""

import contextlib

import numpy as np

from flock_rules import as_complex
from herding_env import State
from herding_env.engine import Engine
from herding_env.envs.batch import Batch


def as_pairs(vectors):
    return np.stack([np.real(vectors), np.imag(vectors)], axis=-1).astype(float)


def scatter(random, count, spread):
    return spread * as_complex(random.uniform(-1, 1, (count, 2)))


@contextlib.contextmanager
def placed(config, positions, velocities):
    """An engine with a flock for each row of complex `positions`: the sheep, then the dogs."""
    positions, velocities = np.atleast_2d(positions, velocities)
    flocks = np.arange(len(positions))
    with contextlib.closing(Engine(config, len(flocks))) as engine:
        engine.place(flocks, as_pairs(positions), as_pairs(velocities), seeds=flocks)
        yield engine


def advance(engine, timesteps):
    engine.advance(np.zeros((len(engine.records), engine.config.dogs.count, 2)), timesteps)


def watch(config, seeds, every=1, **options):
    """Every `every`th state of episodes with idle dogs. Leading axes are (time, seed)."""
    count = len(seeds)
    options = {key: as_pairs(vectors) for key, vectors in options.items()}
    options = {
        key: np.broadcast_to(rows, (count, *rows.shape[-2:])) for key, rows in options.items()
    }
    with contextlib.closing(Batch(config, count)) as batch:
        batch.reset(np.arange(count), list(seeds), options)
        states = [vars(batch.state())]
        for step in range(1, config.episode_steps + 1):
            batch.step(np.zeros((count, config.dogs.count * config.dimensions)))
            if step % every == 0:
                states.append(vars(batch.state()))
    return State(**{name: np.array([state[name] for state in states]) for name in states[0]})


def bolts_of(engine):
    """Each boid's direction if it is bolting, and otherwise 0."""
    saved = engine.snapshot()
    bolts = saved.memory[:, engine.config.flock.size :].reshape(len(saved.memory), -1, 3)
    return as_complex(bolts[..., 1:]) * (bolts[..., 0] >= saved.records["step"][:, None])

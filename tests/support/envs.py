"""What the tests of the envs share."""

import gymnasium
import numpy as np
import pytest

ENV_ID = "herding_env:Herding-v0"


def make(scenario=None, config=None, **arguments):
    return gymnasium.make(ENV_ID, scenario=scenario, config=config, **arguments)


def make_vec(count, scenario=None, config=None, **arguments):
    return gymnasium.make_vec(ENV_ID, count, scenario=scenario, config=config, **arguments)


def random_actions(env, steps, seed=0):
    shape = (steps, *env.action_space.shape)
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def play(env, actions):
    """What each step returns, and the state after it."""
    return [(*env.step(action), vars(env.unwrapped.state)) for action in actions]


def assert_same(actual, expected):
    """Equal to the last bit, through any nesting of dicts, sequences and arrays."""
    np.testing.assert_equal(actual, expected)


def ring(count, radius, centre=(0, 0)):
    angles = 2 * np.pi * np.arange(count) / count
    return np.add(centre, radius * np.column_stack([np.cos(angles), np.sin(angles)]))


# The checkers warn of every infinite bound, as they do for Gymnasium's own MuJoCo envs.
no_warnings = pytest.mark.filterwarnings("error", "ignore:.*imum.* value is -?infinity")

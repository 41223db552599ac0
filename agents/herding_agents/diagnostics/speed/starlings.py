"""The time for each bird, as a flock of starlings grows."""

import contextlib
import functools
import statistics

import numpy as np

from herding_agents.diagnostics.speed.stepping import seconds_a_call
from herding_agents.diagnostics.speed.timing import Effort, Table, ratio, take_turns
from herding_env import HerdingEnv

_SIZES = (200, 2000, 20_000)
# A flock starts as a ball, and takes about this many steps to find its own shape and density.
_SETTLING_STEPS = 200


def starlings(effort: Effort) -> Table:
    with contextlib.ExitStack() as undo:
        samplers = []
        for size in _SIZES:
            env = undo.enter_context(HerdingEnv("starlings", {"flock.size": size}))
            env.reset(seed=0)
            step = functools.partial(env.step, np.zeros(0, np.float32))
            for _ in range(_SETTLING_STEPS):
                step()
            samplers.append(functools.partial(seconds_a_call, step, effort.seconds))
        costs = take_turns(samplers, effort.rounds)
    each = [[step / size for step in own] for size, own in zip(_SIZES, costs, strict=True)]
    rows = [
        [f"{size:,}", f"{1e6 * statistics.median(own):.2f}", ratio(own, each[0])]
        for size, own in zip(_SIZES, each, strict=True)
    ]
    columns = ["Birds", "µs a step for each", "× that of 200"]
    return Table("Starlings: a step is 0.1 s of flight", columns, rows)

"""Strömbom's shepherd and sheep, against the paper's claim and an independent program's times.

The paper claims that the shepherd always succeeds if each sheep heeds at least 0.53·N others.
"""

from collections.abc import Iterator

import numpy as np

from herding_agents.diagnostics.validation.simulator import Check, Simulator

# (sheep, neighbours): the median ticks to success, or None where there was none.
_MEDIAN_TICKS = {(20, 12): 457, (50, 49): 478, (50, 30): 453, (100, 60): 475, (100, 20): None}
# The paper asks only that the centre reach the target, where `success` wants the flock together.
_PUBLISHED_CRITERION = "centre_delivered", "arrival_time"
_EPISODES, _FAILING_EPISODES = 30, 6


def check_strombom(sim: Simulator) -> Iterator[Check]:
    for (sheep, neighbours), expected in _MEDIAN_TICKS.items():
        config = sim.config("strombom", {"flock.size": sheep, "flock.neighbours": neighbours})
        episodes = _EPISODES if expected else _FAILING_EPISODES
        delivered, ticks = sim.scores("strombom", config, episodes, *_PUBLISHED_CRITERION)
        case = f"{sheep} sheep, {neighbours} neighbours, n = {episodes}"
        yield Check(f"Centres delivered, {case}", episodes if expected else 0, delivered.sum(), 0)
        if expected:
            yield Check(f"Median ticks, {case}", expected, float(np.median(ticks)), expected / 10)

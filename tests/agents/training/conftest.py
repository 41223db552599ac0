import contextlib

import pytest

from herding_agents.training.initial_policy import load_initial
from herding_agents.training.learner import Setup


class Trial:
    """A learner in its envs, with no run folder."""

    def __init__(self, experiment, envs):
        init = experiment.training.init
        self.envs = envs
        self.learner = experiment.training.learner(Setup(envs, init and load_initial(init)))

    def learn(self, steps):
        """Returns what the last update logged."""
        end = self.envs.steps + steps
        while self.envs.steps < end or self.learner.wants_more:
            self.learner.store(self.envs.step(self.learner.act(self.envs.observations)))
            values = {} if self.learner.wants_more else self.learner.update()
        return values


@pytest.fixture
def trial(one_thread):
    with contextlib.ExitStack() as opened:
        yield lambda experiment: Trial(
            experiment, opened.enter_context(contextlib.closing(experiment.open_envs()))
        )

"""PPO for a network with a memory, on two threads.

One thread learns from a rollout while the other collects the next, with a copy of the weights. So
the policy that acts is always exactly one update behind, however fast either thread is.
"""

import copy
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from herding_agents.policies.networks import Arrays, RecurrentNetwork
from herding_agents.training.envs import Experience
from herding_agents.training.initial_policy import initial_recurrent_network
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.learners.optimisers import optimiser_state, restore_optimiser
from herding_agents.training.learners.recurrent_ppo.collector import Collector
from herding_agents.training.learners.recurrent_ppo.model import ActorCritic
from herding_agents.training.learners.recurrent_ppo.muon import optimisers_for
from herding_agents.training.learners.recurrent_ppo.settings import RecurrentSettings
from herding_agents.training.learners.recurrent_ppo.update import update
from herding_env.arrays import Floats32


class RecurrentLearner(Learner):
    def __init__(self, settings: RecurrentSettings, setup: Setup) -> None:
        self._settings, self._envs, envs = settings, setup.envs, setup.envs
        self._axes = envs.config.dimensions
        self._thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))
        self._learning: Future[dict[str, float]] | None = None
        with torch.random.fork_rng([]):
            torch.manual_seed(settings.seed)
            critic_inputs = envs.observations.shape[1] - envs.actor_inputs
            self._model = ActorCritic(settings.blank_actor(self._axes), critic_inputs)
        if setup.initial:
            self._model.actor = initial_recurrent_network(
                settings, setup, self.network()
            ).to_torch()
        self._collector = Collector(copy.deepcopy(self._model), envs)
        self._parts = torch.nn.ModuleDict(
            {"model": self._model.train(), "collector": self._collector}
        )
        self._parts.to(settings.torch_device())
        self._optimisers = optimisers_for(self._model)

    def act(self, observations: Floats32) -> Floats32:
        if not self.wants_more:
            self._lesson = self._settings.lesson_at(self._envs.steps, self._collector.rows)
            self._collector.begin()
        draws = self._lesson.random.standard_normal((len(observations), self._axes), np.float32)
        return self._collector.act(observations, draws, self._lesson.sigma, self._lesson.rho)

    def store(self, experience: Experience) -> None:
        self.wants_more = len(self._collector.sets) < self._settings.rollout_steps
        advice = self._envs.advice() if self._lesson.imitation.any() else None
        self._collector.store(experience, advice, is_last=not self.wants_more)

    def update(self) -> Mapping[str, float]:
        """The losses that it returns are those of the update before."""
        rollout = self._collector.finish(self._settings.gamma, self._settings.gae_lambda)
        losses, lesson = self._wait(), self._lesson
        self._collector.model.load_state_dict(self._model.state_dict())
        optimisers = [*self._optimisers.values()]
        self._learning = self._thread.submit(update, self._model, optimisers, rollout, lesson)
        values = {"explained_variance": rollout.explained_variance, "std": lesson.sigma}
        values |= losses | {"learning_rate": lesson.learning_rate}
        return {f"train/{name}": value for name, value in values.items()}

    def network(self) -> RecurrentNetwork:
        self._wait()
        tensors = self._model.actor.state_dict()
        weights = {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}
        return RecurrentNetwork(weights, self._settings.as_dict(), self._axes)

    def state(self) -> Arrays:
        self._wait()
        tensors = self._parts.state_dict(prefix="weights/")
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        for name, optimiser in self._optimisers.items():
            arrays |= optimiser_state(name, optimiser)
        return arrays

    def restore(self, state: Arrays) -> None:
        for name, tensor in self._parts.state_dict(prefix="weights/").items():
            tensor.copy_(torch.tensor(state[name]))
        for name, optimiser in self._optimisers.items():
            restore_optimiser(name, optimiser, state)

    def _wait(self) -> dict[str, float]:
        return self._learning.result() if self._learning else {}

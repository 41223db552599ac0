"""Acting in the envs, and making a rollout of what came of it."""

import collections
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from herding_agents.policies.networks.complex_tensors import Complex
from herding_agents.policies.networks.recurrent.sets import Columns, Sets, sets_of, turned_back
from herding_agents.training.envs import Experience, TrainingEnvs
from herding_agents.training.learners.recurrent_ppo.advantages import (
    advantages,
    moments,
    standardised,
)
from herding_agents.training.learners.recurrent_ppo.model import ActorCritic
from herding_env.arrays import Floats32

# The critic's units follow the returns slowly, since it has to learn each change in them.
_SCALE_RATE = 0.2


class Steps(NamedTuple):
    """Each is (steps, rows, ...), with a row for each dog. Actions are in the axes of the sets."""

    starts: Tensor
    critic_inputs: Tensor
    actions: Tensor
    means: Tensor
    """Of the policy that acted, π_old."""
    advice: Tensor
    """The teacher's actions."""
    advantages: Tensor
    returns: Tensor
    """In the critic's units."""


class Rollout(NamedTuple):
    sets: list[list[Sets]]
    """At each step, for each variant."""
    steps: Steps
    first_memory: Tensor
    explained_variance: float


class Collector(torch.nn.Module):
    """Its buffers are what it carries from one rollout to the next."""

    memory: Tensor
    starts: Tensor
    noise: Tensor
    value_scale: Tensor
    """The mean and the standard deviation of recent returns, which are the critic's units."""

    def __init__(self, model: ActorCritic, envs: TrainingEnvs) -> None:
        super().__init__()
        self.model, self._envs, rows = model.eval(), envs, envs.num_envs
        configs = [variant.batch.config for variant in envs.variants]
        self._columns = [Columns.of(config, model.actor.has_compass) for config in configs]
        self.rows = [len(part) for part in envs.by_variant(envs.observations)]
        self.register_buffer("memory", torch.zeros(rows, model.actor.memory_size))
        self.register_buffer("starts", torch.ones(rows, dtype=torch.bool))
        self.register_buffer("noise", torch.zeros(rows, envs.config.dimensions))
        self.register_buffer("value_scale", torch.zeros(2, rows))

    def begin(self) -> None:
        self._first_memory = self.memory
        self.sets: list[list[Sets]] = []
        self._kept = collections.defaultdict[str, list[Tensor]](list)

    @torch.no_grad()
    def act(self, observations: Floats32, draws: Floats32, sigma: float, rho: float) -> Floats32:
        """`draws` are standard normal, and so is the noise, which keeps `rho` of its last value."""
        self.noise = rho * self.noise + (1 - rho**2) ** 0.5 * self._tensor(draws)
        sets, self._turn, critic_inputs = self._read(observations)
        means, values, self.memory = self._step(sets, critic_inputs, self.starts)
        actions = means + sigma * self.noise
        self.sets.append(sets)
        self._keep(starts=self.starts, critic_inputs=critic_inputs)
        self._keep(actions=actions, means=means, values=values)
        return turned_back(actions, self._turn).cpu().numpy()

    @torch.no_grad()
    def store(self, experience: Experience, advice: Floats32 | None, is_last: bool) -> None:
        self.starts = ends = self._tensor(experience.terminated | experience.truncated)
        taught = last_values = torch.zeros_like(ends, dtype=torch.float32)
        if advice is not None:
            taught = turned_back(self._tensor(advice), self._turn.conj())
        if is_last or experience.truncated.any():
            # At a time limit, the value of what would have followed stands in for it.
            sets, _, critic_inputs = self._read(experience.next_observations)
            _, values, _ = self._step(sets, critic_inputs, torch.zeros_like(ends))
            last_values = values * self._tensor(~experience.terminated)
        self._keep(rewards=self._tensor(experience.rewards), ends=ends)
        self._keep(advice=taught, last_values=last_values)

    def finish(self, gamma: float, lam: float) -> Rollout:
        kept = {name: torch.stack(steps) for name, steps in self._kept.items()}
        rewards, ends, values, last = map(kept.pop, ["rewards", "ends", "values", "last_values"])
        next_values = torch.cat([torch.where(ends[:-1], last[:-1], values[1:]), last[-1:]])
        gains = advantages(rewards, values, next_values, ends, gamma, lam)
        returns = values + gains
        share = _SCALE_RATE if self.value_scale.any() else 1
        self.value_scale = self.value_scale.lerp(moments(returns, self.rows), share)
        kept["returns"] = standardised(returns, self.value_scale)
        kept["advantages"] = standardised(gains, moments(gains, self.rows))
        explained = float(1 - gains.var() / returns.var())
        return Rollout(self.sets, Steps(**kept), self._first_memory, explained)

    def _read(self, observations: Floats32) -> tuple[list[Sets], Complex, Tensor]:
        """Each variant's sets, how each row was turned, and what only the critic sees."""
        read = [*map(sets_of, self._envs.by_variant(observations), self._columns)]
        turns = torch.cat([torch.stack([turn.real, turn.imag]) for _, turn in read], 1)
        sets = [Sets(*map(self._tensor, each)) for each, _ in read]
        critic_inputs = observations[:, self._envs.actor_inputs :].copy()
        return sets, Complex(*self._tensor(turns)), self._tensor(critic_inputs)

    def _step(self, sets: list[Sets], critic_inputs: Tensor, starts: Tensor) -> tuple[Tensor, ...]:
        """The mean actions, the values in the rewards' units, and the next memory."""
        features = torch.cat([self.model.actor.encoder(each) for each in sets])
        means, values, memory = self.model(
            features[None], critic_inputs[None], self.memory, starts[None]
        )
        return means[0], self.value_scale[0] + self.value_scale[1] * values[0], memory

    def _keep(self, **tensors: Tensor) -> None:
        for name, tensor in tensors.items():
            self._kept[name].append(tensor)

    def _tensor(self, array: np.typing.ArrayLike) -> Tensor:
        return torch.as_tensor(array, device=self.memory.device)

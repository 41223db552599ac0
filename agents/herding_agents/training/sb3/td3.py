"""Stable-Baselines3's TD3 for a batch of envs, with its own update or with a compiled one."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.td3.policies import TD3Policy
from torch import nn

from herding_agents.training.sb3 import td3_update
from herding_agents.training.sb3.anchor import Anchor
from herding_agents.training.sb3.perceptron import Perceptrons
from herding_agents.training.sb3.td3_update import Transitions, Update
from herding_env import ConfigError
from herding_env.arrays import Floats, Floats32, Integers

# Env steps and updates take turns in runs of this many, so that each finds its data in the cache.
_STEPS_IN_A_ROW = 10


class BatchTD3(TD3):
    """Each env explores with noise of its own size, from `exploration` down to a tenth of it."""

    def __init__(self, *arguments: Any, exploration: float, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._random = np.random.default_rng(self.seed)
        self._noise_scales = exploration * np.geomspace(1, 0.1, self.n_envs)[:, None]

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[Any, Any]:
        with torch.no_grad():
            actions = self._explore(self.actor(torch.as_tensor(self._last_obs)).numpy())
        return actions, actions

    def _explore(self, actions: Floats32) -> Floats:
        if self.num_timesteps < self.learning_starts:
            actions = self._random.uniform(-1, 1, actions.shape).astype(np.float32)
        noise = self._noise_scales * self._random.standard_normal(actions.shape)
        return np.clip(actions + noise, -1, 1)


class CompiledTD3(BatchTD3):
    """Updates by compiled code, in a second thread, while the envs take their next few steps.

    So an update samples from all but those steps, on one core as on two.
    """

    anchor: Anchor | None = None

    def _setup_model(self) -> None:
        super()._setup_model()
        hidden = [nn.Linear, nn.ReLU] * (len(self.actor.mu) // 2 - 1)
        found = [self.policy, self.actor.features_extractor, self.actor.optimizer, *self.actor.mu]
        known = [TD3Policy, FlattenExtractor, torch.optim.Adam, *hidden, nn.Linear, nn.Tanh]
        pairs = zip(found, known, strict=False)
        unknown = [type(part).__name__ for part, kind in pairs if type(part) is not kind]
        unknown += [f"Adam's {key}" for key in self.policy.optimizer_kwargs if key != "fused"]
        if unknown:
            raise ConfigError(
                f"the compiled update knows only linear layers, ReLU and plain Adam, and not "
                f"{unknown[0]}; set training.compiled_update to false"
            )

    def learn(  # type: ignore[override]  # The trainer gives no callback.
        self, total_timesteps: int, *, reset_num_timesteps: bool = True, log_interval: None = None
    ) -> Self:
        total, _ = self._setup_learn(total_timesteps, None, reset_num_timesteps)
        assert self.replay_buffer is not None
        buffer, losses = self.replay_buffer, []
        with self._unpacked() as (actor, critics), ThreadPoolExecutor(1) as thread:
            while (left := total - self.num_timesteps) > 0:
                count = min(math.ceil(left / self.n_envs), _STEPS_IN_A_ROW)
                reached = self.num_timesteps + self.n_envs * np.arange(1, count + 1)
                due = int((reached > self.learning_starts).sum()) if buffer.size() else 0
                acting = actor.parameters[0].copy()
                updates = thread.submit(self._updates(actor, critics, self.gradient_steps * due))
                steps = list(self._steps(actor.widths, acting, count))
                losses.append(updates.result())
                for step in steps:
                    self._store_transition(buffer, *step)
        self._record(np.concatenate(losses))
        return self

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        with self._unpacked() as (actor, critics):
            self._record(self._updates(actor, critics, gradient_steps)())

    def _steps(self, widths: Integers, parameters: Floats32, count: int) -> Iterator[Any]:
        """The actions and the outcome of each of `count` steps by the actor with `parameters`."""
        assert self.env is not None
        observations: Any = self._last_obs
        for _ in range(count):
            raw = td3_update.act(widths, parameters, np.asarray(observations))
            actions = self._explore(np.tanh(raw))
            self.num_timesteps += self.n_envs
            observations, *outcome = self.env.step(actions)
            yield actions, observations, *outcome

    def _pick(self, updates: int) -> Integers:
        assert self.replay_buffer is not None
        stored = self.replay_buffer.size() * self.n_envs
        return self._random.integers(stored, size=(updates, self.batch_size))

    def _updates(
        self, actor: Perceptrons, critics: Perceptrons, count: int
    ) -> Callable[[], Floats]:
        """Draws the random numbers of `count` updates, and returns the work that is left."""
        buffer: Any = self.replay_buffer
        stored = Transitions(*(getattr(buffer, name) for name in Transitions._fields))
        noise = np.zeros((count, self.batch_size, actor.widths[-1]), np.float32)
        if limit := self.target_noise_clip:
            drawn = self._random.normal(0, self.target_policy_noise, noise.shape)
            noise[:] = np.clip(drawn, -limit, limit)
        rules = Update(
            learning_rate=self._rate,
            target_rate=float(self.tau),
            saturation_penalty=td3_update.SATURATION_PENALTY,
            anchor_weight=self.anchor.weight if self.anchor else 0.0,
            anchor=self._anchor_row,
            gamma=float(self.gamma),
            return_steps=self.n_steps,
            policy_delay=self.policy_delay,
            moves_actor=not self._is_frozen,
            turns_actions=getattr(self.env, "turns_actions", False),
            newest=(buffer.pos - 1) % buffer.buffer_size,
        )
        arguments = actor, critics, stored, self._pick(count), noise, rules
        return functools.partial(td3_update.update, *arguments)

    def _record(self, losses: Floats) -> None:
        for name, values in zip(("critic", "actor"), losses.T, strict=True):
            if values.any():  # The actor's is 0 where it was not updated.
                self.logger.record(f"train/{name}_loss", values[values != 0].mean())

    @contextlib.contextmanager
    def _unpacked(self) -> Iterator[tuple[Perceptrons, Perceptrons]]:
        """The networks and Adam's moments as arrays, which are written back at the end."""
        actor, critic, target = self.actor, self.critic, self.critic_target
        self._update_learning_rate([actor.optimizer, critic.optimizer])
        self._rate = float(actor.optimizer.param_groups[0]["lr"])
        self._is_frozen = not next(actor.parameters()).requires_grad
        inputs = getattr(self.env, "actor_inputs", None)
        anchored = list((self.anchor.actor if self.anchor else actor.mu).parameters())
        self._anchor_row = np.concatenate(_views(anchored, inputs), axis=None)
        with (
            _as_arrays([actor.mu], [self.actor_target.mu], actor.optimizer, inputs) as actors,
            _as_arrays(critic.q_networks, target.q_networks, critic.optimizer) as critics,
        ):
            yield actors, critics
        self._n_updates = int(critics.steps[0])


def _views(tensors: Sequence[torch.Tensor], inputs: int | None) -> list[Floats32]:
    """A network's parameters, laid out as in `Perceptrons`."""
    first, *others = (tensor.detach().numpy().T for tensor in tensors)
    return [first[:inputs], *others]


@contextlib.contextmanager
def _as_arrays(
    networks: Sequence[nn.Module],
    targets: Sequence[nn.Module],
    adam: torch.optim.Optimizer,
    inputs: int | None = None,
) -> Iterator[Perceptrons]:
    """Copies of networks that take only their first `inputs`."""
    own = [list(network.parameters()) for network in networks]
    fields = [own, [list(target.parameters()) for target in targets]]
    for key in ("exp_avg", "exp_avg_sq"):
        fields += [[[adam.state[p].setdefault(key, 0 * p.detach()) for p in row] for row in own]]
    tables = [[_views(tensors, inputs) for tensors in field] for field in fields]
    widths = [len(tables[0][0][0]), *(len(biases) for biases in own[0][1::2])]
    arrays = [np.array([np.concatenate(row, axis=None) for row in table]) for table in tables]
    steps = np.array([int(adam.state[row[0]].get("step", 0)) for row in own])
    yield Perceptrons(np.array(widths), steps, *arrays)
    for state in adam.state.values():
        state["step"] = torch.tensor(float(steps[0]))
    for table, array in zip(tables, arrays, strict=True):
        for row, values in zip(table, array, strict=True):
            ends = np.cumsum([view.size for view in row])
            for view, part in zip(row, np.split(values, ends), strict=False):
                view[:] = part.reshape(view.shape)

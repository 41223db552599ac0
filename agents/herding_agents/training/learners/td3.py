"""TD3 and DDPG in compiled code. They update in a second thread, while the envs step on."""

import json
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from herding_agents.policies.networks import Arrays, Perceptron
from herding_agents.training.envs import Experience
from herding_agents.training.initial_policy import CATCH_UP, anchor_weight, initial_network
from herding_agents.training.learner import Learner, Setup
from herding_agents.training.learners import td3_update
from herding_agents.training.learners.perceptron import Perceptrons, flat, layers_of
from herding_agents.training.learners.td3_update import ReplayBuffer, Update
from herding_agents.training.settings import TrainingConfig
from herding_env.arrays import Floats, Floats32, Integers

# Updates start once in this many steps, so that they and the envs find their data in the cache.
_STEPS_IN_A_ROW = 10
# Stable-Baselines3's, for the arguments that an algorithm may leave out.
_DEFAULTS = {
    "gradient_steps": 1,
    "policy_delay": 2,
    "target_policy_noise": 0.2,
    "target_noise_clip": 0.5,
}
_KNOWN = {*_DEFAULTS, "gamma", "tau", "n_steps", "batch_size", "buffer_size", "learning_starts"}
_KNOWN |= {"learning_rate", "policy", "env", "seed", "device", "policy_kwargs"}


def unknown_arguments(arguments: Mapping[str, Any]) -> list[str]:
    """Those of Stable-Baselines3's `TD3` that `CompiledTD3` cannot follow."""
    network = {**arguments["policy_kwargs"], "policy": arguments["policy"]}
    usual = {"policy": "MlpPolicy", "optimizer_kwargs": {"fused": True}, "activation_fn": "ReLU"}
    names = {key: getattr(value, "__name__", value) for key, value in network.items()}
    return [key for key in arguments if key not in _KNOWN] + [
        f"{key} {name}"
        for key, name in names.items()
        if key not in ("net_arch", "n_critics") and name != usual.get(key)
    ]


class CompiledTD3(Learner):
    """Takes the `arguments` of Stable-Baselines3's `TD3`, and names its state as that does."""

    def __init__(
        self, settings: TrainingConfig, setup: Setup, arguments: Mapping[str, Any]
    ) -> None:
        self._settings, self._envs = settings, setup.envs
        self._arguments: dict[str, Any] = {**_DEFAULTS, **arguments}
        self._random = np.random.default_rng(arguments["seed"])
        (rows, size), outputs = setup.envs.observations.shape, setup.envs.features.outputs
        hidden = arguments["policy_kwargs"]["net_arch"]
        pi, qf = (hidden["pi"], hidden["qf"]) if isinstance(hidden, dict) else (hidden, hidden)
        critics = arguments["policy_kwargs"].get("n_critics", 2)
        self.actor = Perceptrons.draw([setup.envs.actor_inputs, *pi, outputs], 1, self._random)
        self.critics = Perceptrons.draw([size + outputs, *qf, 1], critics, self._random)
        self._activations = ["relu"] * len(pi) + ["tanh"]
        self._updates: Future[Floats] | None = None
        if setup.initial:
            start = initial_network(settings, setup, self.network())
            self.actor.parameters[0] = self.actor.targets[0] = flat(start.layers)
        self._anchor = self.actor.parameters[0].copy()
        self._acting = self._anchor.copy()  # The actor as it was before the running updates.
        self._explorer = Perceptron(layers_of(self.actor.widths, self._acting), self._activations)
        self._noise_scales = settings.noise_scales(rows)
        # Steps are stored in the spare places, from which no running update samples.
        self._capacity = max(arguments["buffer_size"] // rows, 1)
        self.buffer = ReplayBuffer.empty(self._capacity + _STEPS_IN_A_ROW, rows, size, outputs)
        self._stored = self._owed = 0
        self._thread = ThreadPoolExecutor(1)

    def act(self, observations: Floats32) -> Floats:
        actions = self._explorer(observations[:, : self._envs.actor_inputs])
        if self._envs.steps < self._arguments["learning_starts"] and not self._settings.init:
            actions = self._random.uniform(-1, 1, actions.shape).astype(np.float32)
        noise = self._noise_scales * self._random.standard_normal(actions.shape)
        return np.clip(actions + noise, -1, 1)

    def store(self, experience: Experience) -> None:
        observations, actions, rewards, following, terminated, truncated = experience
        step = observations, following, actions, rewards, terminated | truncated, truncated
        for ring, values in zip(self.buffer, step, strict=True):
            ring[self._stored % len(ring)] = values
        self._stored += 1
        is_warm = self._envs.steps > self._arguments["learning_starts"]
        rounds = 1 if is_warm else CATCH_UP if self._settings.init else 0
        count = self._arguments["gradient_steps"]
        self._owed += rounds * (len(rewards) if count < 0 else count)

    def update(self) -> Mapping[str, float]:
        """Starts the updates that are owed, and returns the losses of the ones before."""
        settings, steps = self._settings, self._envs.steps
        ends_warm_up = 0 <= self._arguments["learning_starts"] - steps < settings.n_envs
        is_last = ends_warm_up or steps >= settings.total_timesteps
        if steps // settings.n_envs % _STEPS_IN_A_ROW and not is_last:
            return {}
        losses, rules = self._wait(), self._rules()
        self._acting[:] = self.actor.parameters[0]
        arguments = self.actor, self.critics, self.buffer, *self._draw(self._owed), rules
        self._updates, self._owed = self._thread.submit(td3_update.update, *arguments), 0
        named = zip(("train/critic_loss", "train/actor_loss"), losses.T, strict=True)
        means = {tag: values[values != 0].mean() for tag, values in named if values.any()}
        return means | {"train/learning_rate": rules.learning_rate}

    def network(self) -> Perceptron:
        """The target actor is a running mean of the actor, and steadier than any one iterate."""
        self._wait()
        layers = layers_of(self.actor.widths, self.actor.targets[0].copy())
        return Perceptron(layers, self._activations)

    def state(self) -> Arrays:
        self._wait()
        places = np.arange(max(self._stored - self._capacity, 0), self._stored)
        state = {
            f"buffer/{name}": ring.take(places, axis=0, mode="wrap")
            for name, ring in self.buffer._asdict().items()
        }
        random = json.dumps(self._random.bit_generator.state)
        others = {"acting": self._acting, "owed": self._owed, "random": random}
        others |= {"buffer_position": 0, **dict(self._named_arrays())}
        return state | {name: np.asarray(value) for name, value in others.items()}

    def restore(self, state: Arrays) -> None:
        for name, array in self._named_arrays():
            if name in state or name.startswith("weights/"):
                # Up to format version 2, an actor had unused weights for the critic's inputs.
                array[...] = state[name][..., : array.shape[-1]] if array.ndim else state[name]
        for name, ring in self.buffer._asdict().items():
            oldest_first = np.roll(state[f"buffer/{name}"], -state["buffer_position"], axis=0)
            self._stored = len(oldest_first)
            ring[: self._stored] = oldest_first
        self._acting[:] = state.get("acting", self.actor.parameters[0])
        self._owed = int(state.get("owed", 0))
        if "random" in state:
            self._random.bit_generator.state = json.loads(state["random"].item())

    def _wait(self) -> Floats:
        """The critics' and the actor's loss in each of the latest updates, or 0 if it had none."""
        return self._updates.result() if self._updates else np.zeros((0, 2))

    def _draw(self, count: int) -> tuple[Integers, Floats32]:
        """For each of `count` updates, its transitions and the noise on their target actions."""
        arguments, (length, rows) = self._arguments, self.buffer.rewards.shape
        first, shape = max(self._stored - self._capacity, 0), (count, arguments["batch_size"])
        picks = first * rows + self._random.integers((self._stored - first) * rows, size=shape)
        noise = np.zeros((*shape, self.actor.widths[-1]), np.float32)
        if limit := arguments["target_noise_clip"]:
            drawn = self._random.normal(0, arguments["target_policy_noise"], noise.shape)
            noise[:] = np.clip(drawn, -limit, limit)
        return picks % (length * rows), noise

    def _rules(self) -> Update:
        settings, arguments, steps = self._settings, self._arguments, self._envs.steps
        return Update(
            learning_rate=settings.learning_rate_at(steps),
            tau=float(arguments["tau"]),
            gamma=float(arguments["gamma"]),
            n_steps=arguments["n_steps"],
            policy_delay=arguments["policy_delay"],
            saturation_penalty=td3_update.SATURATION_PENALTY,
            anchor_weight=anchor_weight(settings, steps),
            anchor=self._anchor,
            moves_actor=steps > arguments["learning_starts"],
            turns_actions=self._envs.turns_actions,
            newest=(self._stored - 1) % len(self.buffer.rewards),
        )

    def _named_arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        """Views of the networks and of Adam's state, in torch's layout."""

        def tensors(widths: Integers, row: Floats32) -> dict[str, Floats32]:
            return {
                f"{2 * depth}.{kind}": array.T
                for depth, layer in enumerate(layers_of(widths, row))
                for kind, array in zip(("weight", "bias"), layer, strict=True)
            }

        for key, array in tensors(self.actor.widths, self._anchor).items():
            yield f"anchor/0.{key}", array
        for role, module, networks in ("actor", "mu", self.actor), ("critic", "qf{}", self.critics):
            for index in range(len(networks.steps)):
                parts = [tensors(networks.widths, rows[index]) for rows in networks[2:]]
                for place, key in enumerate(parts[0], index * len(parts[0])):
                    tensor, adam = f"{module.format(index)}.{key}", f"optimiser/{role}/{place}"
                    names = [f"weights/{role}.{tensor}", f"weights/{role}_target.{tensor}"]
                    names += [f"{adam}/exp_avg", f"{adam}/exp_avg_sq"]
                    yield from zip(names, (part[key] for part in parts), strict=True)
                    yield f"{adam}/step", networks.steps[index, ...]

"""A trained network as a policy."""

import copy
import functools
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy, PolicyError
from herding_agents.policies.features import scale_actions
from herding_agents.policies.networks import RecurrentNetwork
from herding_agents.policies.networks.actor import Actor, load_actor, policy_file
from herding_agents.policies.networks.module import repeatable_torch
from herding_agents.policies.registry import PolicyMaker
from herding_env import Config, identity
from herding_env.arrays import Floats, Floats32, Integers, real_array
from herding_env.envs.batch import Batch
from herding_env.recording.storage import PathLike
from herding_env.sensing.actuators import point_dog_speed

if TYPE_CHECKING:
    import torch


class LearnedPolicy(Policy):
    """An actor in an env. Its force is what it was in training, as far as the dog can give it."""

    def __init__(self, batch: Batch, actor: Actor) -> None:
        super().__init__(batch)
        actor.features.check_fit(self.config)
        self.actor, self.plugins = actor, actor.plugins
        self.observation = actor.features.observation
        self.sees_every_sheep = self.observation == "full"
        try:
            self.training_seed = actor.experiment["training"]["seed"]
            self._strength = actor.strength_in(self.config)
        except (KeyError, TypeError):
            raise PolicyError("its record of how it was trained is damaged") from None
        self._is_converted = self.config.dogs.is_robot and not actor.steers
        recipe = identity.recipe(actor.experiment, actor.plugins, actor.stopped_at)
        self.recipe = json.dumps(recipe, sort_keys=True)

    def act(self, observations: Floats32) -> Floats:
        seen, in_own_axes = np.array(observations, float), self.observation == "entities"
        if self._is_converted and in_own_axes and not self.actor.wrapper:
            self._pose_as_point_dog(seen.reshape(-1, self.batch.observer.layout.size))
        actions = scale_actions(self._run_network(seen), self._strength, self.config)
        if self._is_converted:
            actions = self.batch.from_point_dog(actions, in_own_axes)
        return np.asarray(actions)

    def _run_network(self, observations: Floats) -> Any:
        network: Any = self.actor.network
        inputs, to_actions = self.actor.features.encode(
            observations, self.batch.observer, self.config
        )
        return to_actions(network(inputs.astype(np.float32)).astype(float))

    def _pose_as_point_dog(self, views: Floats) -> None:
        """Makes robots' `entities` those of point dogs that head along x at a steady speed."""
        columns, config = self.batch.observer.layout.columns, self.config
        velocities = views[:, columns["velocity"]] * config.scale.dog_speed
        views[:, columns["action"]] = (velocities / point_dog_speed(config)).clip(-1, 1)
        views[:, columns["heading"]], views[:, columns["is_robot"]] = (1, 0), 0

    def to_torch(self) -> "torch.nn.Module":
        from herding_agents.policies.networks.export import TorchPolicy  # Torch is slow to load.

        self._check_exportable()
        network = self.actor.network.to_torch()
        return TorchPolicy(self.actor.features, network, self.config, self._strength).eval()

    def to_onnx(self, path: PathLike) -> None:
        from herding_agents.policies.networks.export import write_onnx

        # A wrapper may have changed the size of the observation.
        features = self.actor.features
        size = features.size if self.actor.wrapper and not features.serves_any_team else None
        inputs = {"observations": ("envs", size or self.batch.observer.size)}
        write_onnx(self.to_torch(), inputs, {"actions": ("envs",)}, path)

    def _check_exportable(self) -> None:
        if self._is_converted:
            raise PolicyError(
                "it gives a point dog's actions; export it for dogs.model point, or train the "
                "robot on task.observation entities"
            )


class RecurrentPolicy(LearnedPolicy):
    """Each dog has a memory, which is cleared when its episode starts."""

    def __init__(self, batch: Batch, actor: Actor) -> None:
        from herding_agents.policies.networks.recurrent.dogs import RecurrentDogs

        super().__init__(batch, actor)
        assert isinstance(actor.network, RecurrentNetwork)
        self._dogs = RecurrentDogs(actor.network.module, self.config)
        self._memory = np.zeros((batch.count, *self._dogs.memory_shape), np.float32)

    def start_episodes(self, envs: Integers) -> None:
        self._memory[envs] = 0

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
    ) -> tuple[Any, Any]:
        """As for any policy, but the state is its memory. Given none, it goes on from its own."""
        count = 1 if isinstance(observation, Mapping) else len(np.atleast_2d(observation))
        shape = count, *self._dogs.memory_shape
        if state is not None:
            self._memory = real_array("the state", state[0], shape).astype(np.float32)
            self._episodes = self._episodes or (self.batch.episode_seeds, [*self.batch.generators])
        elif self._memory.shape != shape:
            self._memory = np.zeros(shape, np.float32)
        actions, _ = super().predict(observation, None, episode_start)
        return actions, (self._memory.copy(),)

    def to_torch(self) -> "torch.nn.Module":
        """From observations and a memory, or None at first, to the actions and the next memory."""
        self._check_exportable()
        return copy.deepcopy(self._dogs)

    def to_onnx(self, path: PathLike) -> None:
        """Writes what one dog runs, on positions, headings and ranges in the config's units."""
        import torch

        from herding_agents.policies.networks.export import write_onnx
        from herding_agents.policies.networks.recurrent.on_board import OnBoard

        self._check_exportable()
        rays = self.config.sensing.rays or getattr(self.actor.features, "rays", 0)
        dog = OnBoard(self._dogs.actor, self.config, rays).eval()
        outputs = dict.fromkeys(dog.outputs, ())
        write_onnx(dog, dog.examples(), outputs, path, torch.float64, dog.meanings())

    def _run_network(self, observations: Floats) -> Any:
        import torch

        inputs = map(torch.from_numpy, [observations.astype(np.float32), self._memory])
        with repeatable_torch(), torch.inference_mode():
            actions, self._memory = (part.numpy() for part in self._dogs.in_blocks(*inputs))
        return actions.astype(float)


def maker_of_network(path: Path) -> PolicyMaker:
    """It takes the env's observation if that shows enough, and else the one it was trained on."""
    actor = load_actor(path)

    def observation_in(config: Config) -> str:
        fits = not (actor.wrapper or actor.features.misfit(config))
        return config.task.observation if fits else actor.features.observation

    make, files = policy_of(actor), {"": policy_file(path)}
    rays = getattr(actor.features, "rays", 0)
    return PolicyMaker(make, observation_in, files=files, saved_wrapper=actor.wrapper, rays=rays)


def policy_of(actor: Actor) -> Callable[[Batch], LearnedPolicy]:
    is_recurrent = isinstance(actor.network, RecurrentNetwork)
    return functools.partial(RecurrentPolicy if is_recurrent else LearnedPolicy, actor=actor)

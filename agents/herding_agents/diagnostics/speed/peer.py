"""sb3-contrib's RecurrentPPO, given all that `recurrent-ppo` has but its learner and its memory."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from herding_agents.policies.base import Policy
from herding_agents.policies.networks.recurrent.sets import Columns, Sets, sets_of, turned_back
from herding_agents.training.envs import TrainingEnvs
from herding_env import Config
from herding_env.arrays import Floats32
from herding_env.envs.batch import Batch


class _FlatSets:
    """The `Sets` of each view as a row, so that they too are worked out only once."""

    def __init__(self, config: Config) -> None:
        self._columns = Columns.of(config)

    def read(self, views: Floats32) -> Floats32:
        self.sets, self._turn = sets_of(views, self._columns)
        return torch.cat([part.flatten(1) for part in self.sets], 1).numpy()

    def to_actions(self, outputs: Floats32) -> Floats32:
        return turned_back(torch.as_tensor(outputs), self._turn).numpy()


class _Encoder(BaseFeaturesExtractor):
    def __init__(self, space: Box, settings: Any, example: Sets) -> None:
        super().__init__(space, settings.net_arch[0])
        self.encoder, self._shapes = settings.encoder(example), [one.shape[1:] for one in example]

    def forward(self, rows: torch.Tensor) -> Any:
        parts = zip(rows.split([*map(math.prod, self._shapes)], 1), self._shapes, strict=True)
        return self.encoder(Sets(*(part.reshape(len(rows), *shape) for part, shape in parts)))


class _Envs(VecEnv):
    def __init__(self, envs: TrainingEnvs) -> None:
        self._envs, self.flat = envs, _FlatSets(envs.config)
        super().__init__(
            envs.num_envs, Box(-np.inf, np.inf, self.reset().shape[1:]), envs.action_space
        )

    def reset(self) -> Any:
        return self.flat.read(self._envs.observations)

    def step_async(self, actions: Any) -> None:
        self._actions = self.flat.to_actions(actions)

    def step_wait(self) -> Any:
        _, _, rewards, last, terminated, truncated = self._envs.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in rewards]
        if len(cut := np.flatnonzero(truncated)):
            for env, row in zip(cut, self.flat.read(last[cut]), strict=True):
                infos[env] = {"TimeLimit.truncated": True, "terminal_observation": row}
        return self.reset(), rewards, terminated | truncated, infos

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr  # type: ignore[assignment]


class _Policy(Policy):
    def __init__(self, batch: Batch, model: RecurrentPPO) -> None:
        super().__init__(batch)
        self._model, self._flat, self._state = model, _FlatSets(batch.config), None

    def act(self, observations: Floats32) -> Floats32:
        rows = self._flat.read(observations)
        outputs, self._state = self._model.predict(rows, self._state, deterministic=True)  # type: ignore[assignment]
        return self._flat.to_actions(outputs)


def peer_learner(
    settings: Any, envs: TrainingEnvs
) -> tuple[Callable[[], object], Callable[[], Any]]:
    """What learns from one rollout, and what gives its policy."""
    env = _Envs(envs)
    model = RecurrentPPO(
        "MlpLstmPolicy",
        VecNormalize(env, norm_obs=False, gamma=settings.gamma),
        learning_rate=lambda _: settings.learning_rate_at(envs.steps),
        n_steps=settings.rollout_steps,
        n_epochs=settings.epochs,
        **settings.model_dump(include={"batch_size", "gamma", "gae_lambda", "clip_range", "seed"}),
        policy_kwargs={
            "features_extractor_class": _Encoder,
            "features_extractor_kwargs": {"settings": settings, "example": env.flat.sets},
            "lstm_hidden_size": settings.memory,
            "net_arch": list(settings.net_arch[1:]),
            "activation_fn": torch.nn.ReLU,
            "log_std_init": math.log(settings.exploration),
            "optimizer_kwargs": {"fused": True},
        },
        device="cpu",
    )
    learn = functools.partial(model.learn, 1, reset_num_timesteps=False)
    return learn, lambda: functools.partial(_Policy, model=model)

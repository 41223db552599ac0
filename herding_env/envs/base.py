"""What the single, vector and multi-agent envs have in common."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from herding_env.config import Config
from herding_env.config.scenarios import ConfigLike, ScenarioLike, load_config
from herding_env.config.schema.fields import choose
from herding_env.envs.batch import Batch
from herding_env.envs.snapshot import Snapshot
from herding_env.errors import InputError

FPS = 30
METADATA = {"render_modes": ["rgb_array", "human"], "render_fps": FPS}


def action_box(dogs: int, dimensions: int = 2) -> "spaces.Box[np.float32]":
    return spaces.Box(-1, 1, (dogs * dimensions,), np.float32)


def batch_of(env: object) -> Batch:
    """The batch under a herding env of any kind, however it is wrapped.

    Of a vector env that holds separate single envs, it is the first one's.
    """
    inner = getattr(env, "unwrapped", env)
    if isinstance(found := getattr(inner, "batch", inner), Batch):
        return found
    if envs := getattr(inner, "envs", None):
        return batch_of(envs[0])
    raise InputError(f"expected a herding env in this process, got {type(inner).__name__}")


class BatchEnv:
    """An env over a `Batch`. It offers the batch's config, its saved state and its target."""

    batch: Batch
    render_mode: str | None
    _spec: EnvSpec | None = None

    def _open(
        self,
        count: int,
        scenario: ScenarioLike,
        config: ConfigLike,
        render_mode: str | None,
        lammps_commands: Sequence[str],
    ) -> None:
        modes = METADATA["render_modes"]
        self.render_mode = (
            None if render_mode is None else choose("render_mode", render_mode, modes)
        )
        self.batch = Batch(load_config(scenario, config), count, lammps_commands)

    @property
    def config(self) -> Config:
        """The scenario with every change applied."""
        return self.batch.config

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's record of how the env was made, with the env's own limit on steps."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # A limit in the registry would cut longer horizons short.
        steps = spec.max_episode_steps or self._step_limit() if spec else None
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=steps)

    def get_state(self) -> Snapshot:
        """All that `set_state` needs to continue from here exactly, later resets included."""
        return self.batch.snapshot()

    def set_state(self, snapshot: Snapshot) -> None:
        """Continues from the result of `get_state`, of this env or one with the same physics."""
        self.batch.restore(snapshot)

    def set_target(self, target: Any) -> None:
        """Moves the target for the rest of the episode. The next observation shows it."""
        self.batch.set_targets(target)

    def _step_limit(self) -> int:
        return self.batch.episode_steps

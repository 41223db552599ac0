"""What the trainer asks of any way of learning."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gymnasium.vector import VectorEnv

from herding_agents.policies.features import Features
from herding_agents.policies.networks import Arrays, Network
from herding_env import Config

AnyVectorEnv = VectorEnv[Any, Any, Any]
Wrapper = Callable[[AnyVectorEnv], AnyVectorEnv]


class Setup(NamedTuple):
    """What a learner is to learn on."""

    config: Config
    variants: list[Config]
    """`config` with each of `training.variants` applied."""
    wrapper: Wrapper | None = None
    """To be put round every vector env that it opens."""
    first_step: int = 0
    """Where a resumed run has got to, so that it can draw new random numbers."""


class Learner:
    """Opens its own envs, and learns in them. The trainer evaluates, logs and saves it."""

    features: Features
    """Those of its network."""
    step: int
    """The env steps that it has taken."""
    sees_wrapped_observations = False
    """The wrapper has changed the observation space."""

    def learn(self, steps: int) -> Mapping[str, float]:
        """Takes at least this many steps, and returns values to plot, by TensorBoard's tag.

        It raises `FloatingPointError` if it has diverged.
        """
        raise NotImplementedError

    def network(self) -> Network:
        """A copy of its policy, without exploration."""
        raise NotImplementedError

    def state(self) -> tuple[dict[str, int], Arrays]:
        """The counters and arrays that it needs to go on. They are saved before the next step."""
        raise NotImplementedError

    def restore(self, step: int, counters: Mapping[str, int], arrays: Arrays) -> None:
        """Goes on from an earlier learner's `step` and `state`."""
        raise NotImplementedError

    def close(self) -> None:
        """Closes its envs."""

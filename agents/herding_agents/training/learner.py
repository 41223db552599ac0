"""What the training loop asks of any way of learning."""

from collections.abc import Mapping
from typing import NamedTuple

from herding_agents.policies.networks import Arrays, Network
from herding_agents.policies.networks.actor import Actor
from herding_agents.training.envs import Experience, TrainingEnvs
from herding_env.arrays import Floats, Floats32


class Setup(NamedTuple):
    """What a new learner is given."""

    envs: TrainingEnvs
    """The loop steps them. They have the sizes, and count the steps."""
    initial: Actor | None = None
    """The policy of `training.init`, unless a checkpoint is about to be restored."""


class Learner:
    """Acts, stores, updates, and gives and restores its state. Arrays have a row for each agent."""

    wants_more = False
    """It is in the middle of a rollout. Only between rollouts is it updated or saved."""

    def act(self, observations: Floats32) -> Floats | Floats32:
        """The network's outputs, with exploration."""
        raise NotImplementedError

    def store(self, experience: Experience) -> None:
        """Takes what came of the latest `act`."""
        raise NotImplementedError

    def update(self) -> Mapping[str, float]:
        """Learns from what it has stored, and returns any values to plot, by TensorBoard's tag."""
        raise NotImplementedError

    def network(self) -> Network:
        """A copy of its policy, without exploration."""
        raise NotImplementedError

    def state(self) -> Arrays:
        """All that decides what it does next. The arrays are saved before the next `act`."""
        raise NotImplementedError

    def restore(self, state: Arrays) -> None:
        """Goes on from another learner's `state`. The envs have already been restored."""
        raise NotImplementedError

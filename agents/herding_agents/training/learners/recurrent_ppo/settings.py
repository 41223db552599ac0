"""The settings of `recurrent-ppo`, and the parts of it that a subclass may replace."""

from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from herding_agents.training.settings import TrainingConfig, Widths
from herding_env import ConfigError
from herding_env.config.schema.fields import Count, Fraction, NonNegative, Positive, Whole

if TYPE_CHECKING:
    import torch

    from herding_agents.policies.networks.recurrent.layers import RecurrentActor
    from herding_agents.policies.networks.recurrent.sets import Sets
    from herding_agents.training.learners.recurrent_ppo.update import Lesson

_LAST_SIGMA = 0.3


class RecurrentSettings(TrainingConfig):
    on_policy = serves_any_scenario = cuts_solved_episodes = True
    observation = "entities"

    total_timesteps: Count = 5_000_000
    """Or total_timesteps. Env steps in all, summed over the envs."""
    n_envs: Annotated[Count, Field(le=4096)] = 128
    """Or n_envs. Envs that run side by side."""
    episode_time: Positive | None = None
    """The length of a training episode, to within a fifteenth. Unset: 240, or at most 800 steps."""
    stray_distance: NonNegative | None = None
    """An episode is cut once a dog strays this far. Unset: 2.5, or never if sheep can be hidden."""
    curriculum: bool = True
    """In a scenario with levels, begins with easy ones, and adds harder ones as they are solved."""
    net_arch: Widths = (128, 64)
    """Or net_arch. The width of the encoder's output, and then of each layer after the memory."""
    memory: Annotated[Whole, Field(le=4096)] = 32
    """How many numbers each dog remembers. With 0 it has no memory."""
    compass: bool = False
    """Tells a point dog which way +x lies, so that it can learn a map that is always the same."""
    critic_observation: str = "overview"
    """What only the critic sees, or none."""
    learning_rate: Positive = 2e-3
    """At the start. It falls linearly to a twentieth."""
    gamma: Fraction = 0.985
    """Or gamma. The discount for each step."""
    gae_lambda: Fraction = 0.9
    """λ of generalised advantage estimation."""
    clip_range: Positive = 0.2
    """ε of the clipped objective."""
    rollout_steps: Annotated[Count, Field(ge=2, le=10_000)] = 32
    """Or n_steps. Steps of each env between updates. The memory learns over as many."""
    epochs: Annotated[Count, Field(le=100)] = 2
    """How often each rollout is learnt from."""
    batch_size: Annotated[Count, Field(ge=2, le=65_536)] = 1024
    """About how many dogs' steps are in a minibatch, which takes whole sequences."""
    exploration: Positive = 0.4
    """The standard deviation of each action at the start. It falls to 0.3 of that."""
    persistence: Annotated[Fraction, Field(lt=1)] = 0.9
    """The correlation of that noise from step to step. It falls to 0 halfway through the run."""
    learning_starts: Whole = 100_000
    """Or learning_starts. After init, the steps that train only the critic."""
    credit: NonNegative = 1.0
    """The weight of the task's `credit` to each dog, which is added to the team's reward."""
    teacher: str | None = None
    """Any policy. At first the network learns to do what that would do in its place."""
    imitation_steps: Count = 1_000_000
    """Over these env steps, the teacher's share of the loss falls from all to none."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the network is trained. The envs stay on the CPU."""
    evaluation_interval: Count = 1_000_000
    """Env steps between evaluations, each of which saves a checkpoint. The first few are closer."""

    def encoder(self, example: "Sets") -> "torch.nn.Module":
        """A new module from `Sets` to (views, features). `example` shows each token's width."""
        from herding_agents.policies.networks.recurrent.layers import SetEncoder

        return SetEncoder(example, self.net_arch[0])

    def blank_actor(self, axes: int) -> "RecurrentActor":
        """An untrained network for a world with so many dimensions."""
        from herding_agents.policies.networks.recurrent.layers import RecurrentActor
        from herding_agents.policies.networks.recurrent.sets import example_sets

        example = example_sets(axes)
        actor = RecurrentActor(self.encoder(example), example, self.memory, self.net_arch[1:], axes)
        actor.has_compass = self.compass
        return actor

    def torch_device(self) -> "torch.device":
        import torch

        if self.device == "cuda" and not torch.cuda.is_available():
            raise ConfigError("training.device is cuda, but this build of torch finds no GPU")
        return torch.device(self.device)

    def lesson_at(self, step: int, rows: list[int]) -> "Lesson":
        """For the rollout that begins there, in which each variant has so many `rows`.

        The step seeds it, so no generator need be saved.
        """
        from herding_agents.training.learners.recurrent_ppo.update import Lesson

        lengths = [own.imitation_steps or self.imitation_steps for own in self.variant_trainings()]
        shares = (1 - step / np.repeat(lengths, rows)).clip(0) * bool(self.teacher)
        return Lesson(
            self.epochs,
            self.batch_size,
            self.clip_range,
            sigma=self.exploration * _LAST_SIGMA ** min(step / self.total_timesteps, 1),
            rho=self.persistence * max(1 - 2 * step / self.total_timesteps, 0),
            imitation=shares.astype(np.float32),
            learning_rate=self.learning_rate_at(step),
            holds_actor=bool(self.init) and step < self.learning_starts,
            random=np.random.default_rng([self.seed, step]),
        )

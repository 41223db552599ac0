"""An experiment: the config of an env, and a `training` section."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from herding_agents.evaluation.seeds import MAX_SEED
from herding_agents.policies.base import PolicyError
from herding_agents.policies.features import Features, Frame
from herding_env import Config, ConfigError, load_config
from herding_env.config.fields import Count, Fraction, NonNegative, Positive, Section, Whole
from herding_env.config.scenarios import ConfigLike, file_names, settings_of

Width = Annotated[Count, Field(le=4096)]


class TrainingConfig(Section):
    """How a policy is trained."""

    algorithm: Literal["ddpg", "td3", "sac", "ppo"] = "ddpg"
    """ddpg, td3, sac or ppo."""
    seed: Annotated[Whole, Field(le=MAX_SEED)] = 0
    """Decides the whole run."""
    steps: Count = 1_500_000
    """Env steps in all, summed over the envs."""
    envs: Annotated[Count, Field(le=4096)] = 64
    """Envs that run side by side."""
    frame: Frame = "dog"
    """The axes that the network sees and acts in: dog or world."""
    episode_time: Positive = 150.0
    """The length of a training episode. Evaluation uses task.horizon."""
    variants: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=64)] = ({},)
    """Changes to the env's config. Each gets an equal share of the envs, and of evaluation."""
    network: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)] = (128, 128)
    """The widths of the hidden layers."""
    learning_rate: Positive = 1e-3
    """At the start. It falls linearly to a twentieth."""
    discount: Fraction = 0.98
    """γ, per step."""
    batch_size: Annotated[Count, Field(ge=2, le=65_536)] = 256
    """Transitions in each update."""
    buffer_size: Annotated[Count, Field(le=20_000_000)] = 400_000
    """Transitions that are kept. Not for ppo."""
    warm_up: Whole = 10_000
    """Random steps before the first update. Not for ppo."""
    return_steps: Annotated[Count, Field(le=100)] = 5
    """Rewards that are summed before the critic's estimate takes over. Not for ppo."""
    target_rate: Fraction = 0.02
    """τ: how fast the target networks follow. Not for ppo."""
    exploration: NonNegative = 0.4
    """The action noise of the noisiest env; the others range down to a tenth. For ddpg and td3."""
    rollout_steps: Annotated[Count, Field(ge=2, le=10_000)] = 64
    """Steps of each env between updates. Only for ppo."""
    evaluation_interval: Count = 150_000
    """Env steps between evaluations, each of which also saves a checkpoint."""
    evaluation_episodes: Annotated[Count, Field(le=10_000)] = 48
    """Validation starts in each evaluation."""


@dataclasses.dataclass(frozen=True)
class Experiment:
    env: Config
    training: TrainingConfig

    @property
    def features(self) -> Features:
        return Features.of(self.env, self.training.frame)

    def variant_configs(self) -> list[Config]:
        return [load_config(None, self.as_dict(), change) for change in self.training.variants]

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as in a config file."""
        training = self.training.model_dump(mode="json")
        return {**self.env.model_dump(mode="json"), "training": training}


def load_experiment(scenario: str | None = None, *layers: ConfigLike) -> Experiment:
    """As `load_config`, and with the layers' `training` sections."""
    training: dict[str, Any] = {}
    for layer in layers:
        section = settings_of(layer).get("training") or {}
        if not isinstance(section, Mapping):
            raise ConfigError(f"training: must be a section of settings, got {section!r:.60}")
        training |= section
    experiment = Experiment(
        load_config(scenario, *layers),
        TrainingConfig.parse(training, source=file_names(layers), section="training"),
    )
    _check(experiment)
    return experiment


def _check(experiment: Experiment) -> None:
    training = experiment.training
    if not experiment.env.dogs.count:
        raise ConfigError("dogs.count is 0, so there is nobody to train")
    for key in ("envs", "evaluation_episodes"):
        if getattr(training, key) < len(training.variants):
            raise ConfigError(f"training.{key} must be at least the number of training.variants")
    if training.buffer_size < training.envs * training.return_steps:
        raise ConfigError("training.buffer_size must be at least envs × return_steps")
    try:
        for config in experiment.variant_configs():
            experiment.features.check_fit(config)
    except (ConfigError, PolicyError) as error:
        raise ConfigError(f"one network cannot serve training.variants: {error}") from None

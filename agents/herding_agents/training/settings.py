"""The `training` section of a config, and Stable-Baselines3's names for its keys."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import Field, field_validator, model_validator

from herding_agents.evaluation.seeds import MAX_SEED
from herding_agents.policies.flock_features import Frame
from herding_env import ConfigError
from herding_env.config.fields import Count, Fraction, NonNegative, Positive, Section, Whole
from herding_env.errors import suggest
from herding_env.plugins import Registry
from herding_env.tasks.observations import OBSERVATIONS

Width = Annotated[Count, Field(le=4096)]


class TrainingConfig(Section):
    """How a policy is trained. `Algorithm` adds the learner to it."""

    on_policy: ClassVar[bool] = False
    """It learns from its latest steps alone, and keeps no replay buffer."""

    algorithm: str = "ddpg"
    """ddpg, td3, sac, ppo or a registered name."""
    seed: Annotated[Whole, Field(le=MAX_SEED)] = 0
    """Decides the whole run."""
    steps: Count = 1_500_000
    """Or total_timesteps. Env steps in all, summed over the envs."""
    envs: Annotated[Count, Field(le=4096)] = 64
    """Or n_envs. Envs that run side by side."""
    frame: Frame = "dog"
    """The axes that the network sees and acts in: dog or world."""
    episode_time: Positive = 150.0
    """The length of a training episode, to within a fifteenth. Evaluation uses task.horizon."""
    leash: NonNegative = 2.5
    """A training episode is cut once a dog is this many scale.length beyond its start. 0: never."""
    variants: Annotated[tuple[dict[str, Any], ...], Field(min_length=1, max_length=64)] = ({},)
    """Changes to the env's config. Each gets an equal share of the envs, and of evaluation."""
    network: Annotated[tuple[Width, ...], Field(min_length=1, max_length=8)] = (128, 128)
    """Or net_arch. The widths of the hidden layers."""
    critic_observation: str = "auto"
    """What only the critic sees, or none. With auto it is summary, if the actor sees less."""
    init: str | None = None
    """A shipped network, a run or a policy file, whose weights the actor starts from."""
    learning_rate: Positive = 1e-3
    """At the start. It falls linearly to a twentieth."""
    discount: Fraction = 0.98
    """Or gamma. The discount for each step."""
    batch_size: Annotated[Count, Field(ge=2, le=65_536)] = 256
    """Transitions in each update."""
    buffer_size: Annotated[Count, Field(le=20_000_000)] = 400_000
    """Transitions that are kept. Not for ppo."""
    warm_up: Whole = 10_000
    """Or learning_starts. Random steps at first; after init, steps that train only the critic."""
    return_steps: Annotated[Count, Field(le=100)] = 5
    """Or n_steps. Rewards that are summed before the critic's estimate takes over. Not for ppo."""
    target_rate: Fraction = 0.02
    """Or tau. How fast the target networks follow. Not for ppo."""
    exploration: NonNegative = 0.4
    """The action noise of the noisiest env; the others range down to a tenth. For ddpg and td3."""
    compiled_update: bool | None = None
    """Whether ddpg and td3 use the fast update. Unset: unless the algorithm changes the network."""
    rollout_steps: Annotated[Count, Field(ge=2, le=10_000)] = 64
    """Or, for ppo, n_steps. Steps of each env between updates. Only for ppo."""
    evaluation_interval: Count = 150_000
    """Env steps between evaluations, each of which saves a checkpoint. The first few are closer."""
    evaluation_episodes: Annotated[Count, Field(le=10_000)] = 48
    """Validation starts in each evaluation."""

    @classmethod
    def sb3_names(cls) -> dict[str, str]:
        """Stable-Baselines3's name for each key that has another here."""
        return {
            "total_timesteps": "steps",
            "n_envs": "envs",
            "net_arch": "network",
            "gamma": "discount",
            "tau": "target_rate",
            "learning_starts": "warm_up",
            "n_steps": "rollout_steps" if cls.on_policy else "return_steps",
        }

    @classmethod
    def with_our_names(cls, section: Mapping[str, Any]) -> dict[str, Any]:
        names = cls.sb3_names()
        for theirs, ours in names.items():
            if theirs in section and ours in section:
                raise ConfigError(f"training.{theirs} and training.{ours} are one key; give one")
        return {names.get(key, key): value for key, value in section.items()}

    @model_validator(mode="before")
    @classmethod
    def _rename(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        named = ALGORITHMS[ALGORITHMS.find(given["algorithm"])] if "algorithm" in given else cls
        return named.with_our_names(given)

    @classmethod
    def _suggest(cls, key: object) -> str:
        return suggest(key, [*cls.model_fields, *cls.sb3_names()])

    @field_validator("algorithm", mode="before")
    @classmethod
    def _known_algorithm(cls, name: object) -> str:
        return ALGORITHMS.find(name)

    @field_validator("critic_observation", mode="before")
    @classmethod
    def _known_observation(cls, name: object) -> str:
        word = str(name).strip().lower()
        return word if word in ("auto", "none") else OBSERVATIONS.find(name)


ALGORITHMS = Registry[type[TrainingConfig]]("algorithm")

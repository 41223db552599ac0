"""The `training` section of a config."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import ConfigDict, Field, field_validator, model_validator

from herding_agents.evaluation.seeds import MAX_SEED
from herding_agents.policies.features import Frame
from herding_env import Config, ConfigError, load_config
from herding_env.arrays import Floats, Integers
from herding_env.config.layers import read_layer
from herding_env.config.schema.fields import Count, Fraction, NonNegative, Positive, Section, Whole
from herding_env.errors import suggest
from herding_env.observations import OBSERVATIONS
from herding_env.plugins import Registry

Widths = Annotated[tuple[Annotated[Count, Field(le=4096)], ...], Field(min_length=1, max_length=8)]
MAX_VARIANTS = 64

# In code these settings have Stable-Baselines3's names. Files store them under these keys.
_SB3_KEYS = {
    "total_timesteps": "steps",
    "n_envs": "envs",
    "net_arch": "network",
    "gamma": "discount",
    "tau": "target_rate",
    "learning_starts": "warm_up",
}
_KEYS = _SB3_KEYS | {"stray_distance": "leash"}
_ATTRIBUTES = {key: name for name, key in _KEYS.items()}


class VariantTraining(Section):
    """The `training` section of one of `training.variants`."""

    weight: Positive = 1.0
    """Its share of the envs is in proportion to this."""
    episode_time: Positive | None = None
    """In place of the run's."""
    teacher: str | None = None
    """Likewise."""
    imitation_steps: Count | None = None
    """Likewise."""


class TrainingConfig(Section):
    """How a policy is trained. `Algorithm` adds the learner to it."""

    model_config = ConfigDict(alias_generator=lambda name: _KEYS.get(name, name))

    on_policy: ClassVar[bool] = False
    """It learns from its latest steps alone, and keeps no replay buffer."""
    plays_generations: ClassVar[bool] = False
    """Its learner resets all envs together, so they neither stagger nor restart their episodes."""
    cuts_solved_episodes: ClassVar[bool] = False
    """An episode that has succeeded is cut short, so that its steps go to unsolved ones."""
    observation: ClassVar[str | None] = None
    """The only `task.observation` that it can learn from, if there is just one."""
    serves_any_scenario: ClassVar[bool] = False
    """Its network fits any counts of animals, so `variants` may name other scenarios."""

    algorithm: str = "ddpg"
    """ddpg, td3, sac, ppo, recurrent-ppo, es or a registered name."""
    seed: Annotated[Whole, Field(le=MAX_SEED)] = 0
    """Decides the whole run."""
    total_timesteps: Count = 1_500_000
    """Or total_timesteps. Env steps in all, summed over the envs."""
    n_envs: Annotated[Count, Field(le=4096)] = 64
    """Or n_envs. Envs that run side by side."""
    frame: Frame = "dog"
    """The axes that the network sees and acts in: dog or world."""
    episode_time: Positive | None = 150.0
    """The length of a training episode, to within a fifteenth. Unset: 240, or at most 800 steps."""
    stray_distance: NonNegative | None = 2.5
    """A training episode is cut once a dog is this many scale.length beyond its start. 0: never."""
    variants: tuple[dict[str, Any], ...] = ({},)
    """Up to 64 changes to the env's config. Each has a share of the envs and of evaluation."""
    curriculum: bool = False
    """In a scenario with levels, begins with easy ones, and adds harder ones as they are solved."""
    net_arch: Widths = (128, 128)
    """Or net_arch. The widths of the hidden layers."""
    critic_observation: str = "auto"
    """What only the critic sees, or none. With auto it is summary, if the actor sees less."""
    init: str | None = None
    """A shipped network, a run or a policy file, whose weights the actor starts from."""
    wrapper: str | None = None
    """The name of a Gymnasium vector wrapper for the envs of training and of evaluation."""
    learning_rate: Positive = 1e-3
    """At the start. It falls linearly to a twentieth."""
    gamma: Fraction = 0.98
    """Or gamma. The discount for each step."""
    batch_size: Annotated[Count, Field(ge=2, le=65_536)] = 256
    """Transitions in each update."""
    buffer_size: Annotated[Count, Field(le=20_000_000)] = 400_000
    """Transitions that are kept. Not for ppo."""
    learning_starts: Whole = 10_000
    """Or learning_starts. Random steps at first; after init, steps that train only the critic."""
    return_steps: Annotated[Count, Field(le=100)] = 5
    """Or n_steps. Rewards that are summed before the critic's estimate takes over. Not for ppo."""
    tau: Fraction = 0.02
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

    def as_dict(self) -> dict[str, Any]:
        """Every setting, as in a config file."""
        return self.model_dump(mode="json", by_alias=True)

    def variant_configs(self, env: Config) -> list[Config]:
        """`env` under each of `variants`. One that names a scenario begins from that instead."""
        configs = []
        for change in self.variants:
            layer = read_layer(change, "training.variants").without("training")
            if "scenario" in layer.settings:
                configs.append(load_config(None, layer, {"task.observation": env.task.observation}))
            else:
                configs.append(load_config(None, env, layer) if layer.settings else env)
        return configs

    def variant_trainings(self) -> list[VariantTraining]:
        sections = (read_layer(change).settings.get("training") for change in self.variants)
        return [
            VariantTraining.parse(one, section="training.variants.training") for one in sections
        ]

    def envs_of_variants(self) -> list[Integers]:
        """Each has one env. The rest go, one by one, to whichever is furthest below its share."""
        weights = np.array([own.weight for own in self.variant_trainings()])
        counts = np.ones(len(weights), int)
        for _ in range(self.n_envs - len(weights)):
            counts[(counts / weights).argmin()] += 1
        return np.split(np.arange(self.n_envs), counts.cumsum()[:-1])

    def episode_time_in(self, config: Config) -> float:
        return self.episode_time or min(240, 800 * config.engine.control_period)

    def stray_distance_in(self, config: Config) -> float:
        """A dog that must search for its flock has to go far from it."""
        default = 0 if config.sensing.hides_sheep else 2.5
        return default if self.stray_distance is None else self.stray_distance

    def learning_rate_at(self, step: int) -> float:
        return self.learning_rate * (1 - 0.95 * min(step / self.total_timesteps, 1))

    def noise_scales(self, rows: int) -> Floats:
        """A column of each agent's action noise."""
        return self.exploration * np.geomspace(1, 0.1, rows)[:, None]

    @classmethod
    def stored_keys(cls) -> list[str]:
        return [_KEYS.get(name, name) for name in cls.model_fields]

    @classmethod
    def sb3_names(cls) -> dict[str, str]:
        """The key for each of Stable-Baselines3's names that is another in a file."""
        return _SB3_KEYS | {"n_steps": "rollout_steps" if cls.on_policy else "return_steps"}

    @classmethod
    def with_stored_keys(cls, section: Mapping[str, Any]) -> dict[str, Any]:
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
        # A subclass may have declared a setting under its key, to give it another default.
        defaults = {
            key: cls.model_fields[key].default for key in cls.model_fields.keys() & _ATTRIBUTES
        }
        return defaults | named.with_stored_keys(given)

    if not TYPE_CHECKING:  # So that the type checker holds this package to one name.

        def __getattr__(self, key: str) -> Any:
            is_key = key in _ATTRIBUTES
            return getattr(self, _ATTRIBUTES[key]) if is_key else super().__getattr__(key)

    @classmethod
    def _has_key(cls, key: object) -> bool:
        return key in cls.stored_keys()

    @classmethod
    def _suggest(cls, key: object) -> str:
        return suggest(key, [*cls.stored_keys(), *cls.sb3_names()])

    @field_validator("variants", mode="before")
    @classmethod
    def _within_limit(cls, variants: Any) -> Any:
        if isinstance(variants, list | tuple) and not 1 <= len(variants) <= MAX_VARIANTS:
            raise ValueError(f"there must be from 1 to {MAX_VARIANTS}, got {len(variants):,}")
        return variants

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

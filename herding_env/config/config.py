"""The typed config of an env, how it is resolved, and the checks that span its sections."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

from pydantic import (
    Field,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from herding_env.config import layering, unused
from herding_env.config.layers import Layer, file_names, flatten, read_layer, upgraded
from herding_env.config.rewards import RewardWeights
from herding_env.config.scenario_files import find_scenario
from herding_env.config.schema.dogs import DOG_MODELS, Dogs
from herding_env.config.schema.easiest import Easiest
from herding_env.config.schema.fields import Count, Section, choose
from herding_env.config.schema.flock import MODELS, FlockModel
from herding_env.config.schema.reasons import Reason, decided_by
from herding_env.config.schema.sections import EngineConfig, Randomise, Scale, Sensing, StartConfig
from herding_env.config.schema.terrain import Terrain
from herding_env.config.schema.variation import Variation
from herding_env.config.task import TASKS, Difficulty, PenRadius, TaskConfig
from herding_env.formats import FORMAT_VERSION
from herding_env.identity import Plugin
from herding_env.plugins import Registry, records_of

MAX_EPISODE_STEPS = 10_000_000

_UNCHECKED = "unchecked"


def _as_registered(section: Any, kinds: Registry[Any], key: str, default: str) -> Any:
    """A section's settings as an instance of the class that their `key` names."""
    if not isinstance(section, Mapping | None):
        return section
    values = dict(section or {})
    if key in values:
        values[key] = kinds.find(values[key])
    kind = kinds[values.get(key, default)]
    return (kind.with_keys(values) if kinds is TASKS else kind).model_validate(values)


class Config(Section):
    """Every setting of an env.

    `Config(scenario="pen", flock={"size": 9})` is that scenario with that change, as `load_config`
    gives it. Without `scenario`, it stands for the fields that were given, over any scenario.
    """

    version: Count = FORMAT_VERSION
    """The version of this format."""
    stored: bool = True
    """Marks a config that is written out in full. Leave it out of a file that you write by hand."""
    scenario: str = "random"
    """The scenario that the other settings are laid over: its name, or its file's."""
    flock: SerializeAsAny[FlockModel] = Field(default_factory=lambda: MODELS["cohesion"].parse({}))
    dogs: SerializeAsAny[Dogs] = Field(default_factory=Dogs)
    task: SerializeAsAny[TaskConfig] = Field(default_factory=lambda: TASKS[TASKS.default].parse({}))
    reward: RewardWeights = Field(default=cast(RewardWeights, None), validate_default=True)
    start: StartConfig = Field(default_factory=StartConfig)
    sensing: Sensing = Field(default_factory=Sensing)
    scale: Scale = Field(default_factory=Scale)
    terrain: Terrain = Field(default_factory=Terrain)
    randomise: Randomise = Field(default_factory=Randomise)
    variation: Variation = Field(default_factory=Variation)
    easiest: Easiest = Field(default_factory=Easiest)
    engine: EngineConfig = Field(default_factory=EngineConfig)

    @property
    def episode_steps(self) -> int:
        return max(1, math.ceil(self.task.horizon / self.engine.control_period - 1e-9))

    @property
    def hold_steps(self) -> int:
        """The steps at the end of an episode over which success and the hold error are judged."""
        steps = math.ceil(self.task.hold_time / self.engine.control_period - 1e-9)
        return min(max(steps, 1), self.episode_steps) if self.task.hold_time else 0

    @property
    def relative_radius(self) -> float:
        """The flock's radius at rest, relative to that of 30 sheep at this `scale.length`."""
        scaling = self.scale.length / 100 if self.flock.has_own_length else 1
        return self.flock.relative_radius() / scaling

    @property
    def pen_radius(self) -> float:
        """How far from its centre a flock may reach. A task with a key `pen_radius` can set it."""
        given: float | None = getattr(self.task, "pen_radius", None)
        return given or 0.6 * self.scale.length * self.relative_radius

    @property
    def dimensions(self) -> int:
        """The length of the last axis of every position, velocity and action."""
        return self.flock.dimensions

    @property
    def group_gap(self) -> float:
        """The flock model's. For a model that has none of its own, it follows `scale`."""
        is_default = type(self.flock).group_gap is FlockModel.group_gap
        return self.flock.group_gap() * (self.scale.length / 100 if is_default else 1)

    @property
    def has_levels(self) -> bool:
        """Whether its episodes have a difficulty."""
        return bool(self.easiest.dotted_keys())

    @property
    def difficulty(self) -> float | None:
        """That of every episode, if `task.difficulty` fixes it."""
        return self.task.difficulty if isinstance(self.task, Difficulty) else None

    def at_difficulty(self, difficulty: float) -> Self:
        """The config of one level: a plain one, with no `easiest` section."""
        changes = self.easiest.changes(self, difficulty)
        rules = changes.setdefault("task", {})
        rules |= {"pen_radius": self.pen_radius} if isinstance(self.task, PenRadius) else {}
        rules |= {"difficulty": None} if isinstance(self.task, Difficulty) else {}
        sections = {name: getattr(self, name).model_copy(update=changes[name]) for name in changes}
        cleared = Easiest.model_validate({name: dict.fromkeys(keys) for name, keys in self.easiest})
        return self.model_copy(update={**sections, "easiest": cleared})

    def plugins(self) -> list[Plugin]:
        """The record of each thing that this config names and herding does not ship."""
        names = [("flock model", self.flock.model), ("task", self.task.kind)]
        names += [("observation", self.task.observation), ("dog model", self.dogs.model)]
        names += [("layout", self.terrain.layout)] if self.terrain.layout else []
        return records_of(names + [("reward term", term) for term, _ in self.reward])

    def unused_keys(self) -> dict[str, str]:
        """The dotted keys, or whole sections, that have no effect in this config, each with why."""
        keys = unused.unused_in_start(self.start, self.terrain)
        keys |= self.dogs.unused_keys() | self.terrain.unused_keys()
        has_walls = self.terrain.has_walls
        keys |= self.sensing.unused_keys(self.task.observation, has_walls, self.dogs.count)
        keys |= self.variation.unused_keys(self.flock, self.dogs.count)
        keys |= decided_by("flock.model", self.flock.unused_keys(self))
        keys |= decided_by("task.kind", self.task.unused_in(self))
        if isinstance(self.task, Difficulty) and not self.has_levels:
            keys["task.difficulty"] = Reason("the config has no section {}", "easiest")
        reasons = ((key, unused.reason(key, keys)) for key in self.easiest.dotted_keys())
        keys |= {f"easiest.{key}": why for key, why in reasons if why}
        return keys | unused.unused_in_ranges(self.randomise, self.flock, self.dogs, keys)

    def replace(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes`, nested or dotted. None is refused for having no effect."""
        return self.from_layers(None, [read_layer(self), read_layer(changes)], strict=False)

    @classmethod
    def from_layers(cls, scenario: object, layers: Sequence[Layer], *, strict: bool = True) -> Self:
        """The one place where a config is resolved. `load_config` describes the arguments."""
        layers = [layer.without("training") for layer in layers]
        found = find_scenario(scenario, layers)
        stacked = layering.stack(found, layers, cls._write_out)
        settings = {**layering.merge(stacked), "scenario": found.label, "stored": True}
        config = cls.parse(settings, source=file_names(stacked))
        config.model_fields_set.remove("stored")  # As a layer, it holds only what was chosen.
        if strict:
            usual = layering.scenario_values(stacked[0], flatten(settings), cls._write_out)
            usual["dogs.model"] = stacked[0].values.get("dogs.model", "point")
            unused.refuse_unused(config.unused_keys(), stacked, dict(config), usual)
        return config

    @classmethod
    def _write_out(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """`settings` with every default, whether or not they would run."""
        try:
            complete = {**settings, "stored": True}
            return cls.model_validate(complete, context=_UNCHECKED).model_dump()
        except ValidationError:  # Resolving goes on, and reports it with its file.
            return settings

    @model_validator(mode="before")
    @classmethod
    def _lay_over_the_scenario(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or "scenario" not in given:
            return given
        if (settings := upgraded(given)).get("stored") is True:
            return settings
        resolved = cls.from_layers(None, [read_layer(settings)])
        return {name: section for name, section in resolved if name != "stored"}

    @field_validator("version")
    @classmethod
    def _upgrade_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"{version} is newer than this herding reads; upgrade herding")
        return FORMAT_VERSION

    @field_validator("flock", mode="before")
    @classmethod
    def _pick_model(cls, flock: Any) -> Any:
        return _as_registered(flock, MODELS, "model", "cohesion")

    @field_validator("dogs", mode="before")
    @classmethod
    def _pick_dogs(cls, dogs: Any) -> Any:
        return _as_registered(dogs, DOG_MODELS, "model", "point")

    @field_validator("task", mode="before")
    @classmethod
    def _pick_task(cls, task: Any) -> Any:
        return _as_registered(task, TASKS, "kind", TASKS.default)

    @field_validator("reward", mode="before")
    @classmethod
    def _lay_over_the_tasks_weights(cls, reward: Any, known: ValidationInfo) -> Any:
        if isinstance(reward, RewardWeights):
            reward = reward.model_dump(exclude_unset=True)
        if not isinstance(reward, Mapping | None) or "task" not in known.data:
            return reward
        given = dict(reward or {})
        weights = RewardWeights.model_validate({**known.data["task"].rewards, **given})
        weights.model_fields_set.intersection_update(given)
        return weights

    @field_validator("terrain")
    @classmethod
    def _follow_the_scale(cls, terrain: Terrain, known: ValidationInfo) -> Terrain:
        return terrain.at_scale(known.data["scale"].length) if "scale" in known.data else terrain

    @model_validator(mode="after")
    def _check(self, known: ValidationInfo) -> Self:
        if known.context == _UNCHECKED:
            return self
        self._check_sizes()
        self._check_model()
        if self.flock.has_inertia:
            self._check_friction()
        self._check_ranges()
        if self.has_levels:
            self._check_levels()
        return self

    def _check_sizes(self) -> None:
        if self.flock.size > self.flock.max_size:
            raise ValueError(
                f"flock.size {self.flock.size:,} is over the limit of {self.flock.max_size:,} "
                f"for the model '{self.flock.model}'"
            )
        if self.dogs.count > self.flock.max_dogs:
            raise ValueError(
                f"dogs.count {self.dogs.count} is over the limit of {self.flock.max_dogs} "
                f"for the model '{self.flock.model}'"
            )
        if self.episode_steps > MAX_EPISODE_STEPS:
            raise ValueError(f"task.horizon is over the limit of {MAX_EPISODE_STEPS:,} steps")
        if self.start.groups > self.flock.size:
            raise ValueError(
                f"start.groups {self.start.groups} is more than flock.size, {self.flock.size}"
            )
        if self.start.groups > 1 and self.terrain.torus:
            raise ValueError("start.groups cannot be used with terrain.torus")
        for key, points, count, count_key in [
            ("sheep", self.start.sheep, self.flock.size, "flock.size"),
            ("dogs", self.start.dogs, self.dogs.count, "dogs.count"),
        ]:
            if points is not None and len(points) != count:
                raise ValueError(
                    f"start.{key} has {len(points)} positions for {count} {key}; "
                    f"change {count_key}, or set start.{key} to null"
                )

    def _check_model(self) -> None:
        model = f"the flock model '{self.flock.model}'"
        if self.terrain.torus and not self.flock.works_on_torus:
            raise ValueError(f"terrain.torus cannot be used with {model}")
        if self.terrain.has_walls and self.dimensions != 2:
            raise ValueError(f"the walls of terrain are planar, and {model} has 3 dimensions")
        if self.engine.forces == "native":
            for feature, used in [
                (model, not self.flock.has_native_forces),
                ("flock.noise", self.flock.noise),
                ("terrain", self.terrain.has_walls or self.terrain.torus),
                ("randomise", self.randomise.flock or self.randomise.dogs),
                ("variation", self.variation.ranges()),
                ("easiest", self.has_levels),
            ]:
                if used:
                    raise ValueError(f"{feature} has no native forces; use engine.forces: compiled")
        self.dogs.check(self)
        self.flock.check(self)
        self.variation.check(self.flock, self.engine)

    def _check_friction(self) -> None:
        for key, friction in [("dogs", self.dogs.friction), ("flock", self.flock.friction)]:
            self.engine.check_rate(f"{key}.friction", friction)

    def _check_levels(self) -> None:
        self.easiest.check(self)
        level = self.at_difficulty(0)
        changed = {name: dict(getattr(level, name)) for name, values in self.easiest if values}
        Config.parse({**dict(level), **changed}, source="easiest")

    def _check_ranges(self) -> None:
        """Both ends of every range must make a valid config."""
        for name, section in [("flock", self.flock), ("dogs", self.dogs)]:
            reals = [key for key, value in section if isinstance(value, float)]
            for key, ends in getattr(self.randomise, name).items():
                if choose(f"real-valued key in randomise.{name}", key, reals) != key:
                    raise ValueError(f"randomise.{name}: write '{key}' in lower case")
                for end in ends:
                    changed = {name: {**dict(section), key: end}, "randomise": {}}
                    Config.parse({**dict(self), **changed}, source=f"randomise.{name}.{key}")

"""One network that every dog runs on its own view, as the env gives it: parameter sharing."""

from typing import Self

import numpy as np

from herding_agents.policies.features import FEATURES, Array, Encoding, Features, Functions
from herding_env import Config
from herding_env.tasks.observations import Observer


class SharedFeatures(Features):
    """From one dog's view to its action. They serve a team of any size."""

    kind: str = "shared"

    @classmethod
    def of(cls, config: Config, size: int | None = None) -> Self:
        return cls(
            observation=config.task.observation,
            dogs=1,
            dimensions=config.dimensions,
            size=Observer(config).layout.size,
        )

    def check_fit(self, config: Config) -> None:
        team = self.model_copy(update={"dogs": config.dogs.count})
        Features.check_fit(team, config)

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        views, _ = super().encode(
            observations.reshape(-1, observer.layout.size), observer, config, xp
        )
        width = config.dogs.count * config.dimensions
        return Encoding(views, lambda outputs: outputs.reshape(-1, width))


FEATURES.add("shared", SharedFeatures)

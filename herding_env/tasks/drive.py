"""The task `drive`: bring the flock to the target, and hold it there."""

from herding_env.config.rewards import RewardWeights
from herding_env.config.task import TASKS, TaskConfig


class Drive(TaskConfig):
    rewards = {term: field.default for term, field in RewardWeights.model_fields.items()}  # noqa: RUF012


TASKS.add("drive", Drive)

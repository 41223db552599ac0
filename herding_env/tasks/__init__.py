"""The shipped tasks, a file each. They use only what a user's task can."""

from herding_env.config.task import TASKS
from herding_env.tasks.deliver import Deliver
from herding_env.tasks.drive import Drive
from herding_env.tasks.fly import Fly
from herding_env.tasks.gather import Gather
from herding_env.tasks.protect import Protect

__all__ = ["Deliver", "Drive", "Fly", "Gather", "Protect"]

TASKS.default = Drive.model_fields["kind"].default

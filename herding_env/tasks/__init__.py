"""The shipped tasks, a file each. They use only what a user's task can."""

from herding_env.config.task import TASKS
from herding_env.tasks.defend import Defend
from herding_env.tasks.deliver import Deliver
from herding_env.tasks.drive import Drive
from herding_env.tasks.fly import Fly
from herding_env.tasks.gather import Gather
from herding_env.tasks.protect import Protect
from herding_env.tasks.shed import Shed
from herding_env.tasks.trial import Trial

__all__ = ["Defend", "Deliver", "Drive", "Fly", "Gather", "Protect", "Shed", "Trial"]

TASKS.default = Drive.model_fields["kind"].default

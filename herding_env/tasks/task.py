"""Moved."""

from herding_env.mdp.task import task_of as task_of

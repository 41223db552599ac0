"""Moved to `schema`."""

from herding_env.config.schema.sections import *  # noqa: F403

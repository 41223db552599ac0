"""Moved to `schema`."""

from herding_env.config.schema.flock import *  # noqa: F403

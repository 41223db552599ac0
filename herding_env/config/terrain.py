"""Moved to `schema`."""

from herding_env.config.schema.terrain import *  # noqa: F403

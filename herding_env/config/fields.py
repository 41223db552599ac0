"""Moved to `schema`."""

from herding_env.config.schema.fields import *  # noqa: F403

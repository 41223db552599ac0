"""Moved to `schema`."""

from herding_env.config.schema.variation import *  # noqa: F403

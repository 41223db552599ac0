"""Moved to `schema`."""

from herding_env.config.schema.dogs import *  # noqa: F403

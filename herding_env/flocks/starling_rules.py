"""Moved to `starlings`."""

from herding_env.flocks.starlings import *  # noqa: F403

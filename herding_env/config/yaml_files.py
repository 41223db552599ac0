"""Moved to `files`."""

from herding_env.config.files.yaml_files import *  # noqa: F403

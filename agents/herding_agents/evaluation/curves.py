"""Moved."""

from herding_env.metrics import EpisodeCurves as EpisodeCurves

"""Moved."""

from herding_env.mdp.episodes import Episodes

TaskTracker = Episodes

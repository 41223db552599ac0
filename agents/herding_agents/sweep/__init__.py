"""A grid of settings, policies and seeds, run as independent jobs here or on a cluster."""

from herding_agents.sweep.grid import Sweep, load_sweep
from herding_agents.sweep.reporting.curves import LearningCurves
from herding_agents.sweep.reporting.learning import learning_curves
from herding_agents.sweep.reporting.results import SweepResults
from herding_agents.sweep.runner import run_sweep

__all__ = ["LearningCurves", "Sweep", "SweepResults", "learning_curves", "load_sweep", "run_sweep"]

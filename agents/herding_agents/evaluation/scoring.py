"""Moved."""

from herding_agents.evaluation.metrics import Scorable as Scorable
from herding_env.metrics import Metric as Metric

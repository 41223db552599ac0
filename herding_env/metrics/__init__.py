"""What episodes are scored by. Importing it registers the metrics that serve any task."""

from herding_env.metrics import common
from herding_env.metrics.curves import EpisodeCurves
from herding_env.metrics.metric import METRICS, Metric, register_metric

__all__ = ["METRICS", "EpisodeCurves", "Metric", "common", "register_metric"]

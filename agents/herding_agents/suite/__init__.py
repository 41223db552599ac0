"""The suite: policies scored on ten families of generated levels."""

from herding_agents.suite.results import SuiteResults
from herding_agents.suite.runner import run_suite

__all__ = ["SuiteResults", "run_suite"]

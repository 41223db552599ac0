"""Moved."""

from herding_env.mdp.step import Step as Step

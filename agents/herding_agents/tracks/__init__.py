"""Tracks of real animals: reading them, forecasting them, and fitting a flock model to them."""

from herding_agents.tracks.drives import Drive, Tracks
from herding_agents.tracks.fitting import Fit, fit
from herding_agents.tracks.forecasting import forecast
from herding_agents.tracks.reading.read import read_tracks

__all__ = ["Drive", "Fit", "Tracks", "fit", "forecast", "read_tracks"]

"""Flock models: one file each, which registers the model when it is imported here."""

from herding_env.config.schema.dogs import Dogs
from herding_env.config.schema.flock import MODELS, FlockModel, World, register_model
from herding_env.config.schema.reasons import Reason
from herding_env.flocks.boids import Boids
from herding_env.flocks.brownian import Brownian
from herding_env.flocks.cohesion import Cohesion
from herding_env.flocks.cucker_smale import CuckerSmale
from herding_env.flocks.dogs import repel_sheep
from herding_env.flocks.driver_evader import DriverEvader
from herding_env.flocks.flight_zone import FlightZone
from herding_env.flocks.mixed import Mixed
from herding_env.flocks.netlogo import NetLogo
from herding_env.flocks.starlings import Starlings
from herding_env.flocks.strombom import Strombom
from herding_env.kernels.herd import Herd, wariness
from herding_env.kernels.jit import kernel
from herding_env.kernels.nearest import nearest_in_view
from herding_env.kernels.neighbours import in_slots, in_view, sort_into_bins, within
from herding_env.kernels.random import normal_pair, uniform
from herding_env.kernels.vectors import add, short_way, shortest, unit, vector

__all__ = [
    "MODELS",
    "Boids",
    "Brownian",
    "Cohesion",
    "CuckerSmale",
    "Dogs",
    "DriverEvader",
    "FlightZone",
    "FlockModel",
    "Herd",
    "Mixed",
    "NetLogo",
    "Reason",
    "Starlings",
    "Strombom",
    "World",
    "add",
    "in_slots",
    "in_view",
    "kernel",
    "nearest_in_view",
    "normal_pair",
    "register_model",
    "repel_sheep",
    "short_way",
    "shortest",
    "sort_into_bins",
    "uniform",
    "unit",
    "vector",
    "wariness",
    "within",
]

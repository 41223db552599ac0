"""Improving waypoints by their gradient."""

import numpy as np

from herding_agents.planning.cost import CostWeights
from herding_agents.planning.model import Model
from herding_env.arrays import Complexes, Floats


def descend(
    model: Model, cost: CostWeights, waypoints: Complexes, iterations: int, tolerance: float = 1e-9
) -> tuple[float, Complexes]:
    """A lower cost and its waypoints, from L-BFGS. It stops at a gain of less than `tolerance`."""
    from scipy.optimize import minimize  # Slow to import.

    def unpack(numbers: Floats) -> Complexes:
        return numbers.view(np.complex128).reshape(waypoints.shape)

    def evaluate(numbers: Floats) -> tuple[float, Floats]:
        value, gradient = model.cost_and_gradient(unpack(numbers), cost)
        return value, gradient.ravel().view(np.float64)

    first = model.forecast(waypoints).waypoints.ravel().view(np.float64)
    limits = {"maxiter": iterations, "maxfun": 2 * iterations, "ftol": tolerance}
    result = minimize(evaluate, first, jac=True, method="L-BFGS-B", options=limits)
    return float(result.fun), unpack(result.x)

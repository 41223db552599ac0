"""The copy as a function of waypoints. It only proposes: what it finds is scored in LAMMPS."""

from typing import Any, NamedTuple

import numpy as np

from herding_agents.planning.model.cost import CostWeights, charge
from herding_agents.planning.model.forces import draw_groups, softened
from herding_agents.planning.model.motion import InitialState, run_backward, run_forward
from herding_agents.planning.model.physics import Physics
from herding_agents.planning.model.steering import aims_for
from herding_env import State
from herding_env.arrays import Complexes, Floats, as_complex
from herding_env.flocks.cohesion import FAR_AWAY
from herding_env.kernels.simd import WIDTH


class Forecast(NamedTuple):
    """Complex arrays with a row for each step."""

    sheep: Complexes
    """Positions after the step."""
    dogs: Complexes
    actions: Complexes
    waypoints: Complexes
    """The waypoints that give these actions and lie nearest to the dogs."""


def _as_rows(points: Floats, filler: float) -> Floats:
    rows = np.full((2, -(-len(points) // WIDTH) * WIDTH), filler)
    rows[:, : len(points)] = points.T
    return rows


class Model:
    """One flock's future without noise, as a function of (steps, dogs) waypoints.

    With a stride of 1 and no groups it is exact to rounding.
    """

    def __init__(
        self, physics: Physics, state: State, stride: int = 1, group_size: int | None = None
    ) -> None:
        self.state = state
        self.centre = complex(*state.sheep_positions.mean(axis=0))
        self.target = complex(*state.target)
        self._groups = draw_groups(physics.size, group_size)
        self.physics = softened(physics, self._groups)._replace(stride=stride)
        self._start = InitialState(
            _as_rows(state.sheep_positions, FAR_AWAY),
            _as_rows(state.sheep_velocities, 0.0),
            as_complex(state.dog_positions),
            as_complex(state.dog_velocities),
        )

    def forecast(self, waypoints: Complexes) -> Forecast:
        sheep, dogs, aims, actions = self._run(waypoints)
        rows = _after_steps(sheep, len(waypoints))[..., : self.physics.size]
        nearest = waypoints + (aims_for(actions) - aims) * self.physics.reach
        return Forecast(
            rows[:, 0] + 1j * rows[:, 1], _after_steps(dogs, len(waypoints)), actions, nearest
        )

    def cost_and_gradient(self, waypoints: Complexes, cost: CostWeights) -> tuple[float, Complexes]:
        """By the discrete adjoint, so the gradient is that of the very sums that give the cost."""
        sheep, dogs, aims, actions = self._run(waypoints)
        states = _after_steps(sheep, len(waypoints)), _after_steps(dogs, len(waypoints))
        value, on_sheep, on_dogs = charge(*states, self.physics.size, self.target, cost)
        weighted = cost.effort[:, None] * actions
        charges = on_sheep, on_dogs, 2 * weighted
        gradient = run_backward((sheep, dogs, aims), charges, self._groups, self.physics)
        return value + np.vdot(weighted, actions).real, gradient

    def descend(
        self, waypoints: Complexes, cost: CostWeights, iterations: int, tolerance: float = 1e-9
    ) -> tuple[float, Complexes]:
        """A lower cost and its waypoints, from L-BFGS. It stops at a gain under `tolerance`."""
        from scipy.optimize import minimize  # Slow to import.

        def unpack(numbers: Floats) -> Complexes:
            return numbers.view(np.complex128).reshape(waypoints.shape)

        def evaluate(numbers: Floats) -> tuple[float, Floats]:
            value, gradient = self.cost_and_gradient(unpack(numbers), cost)
            return value, gradient.ravel().view(np.float64)

        first = self.forecast(waypoints).waypoints.ravel().view(np.float64)
        limits = {"maxiter": iterations, "maxfun": 2 * iterations, "ftol": tolerance}
        result = minimize(evaluate, first, jac=True, method="L-BFGS-B", options=limits)
        return float(result.fun), unpack(result.x)

    def _run(self, waypoints: Complexes) -> tuple[Floats, Complexes, Complexes, Complexes]:
        return run_forward(self._start, np.ascontiguousarray(waypoints), self._groups, self.physics)


def _after_steps(path: Any, steps: int) -> Any:
    every = (len(path) - 1) // steps
    return np.ascontiguousarray(path[every::every])

"""Model predictive control: plan a short way ahead from the true state, act, and plan again."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from herding_agents.planning.guesses import ORBITS, weaves
from herding_agents.planning.model.cost import CostWeights
from herding_agents.planning.model.model import Model
from herding_agents.planning.model.physics import Physics, check_covered, coarse_stride
from herding_agents.planning.model.steering import steer
from herding_agents.planning.settings import MAX_STEPS, GroupSize
from herding_agents.policies.base import Policy, PolicyError, as_actions
from herding_agents.policies.registry import register_policy
from herding_env import State
from herding_env.arrays import Complexes, Floats, Floats32
from herding_env.config.schema.fields import Count, Positive, Section
from herding_env.envs.batch import Batch

_TOLERANCE = 1e-5


class _CurrentPlan(NamedTuple):
    physics: Physics
    first_step: int
    waypoints: Complexes


@register_policy
class ModelPredictive(Policy):
    """Keeps the flock near the target and together over a receding horizon.

    Between two plans the dogs steer for the waypoints of the last, which move with the flock.
    """

    class Settings(Section):
        horizon: Positive = 24.0
        """How far ahead it plans."""
        interval: Positive = 4.0
        """The time between plans."""
        iterations: Annotated[Count, Field(le=100_000)] = 20
        """Of the optimiser, for each plan."""
        group_size: GroupSize | None = None
        """Plan on the random batch method, with groups of this many sheep."""

    name = "mpc"
    reads_true_state = sees_every_sheep = True

    def __init__(self, batch: Batch, settings: Any = None) -> None:
        super().__init__(batch, settings)
        check_covered(self.config)
        horizon, interval = self.settings.horizon, self.settings.interval
        if interval > horizon:
            raise PolicyError(f"its interval {interval:g} is longer than its horizon {horizon:g}")
        period = self.config.engine.control_period
        self._steps, self._interval = math.ceil(horizon / period), math.ceil(interval / period)
        if self._steps > MAX_STEPS:
            raise PolicyError(f"its horizon is over the limit of {MAX_STEPS:,} control periods")
        self._stride = coarse_stride(self.config)
        self._plans: dict[int, _CurrentPlan] = {}

    def act(self, observations: Floats32) -> Floats:
        if len(observations) != self.batch.count:
            raise PolicyError("mpc reads the env's state, so it needs every env's observation")
        states = self.batch.state()
        actions = [self._steer(env, states[env]) for env in range(self.batch.count)]
        return as_actions(np.array(actions))

    def _steer(self, env: int, state: State) -> Complexes:
        step, plan = int(self.batch.steps[env]), self._plans.get(env)
        if plan is None or step == 0 or not 0 <= step - plan.first_step <= self._interval:
            plan = self._replan(env, state, None)
        elif step - plan.first_step == self._interval:
            waypoints = np.pad(plan.waypoints, [(0, self._interval), (0, 0)], mode="reflect")
            plan = self._replan(env, state, waypoints[self._interval :])
        self._plans[env] = plan
        return steer(plan.waypoints[step - plan.first_step], state, plan.physics)

    def _replan(self, env: int, state: State, last: Complexes | None) -> _CurrentPlan:
        """Improves the last plan, and tries a fresh manoeuvre in case that is stuck."""
        physics, penned = Physics.of(self.batch, env), self.batch.measures["penned"][env]
        model = Model(physics, state, self._stride, self.settings.group_size)
        cost = self._cost(env, physics, penned)

        def price(waypoints: Complexes) -> float:
            return model.cost_and_gradient(waypoints, cost)[0]

        guesses = (one.waypoints(model, self._steps) for one in (ORBITS if penned else weaves(4)))
        starts = [min(guesses, key=price), *([] if last is None else [last])]
        if penned:  # Holding is most of an episode, and easy: one descent does.
            starts = [min(starts, key=price)]
        tries = [model.descend(one, cost, self.settings.iterations, _TOLERANCE) for one in starts]
        _, waypoints = min(tries, key=lambda found: found[0])
        return _CurrentPlan(physics, int(self.batch.steps[env]), waypoints)

    def _cost(self, env: int, physics: Physics, penned: bool) -> CostWeights:
        """The last distance counts as much as the mean, to stand for what comes after it."""
        each = np.full(self._steps, 1 / self._steps)
        distance = np.append(each[:-1], each[-1] + 1)
        share, strays = 0.85, 0.6
        if penned:
            # The copy has no noise, so the flock is held tighter by what noise may add.
            noise = float(self.batch.engine.records[env]["flock"]["noise"])
            share, strays = share - min(0.35 * noise, 0.5), 0.2
        pen = self.config.pen_radius
        dog_radius = 0.85 * pen + 2 * physics.repulsion_range
        return CostWeights(distance, strays * each, 0 * each, share * pen, dog_radius, 0.5 * each)

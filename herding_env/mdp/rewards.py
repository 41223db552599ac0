"""The reward: a weighted sum of registered terms, each per unit of time."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, overload

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from herding_env.arrays import Floats, Integers, Records, checked_values
from herding_env.config import Config
from herding_env.config.rewards import REPORTED_TERMS, RewardWeights
from herding_env.errors import PluginError
from herding_env.kernels import jit
from herding_env.kernels.binding import BoundCall
from herding_env.mdp.measures import STATISTICS
from herding_env.mdp.plugin_names import check_name_is_free, summary_of
from herding_env.mdp.step import Step
from herding_env.plugins import Registry

Function = TypeVar("Function", bound=Callable[[Any], Any])


class Transition(NamedTuple):
    """What a compiled reward term is given: the latest step of one env."""

    flock: Any
    """The flock's measures, as attributes. Vectors are complex, and `penned` is `is_penned`."""
    action_length: float
    """The mean over the dogs."""
    period: float
    """`engine.control_period`"""
    pen_radius: float
    """A flock is together if every sheep is this near its centre."""
    length: float
    """`scale.length`"""
    sheep_speed: float
    """`scale.sheep_speed`"""


@dataclasses.dataclass(frozen=True)
class RewardTerm:
    function: Callable[[Any], Any]
    is_compiled: bool

    @property
    def definition(self) -> str:
        return summary_of(self.function)

    @functools.cached_property
    def machine_code(self) -> jit.CFunction:
        example = Transition(np.zeros(1, STATISTICS)[0], 0.0, 0.0, 0.0, 0.0, 0.0)
        return jit.c_function(self.function, numba.float64(numba.typeof(example)))


REWARD_TERMS = Registry[RewardTerm]("reward term")


@overload
def register_reward(term: Function) -> Function: ...
@overload
def register_reward(*, compiled: bool) -> Callable[[Function], Function]: ...
def register_reward(term: Any = None, *, compiled: bool = False) -> Any:
    """Makes a function a reward term, whose weight is the key `reward.NAME`.

    Args:
        term: Takes a `Step`, and gives each env's reward per unit of time, (envs,).
        compiled: The term takes one env's `Transition` instead, and gives one number. Numba
            compiles it, and no Python runs for it in a step.
    """
    if term is None:
        return functools.partial(register_reward, compiled=compiled)
    name = term.__name__
    if hasattr(RewardWeights, name) or name != name.lower():
        raise PluginError(f"a reward term needs a lower-case name that is not in use, got '{name}'")
    check_name_is_free(REWARD_TERMS, name)
    REWARD_TERMS.add(name, RewardTerm(jit.kernel(term) if compiled else term, compiled), term)
    return term


@intrinsic  # type: ignore[untyped-decorator]
def _call_term(_typing: Any, address: Any, transition: Any) -> Any:
    """Calls the compiled term at `address`. Numba's own way costs microseconds for each step."""

    def generate(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [values[1].type])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

    return numba.float64(address, transition), generate


@jit.compiled
def _pay(
    addresses: Integers,
    weights: Floats,
    rules: tuple[float, float, float, float],
    out: Floats,
    statistics: Records,
    actions: Floats,
) -> bool:
    """Sets `out` to the weighted compiled terms and, last, their sum. False if one isn't finite."""
    is_finite = True
    for env in range(len(statistics)):
        action_length = 0.0
        for dog in range(actions.shape[1]):
            squared = 0.0
            for axis in range(actions.shape[2]):
                squared += actions[env, dog, axis] ** 2
            action_length += math.sqrt(squared) / actions.shape[1]
        step, out[env, -1] = Transition(statistics[env], action_length, *rules), 0.0
        for term in range(len(addresses)):
            if addresses[term]:
                out[env, term] = weights[term] * _call_term(addresses[term], step) * step.period
                out[env, -1] += out[env, term]
        is_finite &= math.isfinite(out[env, -1])
    return is_finite


class Rewards:
    """The rewards of `count` envs. `values` has a column for each of `keys`, then the sum."""

    def __init__(self, config: Config, count: int) -> None:
        weights = dict.fromkeys(REPORTED_TERMS, 0.0) | dict(config.reward)
        period = config.engine.control_period
        self.keys = tuple(f"reward_{name}" for name in weights)
        self.values = np.zeros((count, len(weights) + 1))
        self._sources = [f"the reward term '{name}'" for name in weights]
        self._terms = [REWARD_TERMS[name] for name in weights]  # Keeps their machine code alive.
        addresses, self._plain_terms = np.zeros(len(weights), np.int64), []
        for column, (term, weight) in enumerate(zip(self._terms, weights.values(), strict=True)):
            if weight and term.is_compiled:
                addresses[column] = term.machine_code.address
            elif weight:
                self._plain_terms.append((column, term.function, weight * period))
        rules = period, config.pen_radius, config.scale.length, config.scale.sheep_speed
        factors = np.array(list(weights.values()), float)
        self._pay = BoundCall(_pay, addresses, factors, tuple(map(float, rules)), self.values)

    def pay(self, step: Step) -> Floats:
        """`values`, for this step."""
        values = self.values
        if not self._pay.run_on(step.packed.statistics, step.actions):
            for source, paid in zip(self._sources, values.T, strict=False):
                checked_values(source, paid, paid.shape)
        for column, term, factor in self._plain_terms:
            rates = checked_values(self._sources[column], term(step), (len(values),))
            values[:, column] = factor * rates
            values[:, -1] += values[:, column]
        return values

"""A user's function for one dog, as the policy of a whole team."""

import functools
from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from herding_agents.policies.base import Policy
from herding_env.arrays import Floats, Floats32, real_array

DogFunction = Callable[[dict[str, Floats]], ArrayLike]


@overload
def for_each_dog(function: DogFunction, *, observation: str = ...) -> type[Policy]: ...
@overload
def for_each_dog(*, observation: str = ...) -> Callable[[DogFunction], type[Policy]]: ...
def for_each_dog(function: DogFunction | None = None, *, observation: str = "local") -> Any:
    """A policy in which every dog runs `function` on its own view. It works as a decorator.

    Args:
        function: Takes the parts of one dog's view, by name and in model units, as
            `Observer.decode` gives them. Returns that dog's action. It should keep no memory.
        observation: Its name. If that has no view for each dog, a dog gets the joint one, with
            itself listed first.
    """
    if function is None:
        return functools.partial(for_each_dog, observation=observation)
    label = getattr(function, "__name__", type(function).__name__).strip("<>")

    def act(policy: Policy, observations: Floats32) -> ArrayLike:
        observer, shape = policy.batch.observer, (policy.config.dimensions,)
        parts = observer.layout.decode(observer.for_each_dog(observations))
        views = [
            {name: values[env, dog] for name, values in parts.items()}
            for env in range(len(observations))
            for dog in range(policy.config.dogs.count)
        ]
        actions = [real_array(f"the action of {label}", function(view), shape) for view in views]
        return np.reshape(actions, (len(observations), -1))

    # With the function's module, the class is recorded as the user's code, and is found there.
    members = {"act": act, "observation": observation, "function": staticmethod(function)}
    return type(label, (Policy,), {**members, "__module__": function.__module__})

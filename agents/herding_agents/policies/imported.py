"""A user's own policy, named as `module:callable`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from herding_agents.policies.base import Policy, PolicyError
from herding_env.arrays import Floats32, real_array
from herding_env.envs.batch import Batch
from herding_env.errors import suggest


class FunctionPolicy(Policy):
    """Calls a function from one observation to one action, once for each env."""

    def __init__(self, task: Batch, function: Any) -> None:
        super().__init__(task)
        self._function = function
        self.sees_every_sheep = self.config.task.observation == "full"

    def act(self, observations: Floats32) -> Any:
        shape = (2 * self.config.dogs.count,)
        what = f"the action of {self.name}"
        return [real_array(what, self._function(row), shape) for row in observations]


def import_callable(name: str) -> Any:
    """Looks in the working folder as well as on Python's path, as `python -m` does."""
    module_name, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        module = importlib.import_module(module_name)
    except (ImportError, SyntaxError) as error:
        raise PolicyError(f"cannot import '{module_name}': {error}") from None
    if not callable(found := getattr(module, attribute, None)):
        public = [key for key, value in vars(module).items() if callable(value) and key[0] != "_"]
        raise PolicyError(
            f"'{module_name}' has no callable '{attribute}'; {suggest(attribute, public)}"
        )
    return found

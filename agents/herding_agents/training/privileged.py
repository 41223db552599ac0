"""What the critic sees beyond the actor's inputs.

A reward that depends on what the actor cannot see, such as the flock's spread, is noise to a critic
that sees no more. The critic is only used in training, so it may read the true state (Pinto et
al., 2018). It can also judge an action in the dog's true frame, whatever axes the actor acts in.
"""

from collections.abc import Callable, Sequence

import numpy as np

from herding_agents.policies.features import Features
from herding_agents.policies.flock_features import Axes, FlockFeatures
from herding_env import Config
from herding_env.arrays import Floats
from herding_env.envs.batch import Batch
from herding_env.tasks.observations import Observer


class PrivilegedView:
    """The observation `name` of envs with this config, without the limits of `sensing`.

    Where `turns_actions` holds, it ends with a 2×2 matrix for each dog, which takes the outputs of
    an actor with these `features` into the dog's frame.
    """

    def __init__(self, name: str, config: Config, features: Features) -> None:
        self._observer, self._outputs = Observer(config, name), features.outputs
        shown = config.replace({"task.observation": name})
        can_read = FlockFeatures.can_read(shown)
        self._features = FlockFeatures.in_frame(shown, "dog") if can_read else None
        is_in_frame = getattr(features, "frame", None) == "dog"
        is_true = not (config.sensing.sight or config.sensing.noise)
        self.turns_actions = can_read and not (is_in_frame and is_true)

    def observe(self, batch: Batch, agents: int, to_actions: Callable[[Floats], Floats]) -> Floats:
        """(envs × agents, size). `to_actions` is that of the actor's encoding at this step."""
        seen: Floats = batch.true_observation(self._observer.name).astype(float)
        if self._features:
            seen, axes = self._features.inputs_and_axes(self._observer.read(seen), batch.config)
        seen = seen.repeat(agents, axis=0)
        if not self.turns_actions:
            return seen
        units = np.tile(np.eye(2)[:, None], (len(seen), self._outputs // 2))
        return np.hstack([seen, _matrices([*map(to_actions, units)], axes).reshape(len(seen), -1)])


def _matrices(images: Sequence[Floats], axes: Axes) -> Floats:
    """(envs, dogs, 2, 2), from the actions in world axes that x and y become."""
    turned = np.stack([np.ascontiguousarray(own).view(complex) for own in images], axis=2)
    turned = turned * axes.x.conj()[..., None]
    return np.stack([turned.real, turned.imag * axes.hand[..., None]], axis=2)

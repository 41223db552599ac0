"""The observation `airspace` in axes that turn with the flock.

What a falcon learns on one side of the protected cylinder then holds on every other.
"""

import numpy as np

from herding_agents.policies.features.base import Array, Encoding, Frame, Functions, SharedFeatures
from herding_env import Config
from herding_env.observations import Observer


class AirspaceFeatures(SharedFeatures):
    """x is level, from the intruder to the target. y is to the dog's side of it, and z is up."""

    kind: str = "airspace"
    frame: Frame = "dog"

    @classmethod
    def can_read(cls, config: Config, frame: Frame = "dog") -> bool:
        observer = Observer(config)
        has_parts = observer.is_per_dog and {"inward", "intruder"} <= observer.layout.columns.keys()
        return has_parts and frame == "dog" and config.dimensions == 3

    def encode(
        self, observations: Array, observer: Observer, config: Config, xp: Functions = np
    ) -> Encoding:
        views, to_actions = super().encode(observations, observer, config, xp)
        parts = {
            name: [views[:, column] for column in columns.ravel().tolist()]
            for name, columns in observer.layout.columns.items()
        }
        (east, north, _), (x, y, _) = parts["inward"], parts["intruder"]
        level = (east * east + north * north + 1e-12) ** 0.5
        cosine, sine = east / level, north / level
        side = _side(xp.float32(east), xp.float32(north), xp.float32(x), xp.float32(y), xp)
        inputs = []
        for part in parts.values():
            if len(part) == 3:
                x, y, z = part
                part = [cosine * x + sine * y, side * (cosine * y - sine * x), z]
            inputs += part

        def to_world(outputs: Array) -> Array:
            # Cut back to the ball first, or the env's clipping of each axis would bend it.
            outputs = outputs / (outputs * outputs).sum(-1)[:, None].clip(1, None) ** 0.5
            x, y, z = outputs[:, 0], side * outputs[:, 1], outputs[:, 2]
            return to_actions(xp.stack([cosine * x - sine * y, sine * x + cosine * y, z], 1))

        return Encoding(xp.stack(inputs, 1), to_world)


def _side(east: Array, north: Array, x: Array, y: Array, xp: Functions) -> Array:
    """1 or −1. A falcon starts on the line itself, where rounding decides, as it did in training.

    So every step here is one that NumPy, torch and ONNX round alike, in single precision.
    """
    level = xp.float32(xp.float64(east * east + north * north + 1e-12) ** 0.5)
    return 1 - 2 * (east / level * y - north / level * x > 0)

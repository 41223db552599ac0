"""A recurrent network as one dog runs it outside any env: on what it measures, in its own units."""

import torch
from torch import Tensor

from herding_agents.policies.base import PolicyError
from herding_agents.policies.networks.complex_tensors import Complex
from herding_agents.policies.networks.recurrent.layers import RecurrentActor
from herding_agents.policies.networks.recurrent.sets import turned_back
from herding_agents.policies.networks.recurrent.tensor_sets import Animals, Views, tensor_sets
from herding_env import Config
from herding_env.mdp.task import task_of
from herding_env.sensing.rays import beam_range


class OnBoard(torch.nn.Module):
    """Its inputs and outputs are doubles, in the order of `meanings`. It has so many `rays`."""

    outputs = ("action", "next_memory")

    def __init__(self, actor: RecurrentActor, config: Config, rays: int) -> None:
        super().__init__()
        if config.terrain.torus:
            raise PolicyError("its ONNX file takes positions in the open, and not on a torus")
        self.actor, self._config, self._rays = actor, config, rays

    def examples(self) -> dict[str, tuple[int | str, ...]]:
        """The shape of each input. An axis with a name may have any length."""
        axes = self._config.dimensions
        return {
            **dict.fromkeys(["sheep_positions", "sheep_velocities", "goals"], ("sheep", axes)),
            **dict.fromkeys(["dog_positions", "dog_velocities"], ("dogs", axes)),
            "dog_headings": ("dogs",),
            "target": (axes,),
            **({"ranges": (self._rays,)} if self._rays else {}),
            "last_action": (axes,),
            "memory": (self.actor.memory_size,),
        }

    def meanings(self) -> dict[str, str]:
        """What each input and output is, and the settings that the file was made for."""
        config, dogs = self._config, self._config.dogs
        first_beam = "the dog's heading" if dogs.is_robot else "+x"
        action = f"The force on the dog along each axis, as a share of {dogs.max_acceleration:g}."
        if dogs.is_robot:
            action = (
                f"The forward speed as a share of {dogs.max_speed:g}, and the anticlockwise turn "
                f"rate as a share of {dogs.max_turn_rate:g} radians per unit of time."
            )
        elif not config.flock.has_inertia:
            action = action.replace("force on", "velocity of")
        ranges = (
            f"The distance to the first wall along {self._rays} evenly spaced beams, anticlockwise "
            f"from {first_beam}. {beam_range(config):g} or more means that there is none."
        )
        return {
            "sheep_positions": "A row for each sheep in sight, in any order. There may be none.",
            "sheep_velocities": "Their velocities.",
            "goals": "Where each of them should go, or must not. As a rule, that is the target.",
            "dog_positions": "A row for this dog, and then one for each other dog in sight.",
            "dog_velocities": "Their velocities.",
            "dog_headings": "Their headings, in radians anticlockwise from +x.",
            "target": "The target's position.",
            **({"ranges": ranges} if self._rays else {}),
            "last_action": "The latest action that took effect. Zeros at first.",
            "memory": "The latest next_memory. Zeros at first.",
            "action": f"{action} Hold it for one control_period.",
            "next_memory": "To be given as memory at the next step.",
            "control_period": repr(config.engine.control_period),
            "units": f"Those in which scale.length is {config.scale.length:g}, scale.dog_speed is "
            f"{config.scale.dog_speed:g} and scale.sheep_speed is {config.scale.sheep_speed:g}.",
            "task": f"{config.task.kind}, with a goal radius of {config.task.target_radius:g}.",
        }

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        given = dict(zip(self.examples(), inputs, strict=True))
        sets, turn = tensor_sets(self._views(given), self.actor.has_compass)
        actions, memory = self.actor(sets, given["memory"].float()[None])
        return turned_back(actions, turn)[0].clamp(-1, 1).double(), memory[0].double()

    def _views(self, given: dict[str, Tensor]) -> Views:
        """As the observation `entities` has them."""
        config, scale, headings = self._config, self._config.scale, given["dog_headings"]
        ahead = headings[:1] * float(config.dogs.is_robot)
        # ONNX Runtime has no cosine of doubles.
        turn = Complex(ahead.float().cos().double(), -ahead.float().sin().double())
        angles = (headings - ahead).float()
        facings = torch.stack([angles.cos(), angles.sin()], 1).double()[None]

        def turned(vectors: Tensor, unit: float) -> Tensor:
            level = Complex(vectors[:, 0], vectors[:, 1]) * turn
            whole = torch.cat([torch.stack([level.real, level.imag], 1), vectors[:, 2:]], 1)
            return whole[None] / unit

        sheep, here, action = (
            given["sheep_positions"],
            given["dog_positions"][:1],
            given["last_action"],
        )
        if not (config.dogs.is_robot or config.flock.limits_each_axis):
            action = action / action.square().sum().sqrt().clamp(min=1)
        velocities = turned(given["dog_velocities"], scale.dog_speed)
        is_robot, radius, keeps_out = (
            here.new_full((1, 1), float(flag))
            for flag in (config.dogs.is_robot, config.task.target_radius, task_of(config).keeps_out)
        )
        reach, ranges = beam_range(config), given.get("ranges")
        return Views(
            turned(given["target"] - here, scale.length),
            velocities[:, :1],
            facings[:, :1],
            action[None, None],
            is_robot,
            radius / scale.length,
            keeps_out,
            beams=None
            if ranges is None
            else ranges.where(ranges < reach, reach)[None] / scale.length,
            hit_limit=0.999 * reach / scale.length,
            dogs=_listed(
                turned(given["dog_positions"][1:] - here, scale.length),
                velocities[:, 1:],
                facings[:, 1:],
            ),
            sheep=_listed(
                turned(sheep - here, scale.length),
                turned(given["sheep_velocities"], scale.sheep_speed),
                turned(given["goals"] - sheep, scale.length),
            ),
        )


def _listed(*vectors: Tensor) -> Animals:
    """With one more row, which is masked, so that no list is empty."""
    parts = *vectors, torch.ones_like(vectors[0][..., 0])
    return Animals(*(torch.cat([one, one.new_zeros(1, 1, *one.shape[2:])], 1) for one in parts))

"""A dog that runs to the mouse pointer, in a window."""

import math

import numpy as np

from herding_agents.policies.base import Policy, PolicyError, as_actions
from herding_env import Config
from herding_env.arrays import Floats, Floats32, as_complex
from herding_env.drawing.renderer import Renderer
from herding_env.drawing.window import Window
from herding_env.envs.batch import Batch

FRAME_SIZE = (800, 600)

# A player needs room to get behind the flock.
_MARGIN = 0.3
_RESPONSE_STEPS = 2


def check_playable(config: Config) -> None:
    if config.dimensions != 2 or config.dogs.count != 1:
        raise PolicyError(
            f"a mouse steers one dog in a plane, and this scenario has dogs.count "
            f"{config.dogs.count} and {config.dimensions} dimensions"
            + "; try --dogs.count 1"
            * (config.dimensions == 2)
        )


def steer(config: Config, gap: complex, velocity: complex) -> complex:
    """The action that takes a dog across `gap` within a few steps, and stops it there.

    With inertia, it is the force that gives the wanted velocity by the end of one step.
    """
    period, dogs = config.engine.control_period, config.dogs
    wanted = gap / (_RESPONSE_STEPS * period * (1 + 2 * config.sensing.delay))
    if not config.flock.has_inertia:
        return wanted / dogs.max_acceleration
    # From any higher speed it could not brake in time.
    most = math.sqrt(dogs.max_acceleration * abs(gap)) + dogs.friction * abs(gap)
    wanted *= most / abs(wanted) if abs(wanted) > most else 1
    kept = math.exp(-dogs.friction * period)
    gain = dogs.friction / (1 - kept) if kept < 1 else 1 / period
    return gain * (wanted - kept * velocity) / dogs.max_acceleration


class MouseDog(Policy):
    """Shows the episode as it acts. It waits for a click, and rests once the window is closed.

    Where an action is a setting and not a force, as in `driver-evader`, it is the pointer's offset
    from the middle of the window.

    Args:
        batch: A batch of one episode.
        window: Where to show it.
        steps_per_frame: How many steps to take for each frame that is shown.
    """

    for_point_dog = True
    name = "you"
    reads_true_state = True

    def __init__(self, batch: Batch, window: Window, steps_per_frame: int = 1) -> None:
        super().__init__(batch)
        check_playable(self.config)
        self._window, self._steps_per_frame = window, steps_per_frame
        self._renderer = Renderer(window.fps, FRAME_SIZE, _MARGIN)

    def act(self, observations: Floats32) -> Floats:
        config, window, steps = self.config, self._window, self.batch.steps[0]
        if window.is_open and steps % self._steps_per_frame == 0:
            window.show(self._renderer.draw(self.batch.step_of(0)))
        if not steps:
            help_text = "The dog runs to the pointer."
            if config.flock.moves_dogs:
                help_text = "The pointer's offset from the middle is the action."
            window.wait_for_click(f"Click to start. {help_text}")
            window.say(f"You have until t = {config.task.horizon:g}. Esc gives up.")
        if not window.is_open:
            return np.zeros((1, 2))
        (x, y), (width, height) = window.pointer(), FRAME_SIZE
        offset = complex(x - width / 2, height / 2 - y) / width
        if config.flock.moves_dogs:
            return np.array([[2 * offset.real, 2 * offset.imag]])
        view, state = self._renderer.view, self.batch.last_step.state
        gap = view.centre + offset * view.width - as_complex(state.dog_positions).item()
        if torus := config.terrain.torus:
            gap = complex(math.remainder(gap.real, torus), math.remainder(gap.imag, torus))
        return as_actions(np.array([[steer(config, gap, as_complex(state.dog_velocities).item())]]))

"""Updates of TD3 or DDPG, as Stable-Baselines3 makes them, in a single compiled call."""

from typing import NamedTuple

import numpy as np

from herding_agents.training.learners.perceptron import (
    BETAS,
    Perceptrons,
    adam,
    forward,
    input_gradient,
    parameter_gradient,
    polyak_update,
    subroutine,
)
from herding_env.arrays import Floats, Floats32, Integers
from herding_env.kernels.jit import compiled

# Keeps the actor's output off the flat ends of its tanh, where no gradient would bring it back.
SATURATION_PENALTY = 1e-3


class ReplayBuffer(NamedTuple):
    """The arrays of Stable-Baselines3's replay buffer: a ring over time, then the env."""

    observations: Floats32
    next_observations: Floats32
    actions: Floats32
    rewards: Floats32
    dones: Floats32
    timeouts: Floats32

    @classmethod
    def empty(cls, length: int, rows: int, inputs: int, outputs: int) -> "ReplayBuffer":
        shapes = (inputs,), (inputs,), (outputs,), (), (), ()
        return cls(*(np.zeros((length, rows, *shape), np.float32) for shape in shapes))


class Samples(NamedTuple):
    inputs: Floats32
    """The critic's: an observation, then the action."""
    next_inputs: Floats32
    """The same at the end of the return, with the action left for the target actor."""
    returns: Floats32
    discounts: Floats32
    """The weight of the value at the end of the return: 0 after a termination."""


class Update(NamedTuple):
    """The settings of an update."""

    learning_rate: float
    tau: float
    saturation_penalty: float
    anchor_weight: float
    anchor: Floats32
    """The parameters of the initial policy. Unused if its weight is 0."""
    gamma: float
    n_steps: int
    policy_delay: int
    moves_actor: bool
    turns_actions: bool
    """An observation ends with a 2×2 matrix for each dog, through which the critic sees actions."""
    newest: int
    """The place of the latest step in the ring, at which a return must stop."""


@subroutine
def _take_rows(ring: Floats32, picks: Integers, out: Floats32) -> None:
    """A column at a time, so that the processor can wait for many rows at once."""
    rows = ring.reshape((-1, ring.shape[2]))
    for column in range(rows.shape[1]):
        for row in range(len(picks)):
            out[row, column] = rows[picks[row], column]


@subroutine
def _sample(stored: ReplayBuffer, picks: Integers, rules: Update) -> Samples:
    """The returns from each of `picks`, which count time × envs + env."""
    length, envs, size = stored.observations.shape
    count, width = len(picks), stored.actions.shape[2]
    inputs = np.empty((count, size + width), np.float32)
    next_inputs = np.empty_like(inputs)
    returns, discounts = np.empty(count, np.float32), np.empty(count, np.float32)
    lasts = np.empty_like(picks)
    for row in range(count):
        first, env = divmod(picks[row], envs)
        last, total, discount = first, 0.0, 1.0
        for step in range(rules.n_steps):
            last = (first + step) % length
            total += discount * stored.rewards[last, env]
            discount *= rules.gamma
            if stored.dones[last, env] or last == rules.newest:
                break
        returns[row] = total
        discounts[row] = discount * (1 - stored.dones[last, env] * (1 - stored.timeouts[last, env]))
        lasts[row] = last * envs + env
    _take_rows(stored.observations, picks, inputs)
    _take_rows(stored.actions, picks, inputs[:, size:])
    _take_rows(stored.next_observations, lasts, next_inputs)
    return Samples(inputs, next_inputs, returns, discounts)


@subroutine
def _act(actor: Perceptrons, row: Floats32, inputs: Floats32) -> list[Floats32]:
    """Runs an actor on a critic's `inputs`, and writes its action into them."""
    values = forward(actor.widths, row, inputs)
    width = actor.widths[-1]
    for index in range(len(inputs)):
        for column in range(width):
            inputs[index, column - width] = np.tanh(values[-1][index, column])
    return values


@subroutine
def _turn(inputs: Floats32, width: int, vectors: Floats32, is_backward: bool) -> None:
    """Multiplies the last `width` columns of `vectors` by the matrices, or their transposes."""
    for row in range(len(inputs)):
        for at in range(-width, 0, 2):
            first = 2 * at - width
            xy, yx = inputs[row, first + 1 + is_backward], inputs[row, first + 2 - is_backward]
            x, y = vectors[row, at], vectors[row, at + 1]
            vectors[row, at] = inputs[row, first] * x + xy * y
            vectors[row, at + 1] = yx * x + inputs[row, first + 3] * y


@subroutine
def _update_critics(
    actor: Perceptrons, critics: Perceptrons, samples: Samples, noise: Floats32, rules: Update
) -> float:
    """Descends each critic's mean squared distance from the target networks' return."""
    following, (count, width) = samples.next_inputs, noise.shape
    _act(actor, actor.targets[0], following)
    for row in range(count):
        for column in range(-width, 0):
            following[row, column] = min(max(following[row, column] + noise[row, column], -1), 1)
    if rules.turns_actions:
        _turn(following, width, following, False)
        _turn(samples.inputs, width, samples.inputs, False)
    least, loss = np.empty(count, np.float32), 0.0
    for index in range(len(critics.targets)):
        estimates = forward(critics.widths, critics.targets[index], following)[-1]
        for row in range(count):
            least[row] = min(least[row], estimates[row, 0]) if index else estimates[row, 0]
    for index in range(len(critics.parameters)):
        values = forward(critics.widths, critics.parameters[index], samples.inputs)
        by_value = np.empty_like(values[-1])
        for row in range(count):
            error = values[-1][row, 0] - samples.returns[row] - samples.discounts[row] * least[row]
            by_value[row, 0] = 2 * error / count
            loss += error * error / count
        gradient = parameter_gradient(critics.widths, critics.parameters[index], values, by_value)
        adam(critics, index, gradient, rules.learning_rate, BETAS)
    return loss


@subroutine
def _update_actor(
    actor: Perceptrons, critics: Perceptrons, inputs: Floats32, rules: Update
) -> float:
    """Descends the mean of penalty·raw² − Q(observation, tanh(raw)), with any anchor's term."""
    values = _act(actor, actor.parameters[0], inputs)
    raw, critic = values[-1], critics.parameters[0]
    count, width = raw.shape
    if rules.turns_actions:
        _turn(inputs, width, inputs, False)
    q_values = forward(critics.widths, critic, inputs)
    by_value = np.full((count, 1), -1 / count, np.float32)
    by_input = input_gradient(critics.widths, critic, q_values, by_value, width)
    if rules.turns_actions:
        _turn(inputs, width, by_input, True)
    if rules.anchor_weight:
        gaps = np.tanh(raw) - np.tanh(forward(actor.widths, rules.anchor, inputs)[-1])
        by_input += np.float32(2 * rules.anchor_weight / count) * gaps
    by_raw, loss = np.empty_like(raw), 0.0
    for row in range(count):
        loss -= q_values[-1][row, 0] / count
        for column in range(-width, 0):
            by_raw[row, column] = by_input[row, column] * (1 - np.tanh(raw[row, column]) ** 2)
            by_raw[row, column] += 2 * rules.saturation_penalty / raw.size * raw[row, column]
    gradient = parameter_gradient(actor.widths, actor.parameters[0], values, by_raw)
    adam(actor, 0, gradient, rules.learning_rate, BETAS)
    return loss


@compiled
def update(
    actor: Perceptrons,
    critics: Perceptrons,
    stored: ReplayBuffer,
    picks: Integers,
    noise: Floats32,
    rules: Update,
) -> Floats:
    """One for each row of `picks` and of `noise`, which smooths the target actor's actions.

    It returns the critics' loss and the actor's in each.
    """
    losses = np.zeros((len(picks), 2))
    for at in range(len(picks)):
        samples = _sample(stored, picks[at], rules)
        losses[at, 0] = _update_critics(actor, critics, samples, noise[at], rules)
        if critics.steps[0] % rules.policy_delay == 0:
            if rules.moves_actor:
                losses[at, 1] = _update_actor(actor, critics, samples.inputs, rules)
            polyak_update(actor, rules.tau)
            polyak_update(critics, rules.tau)
    return losses

"""The update of proximal policy optimisation (Schulman and others, 2017), with the paper's names.

A minibatch is some dogs' whole sequences, which are run again from the memory that each had at the
rollout's start. The policy that acted is one update older than the one that this update starts
from, which is the proximal policy. So the ratio r is taken to the latter, and each sample is
weighted by the ratio between the two (Hilton and others, 2021).
"""

import collections
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from herding_agents.policies.networks.recurrent.sets import Sets
from herding_agents.training.learners.recurrent_ppo.collector import Rollout, Steps
from herding_agents.training.learners.recurrent_ppo.model import ActorCritic
from herding_env.arrays import Floats32

_VALUE_WEIGHT, _IMITATION_WEIGHT, _OVERSHOOT_WEIGHT = 0.5, 2.0, 0.1
_MAX_GRAD_NORM, _MAX_WEIGHT = 1.0, 2.0


class Lesson(NamedTuple):
    """How to learn from one rollout."""

    epochs: int
    batch_size: int
    epsilon: float
    sigma: float
    """The policy π is normal, with a mean from the network and this standard deviation."""
    rho: float
    """The correlation of its noise from one step to the next, which the ratio leaves out."""
    imitation: Floats32
    """For each row, the teacher's share of the actor's loss."""
    learning_rate: float
    holds_actor: bool
    random: np.random.Generator


def update(
    model: ActorCritic, optimisers: list[torch.optim.Optimizer], rollout: Rollout, lesson: Lesson
) -> dict[str, float]:
    """Returns the means of the losses and of some checks, under Stable-Baselines3's names."""
    by_variant = zip(*rollout.sets, strict=True)
    sets = [Sets(*map(torch.stack, zip(*steps, strict=True))) for steps in by_variant]
    length, count = rollout.steps.starts.shape
    minibatches = min(max(round(length * count / lesson.batch_size), 1), count)
    for optimiser in optimisers:
        optimiser.param_groups[0]["lr"] = lesson.learning_rate
    logged = collections.defaultdict(list)

    def run(rows: Tensor) -> tuple[Tensor, Tensor, Steps]:
        old = Steps(*(part[:, rows] for part in rollout.steps))
        features, memory = _encode(model, sets, rows), rollout.first_memory[rows]
        means, values, _ = model(features, old.critic_inputs, memory, old.starts)
        return means, values, old

    everyone = torch.arange(count, device=rollout.first_memory.device)
    imitation = torch.as_tensor(lesson.imitation, device=everyone.device)
    with torch.no_grad():
        proximal = torch.cat([run(rows)[0] for rows in everyone.tensor_split(minibatches)], 1)
    for _ in range(lesson.epochs):
        for chosen in np.array_split(lesson.random.permutation(count), minibatches):
            rows = everyone[np.sort(chosen)]
            losses = _losses(*run(rows), proximal[:, rows], imitation[rows], lesson)
            model.zero_grad()
            learning = [*(model.critic if lesson.holds_actor else model).parameters()]
            losses["loss"].backward(inputs=learning)
            torch.nn.utils.clip_grad_norm_(learning, _MAX_GRAD_NORM, foreach=True)
            for optimiser in optimisers:
                optimiser.step()
            for name, value in losses.items():
                logged[name].append(value.detach())
    return {name: torch.stack(values).mean().item() for name, values in logged.items()}


def _losses(
    means: Tensor, values: Tensor, old: Steps, proximal: Tensor, imitation: Tensor, lesson: Lesson
) -> dict[str, Tensor]:
    def log_ratio(above: Tensor, below: Tensor) -> Tensor:
        squares = (old.actions - below).square() - (old.actions - above).square()
        return squares.sum(-1) / (2 * lesson.sigma**2)

    a = old.advantages * log_ratio(proximal, old.means).exp().clamp(max=_MAX_WEIGHT)
    log_r = log_ratio(means, proximal).clamp(max=3)
    r = log_r.exp()
    clipped = r.clamp(1 - lesson.epsilon, 1 + lesson.epsilon)
    l_clip = ((1 - imitation) * torch.minimum(r * a, clipped * a)).mean()
    l_vf = (values - old.returns).square().mean()
    # The env clips actions, so nothing else would call back a mean that has gone far beyond.
    overshoot = (means.square().sum(-1) - 1).relu().mean()
    loss = -l_clip + _VALUE_WEIGHT * l_vf + _OVERSHOOT_WEIGHT * overshoot

    found = {"policy_gradient_loss": -l_clip, "value_loss": l_vf}
    if lesson.imitation.any():
        errors = (means - old.advice).square().sum(-1)
        found["imitation_loss"] = (errors * (imitation > 0)).mean()
        loss = loss + _IMITATION_WEIGHT * (imitation * errors).mean()
    with torch.no_grad():
        found |= {
            "approx_kl": (r - 1 - log_r).mean(),
            "clip_fraction": (r != clipped).float().mean(),
        }
    return found | {"loss": loss}


def _encode(model: ActorCritic, sets: list[Sets], rows: Tensor) -> Tensor:
    """(steps, rows, features). Each variant goes by itself, so that none needs padding."""
    features, end = [], 0
    for each in sets:
        first, end = end, end + each.own.shape[1]
        if len(own := rows[(first <= rows) & (rows < end)] - first):
            flat = Sets(*(part.index_select(1, own).flatten(0, 1) for part in each))
            features.append(model.actor.encoder(flat).unflatten(0, (-1, len(own))))
    return torch.cat(features, 1)

"""The part of `herding speed` that sets `recurrent-ppo` beside sb3-contrib's RecurrentPPO."""

import contextlib
import functools
import importlib.util
import statistics
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from herding_agents.diagnostics.speed.timing import Effort, Table, ratio, take_turns
from herding_agents.evaluation.validation import evaluate
from herding_agents.policies.networks.actor import Actor
from herding_agents.policies.networks.learned import policy_of
from herding_agents.policies.networks.module import one_torch_thread
from herding_agents.training.config import Experiment, load_experiment
from herding_agents.training.learner import Setup

_SUCCESS = 0.9
_ROLLOUTS_BETWEEN_EVALUATIONS = 4
_MOST_STEPS = 1_500_000


class Trainee(NamedTuple):
    learn: Callable[[], object]
    """From one rollout."""
    policy: Callable[[], Any]


@contextlib.contextmanager
def _ours(experiment: Experiment) -> Iterator[Trainee]:
    def learn() -> None:
        for _ in range(experiment.training.rollout_steps):
            learner.store(envs.step(learner.act(envs.observations)))
        learner.update()

    with contextlib.closing(experiment.open_envs()) as envs:
        learner = experiment.training.learner(Setup(envs))
        yield Trainee(
            learn, lambda: policy_of(Actor(envs.features, learner.network(), experiment.as_dict()))
        )


@contextlib.contextmanager
def _theirs(experiment: Experiment) -> Iterator[Trainee]:
    from herding_agents.diagnostics.speed.peer import peer_learner

    with contextlib.closing(
        experiment.with_training(critic_observation="none").open_envs()
    ) as envs:
        yield Trainee(*peer_learner(experiment.training, envs))


def _timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def _seconds_to_succeed(trainee: Trainee, experiment: Experiment) -> float:
    """Not counting the evaluations, but the wait for an update. It is infinite for never."""
    settings, seconds = experiment.training, 0.0
    for rollout in range(1, _MOST_STEPS // (settings.n_envs * settings.rollout_steps)):
        seconds += _timed(trainee.learn)
        if rollout % _ROLLOUTS_BETWEEN_EVALUATIONS == 0:
            seconds += _timed(trainee.policy)
            scores, _ = evaluate(trainee.policy(), [experiment.env], settings.evaluation_episodes)
            if scores["success"] >= _SUCCESS:
                return seconds
    return float("inf")


def learners(effort: Effort) -> Table:
    """Both have the same envs, encoder, memory size, minibatches and epochs.

    Torch has one thread, since RecurrentPPO was slower with two.
    """
    kinds = {"recurrent-ppo": _ours}
    if importlib.util.find_spec("sb3_contrib"):
        kinds["sb3-contrib's RecurrentPPO"] = _theirs
    experiment = load_experiment(None, {"training": {"algorithm": "recurrent-ppo"}})
    steps, rows = experiment.training.n_envs * experiment.training.rollout_steps, []
    with one_torch_thread():
        with contextlib.ExitStack() as undo:
            trainees = [undo.enter_context(kind(experiment)) for kind in kinds.values()]
            samplers = [functools.partial(_timed, one.learn) for one in trainees]
            times = [taken[1:] for taken in take_turns(samplers, effort.rounds + 1)]
        for (name, kind), taken in zip(kinds.items(), times, strict=True):
            rows.append(
                {"Learner": name, "Steps a second": f"{steps / statistics.median(taken):,.0f}"}
            )
            rows[-1]["× the cost of recurrent-ppo"] = ratio(taken, times[0])
            for seed in range(effort.learning_seeds):
                with kind(seeded := experiment.with_training(seed=seed)) as trainee:
                    seconds = _seconds_to_succeed(trainee, seeded)
                rows[-1][f"Seconds to 90 %, seed {seed}"] = f"{seconds:.1f}".replace("inf", "never")
    return "Learning random from entities", rows


PARTS = (learners,)

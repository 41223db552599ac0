"""The training loop, which is the same for every algorithm."""

from herding_agents.interrupts import Stop
from herding_agents.training.envs import TrainingEnvs
from herding_agents.training.learner import Learner
from herding_agents.training.session import Session


def training_loop(learner: Learner, envs: TrainingEnvs, session: Session, stop: Stop) -> None:
    """Trains until the run has all its steps, or a signal asks it to stop."""
    while not session.is_finished and not stop.requested:
        # Collect one step, or for an on-policy learner one rollout.
        while True:
            actions = learner.act(envs.observations)
            experience = envs.step(actions)
            learner.store(experience)
            if not learner.wants_more:
                break

        losses = learner.update()
        session.log(losses)

        if envs.steps >= session.next_evaluation:
            session.evaluate(learner)
            session.save(learner)

    # A stop adds no evaluation, so the resumed run also picks the same best policy.
    if envs.steps > session.saved_step:
        session.save(learner)

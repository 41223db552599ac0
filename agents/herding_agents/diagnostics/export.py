"""One episode as a folder that the stock `lmp` runs, with no Python."""

from herding_agents.diagnostics.deck import DECK, DUMP, SUMMARY, deck_files, deck_names
from herding_agents.evaluation.rollout import roll_out
from herding_agents.policies.base import Policy
from herding_agents.policies.registry import PolicyLike
from herding_agents.policies.rules.heuristics import PushAndTurn
from herding_env import Config, ConfigError, Trajectory, load_config
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.config.schema.sections import Sensing
from herding_env.recording.output import output_folder
from herding_env.recording.storage import PathLike, write_text

__all__ = ["DECK", "DUMP", "SUMMARY", "export_deck"]


def export_deck(
    policy: PolicyLike, config: ConfigLike, folder: PathLike, seed: int = 0
) -> Trajectory:
    """Writes the deck and the files that it reads, and returns the run that it reproduces.

    Args:
        policy: As `simulate` takes it. Push-and-turn is written as LAMMPS variables, unless
            `sensing` stands between it and the flock. Otherwise the actions are replayed.
        config: Any planar config whose physics has native forces, with any task.
        folder: Where to write. An earlier deck there is replaced, unless it was edited.
        seed: Draws the start.
    """
    native = _with_native_forces(resolve_config(config))
    with output_folder(folder, "export", deck_names(native)) as output:
        rollout = roll_out(policy, native, [seed])
        run = rollout.trajectory(0)
        for name, text in deck_files(run, _as_variables(rollout.policy)).items():
            write_text(output.draft / name, text)
    return run


def _with_native_forces(config: Config) -> Config:
    flock = config.flock
    if config.dimensions != 2 or not flock.has_inertia:
        reason = f"a deck is planar and has inertia, unlike the flock model '{flock.model}'"
        raise ConfigError(f"cannot export this env: {reason}")
    try:
        return load_config(None, config, {"engine.forces": "native"})
    except ConfigError as error:
        cause = error.problems[0].cause.partition(";")[0]  # Without its advice to use other forces.
        raise ConfigError(f"cannot export this env: {cause}") from None


def _as_variables(policy: Policy) -> PushAndTurn | None:
    """`policy`, if the deck's formulas say exactly what it does. They see the true state."""
    config = policy.config
    if not isinstance(policy, PushAndTurn) or type(policy).act is not PushAndTurn.act:
        return None
    sees_the_truth = config.sensing.model_dump() == Sensing().model_dump()
    return policy if sees_the_truth and not config.flock.limits_each_axis else None

"""One episode as a folder that the stock `lmp` runs, with no Python."""

import re
from pathlib import Path

from herding_agents.diagnostics.deck import DECK, DUMP, INPUTS_LABEL, SUMMARY, deck_files
from herding_agents.evaluation.rollout import roll_out
from herding_agents.policies.base import Policy
from herding_agents.policies.heuristics import PushAndTurn
from herding_agents.policies.registry import PolicyLike
from herding_env import Config, ConfigError, Trajectory, load_config
from herding_env.config.scenarios import ConfigLike, resolve_config
from herding_env.config.sections import Sensing
from herding_env.recording.storage import PathLike, write_text

__all__ = ["DECK", "DUMP", "SUMMARY", "export_deck"]

# What a run of a deck writes, and the input of the decks that did not yet list theirs.
_BESIDE_A_DECK = (DUMP, SUMMARY, "log.lammps", "cohesion.table")


def export_deck(
    policy: PolicyLike, config: ConfigLike, folder: PathLike, seed: int = 0
) -> Trajectory:
    """Writes the deck and the files that it reads, and returns the run that it reproduces.

    Args:
        policy: As `simulate` takes it. Push-and-turn is written as LAMMPS variables, unless
            `sensing` stands between it and the flock. Otherwise the actions are replayed.
        config: Any planar config whose physics has native forces, with any task.
        folder: Where to write. An earlier deck there goes, with its inputs and its results.
        seed: Draws the start.
    """
    rollout = roll_out(policy, _with_native_forces(resolve_config(config)), [seed])
    run = rollout.trajectory(0)
    files = deck_files(run, _as_variables(rollout.policy))
    Path(folder).mkdir(parents=True, exist_ok=True)
    _remove_deck(Path(folder))
    for name, text in files.items():
        write_text(Path(folder) / name, text)
    return run


def _with_native_forces(config: Config) -> Config:
    flock = config.flock
    if config.dimensions != 2 or not flock.has_inertia:
        reason = f"a deck is planar and has inertia, unlike the flock model '{flock.model}'"
        raise ConfigError(f"cannot export this env: {reason}")
    try:
        return load_config(None, config, {"engine.forces": "native"})
    except ConfigError as error:
        cause = str(error).partition(";")[0]
        raise ConfigError(f"cannot export this env: {cause}") from None


def _as_variables(policy: Policy) -> PushAndTurn | None:
    """`policy`, if the deck's formulas say exactly what it does. They see the true state."""
    config = policy.config
    if not isinstance(policy, PushAndTurn) or type(policy).act is not PushAndTurn.act:
        return None
    sees_the_truth = config.sensing.model_dump() == Sensing().model_dump()
    return policy if sees_the_truth and not config.flock.limits_each_axis else None


def _remove_deck(folder: Path) -> None:
    """Leaves nothing of an earlier deck that could be taken for the new one's."""
    deck = folder / DECK
    if not deck.exists():
        return
    listed = re.search(f"^# {INPUTS_LABEL}(.*)", deck.read_text("utf-8", "replace"), re.MULTILINE)
    names = {*_BESIDE_A_DECK, *(listed[1].split(", ") if listed else [])}
    for path in [*(own for own in folder.iterdir() if own.name in names), deck]:
        path.unlink()

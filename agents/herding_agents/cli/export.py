"""`herding export`"""

import dataclasses
import shlex
from pathlib import Path

from herding_agents.cli.options import EnvOptions
from herding_agents.diagnostics.export import DECK, DUMP, SUMMARY, export_deck
from herding_env import ConfigError


@dataclasses.dataclass(kw_only=True)
class Options(EnvOptions):
    """Write one episode as an input deck that the stock `lmp` runs, with no Python."""

    policy: str = "heuristic"
    """Push-and-turn is written as LAMMPS variables. Any other, or any with sensing, is replayed."""
    seed: int = 0
    """Draws the start."""
    out: Path = Path("out/export")
    """The folder to write to."""


def run(options: Options) -> None:
    if options.settings.get("engine", {}).get("forces", "native") != "native":
        raise ConfigError("--engine.forces cannot be changed: a deck has native forces only")
    last = export_deck(options.policy, options.load(), options.out, options.seed).measures[-1]
    print(
        f"Wrote {options.out / DECK}. Run it with\n\n"
        f"    cd {shlex.quote(str(options.out))} && UCX_TLS=self lmp -in {DECK} -screen none\n\n"
        f"It writes {DUMP} and {SUMMARY}, and should end at distance {last['distance']:.4f} "
        f"and dispersion {last['dispersion']:.3f}."
    )

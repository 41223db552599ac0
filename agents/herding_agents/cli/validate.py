"""`herding validate`"""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from herding_agents.diagnostics.validation import GROUPS, Check, Simulator, run_group
from herding_agents.evaluation.seeds import MAX_EPISODES
from herding_agents.terminal import print_rows, progress_bar
from herding_env import InputError
from herding_env.config.schema.fields import choose


@dataclasses.dataclass(kw_only=True)
class Options:
    """Check the physics against closed forms, published figures and an independent integration.

    The exit status is 1 if any check misses. One published figure, which the published equations
    do not give, is shown as not reproduced, and is counted neither as a pass nor as a miss.
    """

    groups: tuple[str, ...] = tuple(GROUPS)
    """The groups of checks to run."""
    forces: tuple[Literal["compiled", "native"], ...] = ("compiled", "native")
    """The kinds of forces to check."""
    episodes: int = Simulator.episodes
    """How many episodes the group `fences` runs."""


def run(options: Options) -> int:
    if not 1 <= options.episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {options.episodes}")
    groups = [choose("group", group, GROUPS) for group in options.groups or GROUPS]
    kinds = options.forces or Options.forces
    checks = [check for group in groups for check in _run(group, kinds, options.episodes)]
    if not checks:
        raise InputError("nothing was checked: these groups need compiled forces")
    verdicts = [check.passed for check in checks if not check.is_known_miss]
    print(f"{sum(verdicts)} of {len(verdicts)} checks passed")
    for name in dict.fromkeys(check.name for check in checks if check.is_known_miss):
        print(f"Published but not reproduced, and not counted above: {name}")
    return 0 if all(verdicts) else 1


def _run(group: str, kinds: Sequence[str], episodes: int) -> list[Check]:
    """Prints the group's table, with each check's kinds of forces together."""
    results = []
    with progress_bar(f"Checking {group}", len(kinds)) as advance:
        for forces in kinds:
            checks = run_group(group, Simulator(forces, episodes=episodes))
            results += [(check, forces) for check in checks]
            advance(1)
    names = [check.name for check, _ in results]
    results.sort(key=lambda result: names.index(result[0].name))
    if results:
        print_rows(group, [_row(*result) for result in results])
    return [check for check, _ in results]


def _row(check: Check, forces: str) -> dict[str, str]:
    digits = 8 if check.expected and check.tolerance < 1e-3 else 5 if check.expected else 2
    return {
        "Check": check.name,
        "Forces": forces,
        "Expected": f"{check.expected:.8g}",
        "Measured": f"{check.measured:.{digits}g}",
        "Error": f"{check.error:.2g}",
        "Tolerance": f"{check.tolerance:g}",
        "Result": "not reproduced" if check.is_known_miss else "ok" if check.passed else "MISS",
    }

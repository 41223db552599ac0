"""`herding validate`"""

import dataclasses
from typing import Literal

from herding_agents.diagnostics.validation import GROUPS, Check, Rig, run_group
from herding_agents.evaluation.seeds import MAX_EPISODES
from herding_agents.terminal import print_table, progress_bar
from herding_env import InputError
from herding_env.config.fields import choose

_COLUMNS = ("Check", "Forces", "Expected", "Measured", "Error", "Tolerance", "Result")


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
    episodes: int = Rig.episodes
    """How many episodes the group `fences` runs."""


def run(options: Options) -> int:
    if not 1 <= options.episodes <= MAX_EPISODES:
        raise InputError(f"episodes must be from 1 to {MAX_EPISODES:,}, got {options.episodes}")
    groups = [choose("group", group, GROUPS) for group in options.groups or GROUPS]
    rigs = [Rig(forces, episodes=options.episodes) for forces in options.forces or Options.forces]
    checks = []
    for group in groups:
        results = []
        with progress_bar(f"Checking {group}", len(rigs)) as advance:
            for rig in rigs:
                results += [(check, rig) for check in run_group(group, rig)]
                advance(1)
        names = [check.name for check, _ in results]
        results.sort(key=lambda result: names.index(result[0].name))
        if results:
            print_table(group, _COLUMNS, [_row(check, rig) for check, rig in results])
        checks += [check for check, _ in results]
    if not checks:
        raise InputError("nothing was checked: these groups need compiled forces")
    verdicts = [check.passed for check in checks if not check.is_known_miss]
    print(f"{sum(verdicts)} of {len(verdicts)} checks passed")
    for name in dict.fromkeys(check.name for check in checks if check.is_known_miss):
        print(f"Published but not reproduced, and not counted above: {name}")
    return 0 if all(verdicts) else 1


def _row(check: Check, rig: Rig) -> list[str]:
    digits = 8 if check.expected and check.tolerance < 1e-3 else 5 if check.expected else 2
    return [
        check.name,
        rig.forces,
        f"{check.expected:.8g}",
        f"{check.measured:.{digits}g}",
        f"{check.error:.2g}",
        f"{check.tolerance:g}",
        "not reproduced" if check.is_known_miss else "ok" if check.passed else "MISS",
    ]

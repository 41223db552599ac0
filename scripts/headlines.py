#!/usr/bin/env python3
"""Writes the README's figures, from the tables in docs/data/ that the results page shows."""

import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
MARKS = "<!-- scripts/headlines.py writes from here -->", "<!-- to here -->"
DRIVERS = {
    "heuristic": "`heuristic`, as published",
    "tuned": "`tuned`, with better settings",
    "ddpg": "`ddpg`",
    "sheepdog": "`sheepdog`",
}


def row(study: str, first_cell: str) -> dict[str, str]:
    """The study's first row that begins so, by column, with no intervals."""
    lines = json.loads((ROOT / f"docs/data/{study}.json").read_bytes())["tables"]
    table = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    bare = [[cell.partition(" (")[0] for cell in cells] for cells in table]
    at = next(index for index, cells in enumerate(bare) if cells[0] == first_cell)
    rule = max(index for index in range(at) if re.fullmatch(r":?-+:?", table[index][0]))
    return dict(zip(bare[rule - 1], bare[at], strict=True))


def figures() -> str:
    suite, columns = row("suite", "Score"), ["Success ↑", "Delivery time, median ↓"]
    rows = [
        f"| {label} | {' | '.join(row('driving', name)[column] for column in columns)} |"
        for name, label in DRIVERS.items()
    ]
    native, single, batch = (
        float(row("speed", case)["× the article's way"]) for case in ("native", "1 env", "256 envs")
    )
    *_, error, _, _ = row("validation", "Position error at timestep 0.1: sheep").values()
    return "\n".join(
        [
            "| [The suite](docs/results.md#the-suite): 1,000 hard levels | Solved |",
            "|---|--:|",
            f"| `reflex`, the best rule that sees only what a dog sees | {suite['reflex']} |",
            f"| [`sheepdog`](docs/sheepdog.md), one network for them all | {suite['sheepdog']} |",
            f"| `witness`, which knows everything and rehearses | {suite['witness']} |",
            "",
            f"| [The default task](docs/results.md#driving-a-flock): "
            f"{row('driving', 'ddpg')['Starts']} starts | Success | Median delivery time |",
            "|---|--:|--:|",
            *rows,
            "",
            f"On one core, one env steps {single:.0f} times as fast as the article's LAMMPS "
            "set-up, and 256 envs",
            f"[{batch:.0f} times](docs/results.md#speed-and-memory). A factor of {native:.0f} in "
            "both comes from a timestep ten times as long.",
            f"Under full force, that puts a sheep up to {error} from [its exact place]"
            "(docs/results.md#checks-of-the-physics)",
            "within 30 steps, in a flock about 90 wide.",
        ]
    )


def readme() -> str:
    text = (ROOT / "README.md").read_text("utf-8")
    before, after = text.partition(MARKS[0])[0], text.partition(MARKS[1])[2]
    return f"{before}{MARKS[0]}\n\n{figures()}\n\n{MARKS[1]}{after}"


if __name__ == "__main__":
    (ROOT / "README.md").write_text(readme(), "utf-8")

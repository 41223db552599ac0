"""Writes the drives of Jadhav and others (2024) as a table of tracks for `herding fit`.

Their file is main_text/drives_data.mat in
https://github.com/tee-lab/collective-responses-of-flocking-sheep-to-herding-dog (GPL-3.0).
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from herding_agents.tables import write_csv
from herding_env.recording.output import output_files

# The rows of a trial's array. The last row, which is left out, is the dog's handler.
KINDS = ["sheep"] * 14 + ["dog"]


def rows_of(variables: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A trial's array holds its drives end to end, and drive j has len_drvs[j] + 1 frames."""
    lengths = enumerate(np.rint(variables["len_drvs"]).astype(int).ravel() + 1, start=1)
    trials = [int(name[7:]) for name in variables if re.fullmatch(r"pos_ev_\d+", name)]
    dt = variables["dt"].item()
    for trial in sorted(trials):
        frames = variables[f"pos_ev_{trial}"].transpose(2, 0, 1)
        while len(frames):
            drive, length = next(lengths, (0, 0))
            if not 0 < length <= len(frames):
                raise ValueError(f"len_drvs does not match the frames of trial {trial}")
            for frame, animal in np.ndindex(length, len(KINDS)):
                x, y = frames[frame, animal].tolist()
                when = {"trial": trial, "drive": drive, "time": round(frame * dt, 6)}
                yield when | {"id": animal + 1, "kind": KINDS[animal], "x": x, "y": y}
            frames = frames[length:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the authors' drives_data.mat")
    parser.add_argument("table", type=Path, help="the CSV file to write")
    arguments = parser.parse_args()
    try:
        with arguments.source.open("rb") as file:
            rows = list(rows_of(loadmat(file)))
        with output_files([arguments.table], "convert_sheep_drives") as (draft,):
            write_csv(draft, rows)
    except KeyError as error:
        parser.error(f"{arguments.source} has no variable {error}")
    except (OSError, ValueError, MatReadError) as error:
        parser.error(f"cannot convert {arguments.source}: {error}")
    print(f"Wrote {len(rows):,} rows to {arguments.table}")


if __name__ == "__main__":
    main()

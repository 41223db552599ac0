"""Whether the lengths and speeds in tracks can be those of a drive, in metres and seconds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from herding_agents.tracks.reading.cleaning import Animals, of_kind
from herding_agents.tracks.reading.exports import Export

# What sheep keep up, the least top speed of a drive, and the dog's distance at its nearest.
_FASTEST_SHEEP, _SLOWEST_DRIVE, _FARTHEST_DOG = 10.0, 1.0, 100.0


def check_units(recordings: Sequence[Animals], fixes: pd.DataFrame, export: Export) -> None:
    """Raises an error that shows the flag which is probably missing."""
    speeds = np.concatenate([t.speeds() for each in recordings for t in of_kind(each, "sheep")])
    fastest = max(np.quantile(t.speeds(), 0.99) for each in recordings for t in each.values())
    distances = [
        abs(dog.at(track.times) - track.places)
        for animals in recordings
        for dog in of_kind(animals, "dog")
        for track in of_kind(animals, "sheep")
    ]
    nearest, usual = np.quantile(np.concatenate(distances), [0.01, 0.5])
    may_be_frames = not (fixes["is_date"] | (fixes["time"] % 1 > 0) | (fixes["time"] > 1e8)).any()
    if usual < 0.01 and fixes["x"].abs().median() <= 360:
        cause = f"x and y look like degrees, as the dogs are only {usual:.2g} from the sheep"
        raise export.refusal(cause, unit="degrees")
    if np.quantile(speeds, 0.75) > _FASTEST_SHEEP or nearest > _FARTHEST_DOG:
        raise export.refusal(
            f"the sheep would go at {speeds.mean():.3g} m/s, {usual:.3g} m from the dogs, so x "
            "and y are not metres, or the times are not seconds",
            unit="UNIT",
        )
    if may_be_frames and not export.frame_rate and fastest < _SLOWEST_DRIVE:
        raise export.refusal(
            f"the sheep would go at {speeds.mean():.2g} m/s, and no animal at over {fastest:.2g}, "
            "so the times seem to count frames; if they are seconds, the rate is 1",
            frame_rate="FRAMES_A_SECOND",
        )

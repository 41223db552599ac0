"""A whole fit: to all the drives for its values, and to all but some for its scores."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from herding_agents.tracks.drives import Drive, Tracks
from herding_agents.tracks.parameters import choose_parameters
from herding_agents.tracks.reading.read import read_tracks
from herding_agents.tracks.scenario import first_config, rounded, scenario_text
from herding_agents.tracks.scoring import Scores, score
from herding_agents.tracks.search import Search
from herding_agents.tracks.statistics import measure_drives
from herding_agents.tracks.tracking_error import with_steady_dogs
from herding_agents.tracks.uncertainty import Estimate, estimates, recover
from herding_agents.tracks.windows import Timing
from herding_env import Config, InputError
from herding_env.config.layers import read_layer
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.recording.storage import PathLike, write_text


@dataclasses.dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` found."""

    config: Config
    """With the values that were fitted to all the drives."""
    estimates: dict[str, Estimate]
    """Those values by dotted key, and how well each is determined."""
    scores: Scores
    """Each from a fit that left that drive's trial out."""
    left_out: dict[str, Config]
    """For each trial, the config that was fitted without it."""
    tracks: Tracks
    """The drives that were long enough to use, with the dogs' tracks smoothed if they shook."""
    timing: Timing

    def save_scenario(self, path: PathLike) -> None:
        """Writes `config` to `path` as a scenario file."""
        heading = f"Fitted to {len(self.tracks.drives)} drives by `herding fit`."
        remarks = {key: estimate.verdict for key, estimate in self.estimates.items()}
        write_text(path, scenario_text(self.config, heading, remarks))


def fit(
    tracks: Tracks | PathLike,
    scenario: ScenarioLike = None,
    *layers: ConfigLike,
    parameters: Sequence[str] = (),
    horizon: float = 5.0,
    folds: int = 6,
    progress: Callable[[float], object] = lambda share: None,
) -> Fit:
    """Fits a flock model to tracks, and scores it on drives that it was not fitted to.

    Args:
        tracks: From `read_tracks`, or the path of their file.
        scenario: Gives the flock model, the first guesses and the task. Without one, the model is
            `flight-zone`, and the scale, the task and the dog's top speed are from the tracks.
        layers: Settings to lay over that, as for `load_config`.
        parameters: The dotted keys to fit. By default each real number of the flock model that is
            in use and is not 0, and the strength and range of the dogs' push.
        horizon: How far ahead a forecast reaches.
        folds: The most groups of trials, each of which is left out in turn. A single trial is cut
            into stretches of time.
        progress: Is told of each share of the work as it is done. The shares sum to 1.
    """
    tracks = tracks if isinstance(tracks, Tracks) else read_tracks(tracks)
    timing = Timing.of(horizon, tracks.dt)
    if folds < 2:
        raise InputError(f"folds must be at least 2, got {folds}")
    tracks = _long_enough(tracks, timing)
    drives = [with_steady_dogs(drive, timing.lag) for drive in tracks.drives]
    tracks = _in_trials(dataclasses.replace(tracks, drives=drives), timing, folds)
    drives, trials = tracks.drives, list(dict.fromkeys(drive.trial for drive in tracks.drives))
    groups = [trials[first::folds] for first in range(min(folds, len(trials)))]
    config = first_config(drives, timing, scenario, layers)
    if not (parameters or config.flock.noise or _is_given("flock.noise", layers)):
        # A search cannot leave 0, and real sheep are not all alike.
        jostling = measure_drives(drives, timing)["jostling"].mean()
        config = config.replace({"flock.noise": 10.0 ** round(math.log10(jostling + 1e-3))})
    chosen, searches = choose_parameters(config, parameters), len(groups) + 3
    search = Search(config, chosen, timing, lambda share: progress(share / searches))

    def config_with(values: Mapping[str, float]) -> Config:
        return config.replace({key: rounded(value, 3) for key, value in values.items()})

    # Every search starts from the first guesses, so that no left-out drive can reach it.
    partial = [search.run([one for one in drives if one.trial not in group]) for group in groups]
    values = search.run(drives)
    recovered = recover(search, values, drives)
    nearer = search.starting_at(values).run(drives, timing.stride)
    left_out: dict[str, Config] = {}
    for group, without in zip(groups, partial, strict=True):
        left_out |= dict.fromkeys(group, config_with(without))
    found = estimates(chosen, values, partial, recovered, nearer)
    return Fit(
        config_with(values), found, score(left_out, drives, timing), left_out, tracks, timing
    )


def _is_given(key: str, layers: Sequence[ConfigLike]) -> bool:
    return any(key in read_layer(layer).values for layer in layers)


def _long_enough(tracks: Tracks, timing: Timing) -> Tracks:
    needed = timing.lag + timing.length
    drives = [drive for drive in tracks.drives if len(drive.sheep) > needed]
    if max(len(drive.sheep) for drive in tracks.drives) < timing.shortest_drive:
        raise InputError(
            f"{tracks.source}: no drive lasts {timing.shortest_drive * timing.dt:g} s without a "
            "cut, which this horizon needs; give a shorter --horizon"
        )
    if short := [drive.name for drive in tracks.drives if drive not in drives]:
        tracks = tracks.noting(
            f"drives shorter than {needed * timing.dt:g} s hold no forecast, and are not used: "
            f"{', '.join(short):.200}"
        )
    return dataclasses.replace(tracks, drives=drives)


def _in_trials(tracks: Tracks, timing: Timing, folds: int) -> Tracks:
    """A fit is scored on trials that it left out, so a single one is cut into about `folds`."""
    if len({drive.trial for drive in tracks.drives}) > 1:
        return tracks
    total, pieces = sum(len(drive.sheep) for drive in tracks.drives), []
    for drive in tracks.drives:
        frames = len(drive.sheep)
        count = max(min(round(folds * frames / total), frames // timing.shortest_drive), 1)
        parts = zip(
            *(np.array_split(both, count) for both in (drive.sheep, drive.dogs)), strict=True
        )
        for number, part in enumerate(parts, start=1):
            name = drive.name + f" ({number} of {count})" * (count > 1)
            pieces.append(Drive(name, name, *part))
    if len(pieces) < 2:
        raise InputError(
            f"{tracks.source}: a fit is scored on tracks that it left out, so it needs two drives, "
            f"or one of {2 * timing.shortest_drive * timing.dt:g} s; give a shorter --horizon"
        )
    note = f"there is one trial, so {len(pieces)} stretches of it are left out in turn"
    return dataclasses.replace(tracks, drives=pieces).noting(note)

"""A whole fit: to all the drives for its values, and to all but some for its scores."""

import dataclasses
import math
import warnings
from collections.abc import Callable, Mapping, Sequence

from herding_agents.tracks.parameters import choose_parameters
from herding_agents.tracks.scenario import first_config, rounded, scenario_text
from herding_agents.tracks.scoring import Scores, score
from herding_agents.tracks.search import search
from herding_agents.tracks.statistics import measure_drives
from herding_agents.tracks.table import Drive, Tracks, read_tracks
from herding_agents.tracks.tracking_error import with_steady_dogs
from herding_agents.tracks.uncertainty import Estimate, estimates, look_nearer, recover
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
        remarks = {key: f"fitted, {own.verdict}" for key, own in self.estimates.items()}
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
        folds: The most groups of trials, each of which is left out in turn.
        progress: Is told of each share of the work as it is done. The shares sum to 1.
    """
    tracks = tracks if isinstance(tracks, Tracks) else read_tracks(tracks)
    timing = Timing.of(horizon, tracks.dt)
    drives = [with_steady_dogs(drive, timing) for drive in _long_enough(tracks, timing)]
    groups = _groups(drives, folds, tracks.source)
    config = first_config(drives, timing, scenario, layers)
    if not (parameters or config.flock.noise or _is_given("flock.noise", layers)):
        # A search cannot leave 0, and real sheep are not all alike.
        jostling = measure_drives(drives, timing)["jostling"].mean()
        config = config.replace({"flock.noise": 10.0 ** round(math.log10(jostling + 1e-3))})
    chosen = choose_parameters(config, parameters)

    def advance(share: float) -> None:
        progress(share / (len(groups) + 3))

    def config_with(values: Mapping[str, float]) -> Config:
        return config.replace({key: rounded(value, 3) for key, value in values.items()})

    # Every search starts from the first guesses, so that no left-out drive can reach it.
    partial = [
        search(config, chosen, [own for own in drives if own.trial not in group], timing, advance)
        for group in groups
    ]
    values = search(config, chosen, drives, timing, advance)
    recovered = recover(config, chosen, values, drives, timing, advance)
    nearer = look_nearer(config, chosen, values, drives, timing, advance)
    left_out: dict[str, Config] = {}
    for group, own in zip(groups, partial, strict=True):
        left_out |= dict.fromkeys(group, config_with(own))
    return Fit(
        config_with(values),
        estimates(chosen, values, partial, recovered, nearer),
        score(left_out, drives, timing),
        left_out,
        dataclasses.replace(tracks, drives=drives),
        timing,
    )


def _is_given(key: str, layers: Sequence[ConfigLike]) -> bool:
    return any(key in read_layer(layer).values for layer in layers)


def _long_enough(tracks: Tracks, timing: Timing) -> list[Drive]:
    needed = timing.lag + timing.length
    drives = [drive for drive in tracks.drives if len(drive.sheep) > needed]
    if max(len(drive.sheep) for drive in tracks.drives) <= needed + timing.stride + timing.lag:
        least = (needed + timing.stride + timing.lag) * timing.dt
        raise InputError(
            f"{tracks.source}: no drive lasts {least:g}, which this horizon needs; "
            "give times in seconds, or a shorter horizon"
        )
    if short := [drive.name for drive in tracks.drives if drive not in drives]:
        warnings.warn(
            f"{tracks.source}: drives shorter than {needed * timing.dt:g} hold no forecast, and "
            f"are not used: {', '.join(short):.200}",
            stacklevel=3,
        )
    return drives


def _groups(drives: Sequence[Drive], folds: int, source: str) -> list[list[str]]:
    """The trials, dealt into at most `folds` groups."""
    if folds < 2:
        raise InputError(f"folds must be at least 2, got {folds}")
    trials = list(dict.fromkeys(drive.trial for drive in drives))
    if len(trials) < 2:
        raise InputError(
            f"{source}: a fit is scored on drives that it left out, so it needs two or more, and "
            "not all of one trial; split the recording in the column drive"
        )
    return [trials[first::folds] for first in range(min(folds, len(trials)))]

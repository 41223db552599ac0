"""A whole fit: to all the drives for its values, and to all but some for its scores."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from herding_agents.tracks.drives import Drive, Tracks
from herding_agents.tracks.parameters import choose_parameters
from herding_agents.tracks.reading.read import read_tracks
from herding_agents.tracks.scenario import first_config, rounded, scenario_text
from herding_agents.tracks.search import Search
from herding_agents.tracks.statistics import Statistics, measure, pool
from herding_agents.tracks.tracking_error import as_tracked, tracking_error, with_steady_dogs
from herding_agents.tracks.uncertainty import Estimate, estimates, recover
from herding_agents.tracks.windows import Timing, cut_windows, in_trials, long_enough
from herding_env import Config, InputError
from herding_env.arrays import Floats, Records
from herding_env.config.scenarios import ConfigLike, ScenarioLike
from herding_env.recording.storage import PathLike, write_text

MODEL = "fitted model"


@dataclasses.dataclass(frozen=True, eq=False)
class Scores:
    """Every array has a row for each window."""

    trials: Records
    errors: dict[str, Floats]
    """For the model and each baseline, the error of the flock's centre at each frame."""
    real: Statistics
    """At the end of each window."""
    simulated: Statistics
    """Likewise, with the noise on."""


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
    tracks = long_enough(tracks, timing)
    drives = [with_steady_dogs(drive, timing.lag) for drive in tracks.drives]
    tracks = in_trials(dataclasses.replace(tracks, drives=drives), timing, folds)
    drives, trials = tracks.drives, list(dict.fromkeys(drive.trial for drive in tracks.drives))
    groups = [trials[first::folds] for first in range(min(folds, len(trials)))]
    config = first_config(drives, timing, scenario, layers, guess_noise=not parameters)
    chosen, searches = choose_parameters(config, parameters), len(groups) + 3
    search = Search(config, chosen, timing, lambda share: progress(share / searches))

    def config_with(values: Mapping[str, float]) -> Config:
        return config.replace({key: rounded(value, 3) for key, value in values.items()})

    # Every search starts from the first guesses, so that no left-out drive can reach it.
    partial = [search.run([one for one in drives if one.trial not in group]) for group in groups]
    values = search.run(drives)
    recovered = recover(search, values, drives)
    nearer = search.run(drives, values, timing.stride)
    found = estimates(chosen, values, partial, recovered, nearer)
    held_out = list(zip(groups, map(config_with, partial), strict=True))
    left_out = {trial: without for group, without in held_out for trial in group}
    scores = _score(held_out, drives, timing)
    return Fit(config_with(values), found, scores, left_out, tracks, timing)


def _score(
    held_out: Sequence[tuple[list[str], Config]], drives: Sequence[Drive], timing: Timing
) -> Scores:
    """Runs the drives of each group of trials with the config that was fitted without them."""
    trials, errors, real, simulated = [], [], [], []
    end, error = np.array(timing.length), tracking_error(drives)
    for group, config in held_out:
        for windows in cut_windows([one for one in drives if one.trial in group], timing):
            centres = {MODEL: windows.flocks(config).run_once().mean(axis=2), **windows.baselines()}
            noisy = as_tracked(windows.flocks(config, noisy=True).run_once(), error)
            truth = windows.sheep.mean(axis=2)
            trials += windows.trials
            errors.append(
                {name: np.linalg.norm(path - truth, axis=2) for name, path in centres.items()}
            )
            real.append(measure(windows.sheep, windows.dogs, end, timing))
            simulated.append(measure(noisy, windows.dogs, end, timing))
    return Scores(np.array(trials), pool(errors), pool(real), pool(simulated))

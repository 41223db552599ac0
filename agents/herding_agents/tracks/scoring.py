"""A model's forecasts and statistics on drives that it was not fitted to."""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from herding_agents.tracks.drives import Drive
from herding_agents.tracks.statistics import Statistics, measure, pool
from herding_agents.tracks.tracking_error import as_tracked, tracking_error
from herding_agents.tracks.windows import Timing, cut_windows
from herding_env import Config
from herding_env.arrays import Floats, Records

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


def score(configs: Mapping[str, Config], drives: Sequence[Drive], timing: Timing) -> Scores:
    """Runs the drives of each trial with the config that `configs` has for that trial."""
    trials, errors, real, simulated = [], [], [], []
    end, error = np.array(timing.length), tracking_error(drives)
    for config in {id(config): config for config in configs.values()}.values():
        left_out = [drive for drive in drives if configs[drive.trial] is config]
        for windows in cut_windows(left_out, timing):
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

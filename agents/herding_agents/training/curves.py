"""A run's TensorBoard events."""

from collections.abc import Mapping
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter
from torch.utils.tensorboard.summary import hparams

from herding_agents.training.config import Experiment
from herding_env import Trajectory
from herding_env.config.layers import flatten
from herding_env.drawing.poster import poster

# Stable-Baselines3's tags, so that these curves overlay those of its own runs.
_SB3_TAGS = {"return": "mean_reward", "success": "success_rate"}
_ENV_KEYS = ("scenario", "task.kind", "task.observation", "flock.model", "flock.size", "dogs.count")


class Curves:
    """The scores of the heuristic, `reference`, are further tags of the run, not another run.

    The Custom Scalars tab draws them beside the policy's.
    """

    def __init__(
        self, folder: Path, experiment: Experiment, first_step: int, reference: Mapping[str, float]
    ) -> None:
        self._experiment, self._reference, self._is_described = (
            experiment,
            _tagged(reference),
            False,
        )
        # A killed run may have logged past its last checkpoint. TensorBoard drops those points.
        purge_step = first_step + 1 if first_step else 0
        self._writer = SummaryWriter(
            str(folder / "policy"), purge_step=purge_step, flush_secs=5, max_queue=1000
        )

    def add(self, step: int, values: Mapping[str, float]) -> None:
        for tag, value in values.items():
            self._writer.add_scalar(tag, value, step)

    def add_evaluation(self, step: int, scores: Mapping[str, float], path: Trajectory) -> None:
        scores, reference = _tagged(scores), self._reference
        if not self._is_described:
            self._describe(list(scores))
        self.add(step, {f"eval/{name}": value for name, value in scores.items()})
        self.add(step, {f"heuristic/{name}": value for name, value in reference.items()})
        if reference:
            self.add(step, {"eval/lead_over_heuristic": reference["cost"] - scores["cost"]})
        figure = poster([path])
        figure.set_dpi(80)
        self._writer.add_figure("eval/path", figure, step, close=False)
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def _describe(self, names: list[str]) -> None:
        """Fills the tabs HParams and Custom Scalars."""
        settings, training = flatten(self._experiment.as_dict()), self._experiment.training
        theirs = {ours: name for name, ours in training.sb3_names().items()}
        shown = {key: settings[key] for key in settings if key in _ENV_KEYS or "reward." in key}
        for key, value in training.model_dump(mode="json").items():
            if f"training.{key}" not in training.unused_keys():
                shown[theirs.get(key, key)] = value
        shown = {
            key: own if isinstance(own, int | float) else str(own) for key, own in shown.items()
        }
        metrics = {f"eval/{name}": 0.0 for name in names if name not in _SB3_TAGS}
        for summary in hparams(shown, metrics):
            self._writer._get_file_writer().add_summary(summary)
        charts = {
            name: ["Multiline", [f"eval/{name}$", f"heuristic/{name}$"]]
            for name in self._reference
            if name not in _SB3_TAGS
        }
        self._writer.add_custom_scalars({"The policy and the heuristic": charts})
        self._is_described = True


def _tagged(scores: Mapping[str, float]) -> dict[str, float]:
    return {tag: scores[name] for name, tag in _SB3_TAGS.items() if name in scores} | dict(scores)

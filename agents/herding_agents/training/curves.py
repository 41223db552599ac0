"""A run's TensorBoard events."""

import dataclasses
import io
import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.custom_scalar import layout_pb2, metadata
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from tensorboard.util.tensor_util import make_tensor_proto

from herding_agents.training.experiment import Experiment
from herding_env import Trajectory
from herding_env.config.layers import flatten
from herding_env.drawing.poster import poster

# Stable-Baselines3's tags, so that these curves overlay those of its own runs.
_SB3_TAGS = {"return": "eval/mean_reward", "success": "eval/success_rate"}
_ENV_KEYS = ("scenario", "task.kind", "task.observation", "flock.model", "flock.size", "dogs.count")


class Curves:
    """Writes each event at once, since errors in the thread of TensorBoard's writer get lost.

    The scores of the heuristic, `reference`, are further tags of the run, not another run. The
    Custom Scalars tab draws them beside the policy's.
    """

    def __init__(
        self, folder: Path, experiment: Experiment, first_step: int, reference: Mapping[str, float]
    ) -> None:
        self._reference = reference
        self._path = folder / "policy" / f"events.out.tfevents.{time.time():.6f}.{os.getpid()}"
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._write(file_version="brain.Event:2")
        # A killed run may have logged past its last checkpoint. TensorBoard drops those points.
        self._write(step=first_step and first_step + 1, session_log={"status": SessionLog.START})
        # With no list of columns, TensorBoard shows those of all runs, and not just of the first.
        self._write(summary=hparams_pb(_hyperparameters(experiment), trial_id=""))
        self._write(summary=_charts(list(reference)))

    def add(self, step: int, values: Mapping[str, float]) -> None:
        scalars = [{"tag": tag, "simple_value": float(value)} for tag, value in values.items()]
        self._write(step=step, summary={"value": scalars})

    def add_evaluation(self, evaluation: Mapping[str, float], path: Trajectory) -> None:
        scores = dict(evaluation)
        step = int(scores.pop("step"))
        self.add(step, {tag: scores[name] for name, tag in _SB3_TAGS.items() if name in scores})
        for group, values in ("eval", scores), ("heuristic", self._reference):
            self.add(step, {f"{group}/{name}": value for name, value in values.items()})
        if self._reference:
            self.add(step, {"eval/lead_over_heuristic": self._reference["cost"] - scores["cost"]})
        figure = poster([dataclasses.replace(path, policy=f"step {step:,}")])
        figure.savefig(png := io.BytesIO(), format="png", dpi=80)
        image = {"tag": "eval/path", "image": {"encoded_image_string": png.getvalue()}}
        self._write(step=step, summary={"value": [image]})

    def _write(self, **fields: Any) -> None:
        try:
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None


def _hyperparameters(experiment: Experiment) -> dict[str, float | str]:
    training, unused = experiment.training, experiment.training.unused_keys()
    settings = flatten(experiment.as_dict())
    shown = {key: settings[key] for key in settings if key in _ENV_KEYS or "reward." in key}
    names = {key: name for name, key in training.sb3_names().items()}
    for key, value in training.as_dict().items():
        if f"training.{key}" not in unused:
            shown[names.get(key, key)] = value
    return {
        key: value if isinstance(value, int | float) else str(value) for key, value in shown.items()
    }


def _charts(names: list[str]) -> Summary:
    charts = [
        {"title": name, "multiline": {"tag": [f"eval/{name}$", f"heuristic/{name}$"]}}
        for name in names
    ]
    layout = layout_pb2.Layout(
        category=[{"title": "The policy and the heuristic", "chart": charts}]
    )
    value = Summary.Value(
        tag=metadata.CONFIG_SUMMARY_TAG,
        metadata=metadata.create_summary_metadata(),
        tensor=make_tensor_proto(layout.SerializeToString()),
    )
    return Summary(value=[value])

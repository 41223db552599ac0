"""The ONNX file of a recurrent network, in the manual's control loop."""

import contextlib
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from herding_agents import load_policy
from herding_agents.cli import main
from herding_env import HerdingEnv, load_config

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[3] / "docs/sheepdog.md").read_text("utf-8")
LOOP = re.search(r"```python\n(# control.py.*?)```", PAGE, re.S)[1]
PLAYBACK = """
import pickle, sys

sys.modules.update(dict.fromkeys(["torch", "herding_env", "herding_agents"]))
from control import control


class Playback:
    def __init__(self, readings):
        self.readings, self.orders = iter(readings), []

    def sense(self):
        return next(self.readings, None)

    def drive(self, action, period):
        self.orders.append([*action, period])


for readings in pickle.load(open("episode.pickle", "rb")):
    control(robot := Playback(readings), "dog.onnx")
    print(robot.orders)
"""
IN_METRES = {
    "scenario": "real-sheep",
    "dogs": {"model": "unicycle", "count": 2, "max_speed": 3.8},
    "terrain": {"obstacles": [[8, 3, 1.5]]},
    "sensing": {"rays": 16, "sight": 12},
    "task": {"observation": "entities", "horizon": 30},
}


def readings_of(env, observation, dog):
    """What that dog's sensors would give."""
    step, size = env.batch._sensor.step, env.config.flock.size
    state, seen = env.batch.last_step.state[0], step.seen_by[0, dog]
    sheep = seen[:size] & state.present
    dogs = [dog, *(other for other in np.flatnonzero(seen[size:]) if other != dog)]
    ranges = env.batch.observer.decode(observation)["beams"][dog]
    of_sheep = ["sheep_positions", "sheep_velocities", "goals"]
    of_dogs = ["dog_positions", "dog_velocities", "dog_headings"]
    return {
        **{name: getattr(state, name)[sheep] for name in of_sheep},
        **{name: getattr(state, name)[dogs] for name in of_dogs},
        "target": state.target.copy(),
        "ranges": np.where(ranges > 0.999 * 2 * env.config.scale.length, np.inf, ranges),
    }


@pytest.mark.parametrize("world", [IN_METRES, {"scenario": "suite-search"}])
def test_the_manuals_loop_gives_predicts_actions_through_an_episode(world, tmp_path):
    config, readings, actions = load_config(None, world), [], []
    with contextlib.closing(HerdingEnv(config=config)) as env:
        policy, (observation, _) = load_policy("sheepdog", env), env.reset(seed=1)
        policy.to_onnx(tmp_path / "dog.onnx")
        for _ in range(config.episode_steps):
            readings.append(
                [readings_of(env, observation, dog) for dog in range(config.dogs.count)]
            )
            actions.append(policy.predict(observation)[0].reshape(-1, 2))
            observation, *_ = env.step(actions[-1].ravel())
    assert len({len(dogs[0]["goals"]) for dogs in readings}) > 2
    (tmp_path / "episode.pickle").write_bytes(pickle.dumps([*zip(*readings, strict=True)]))
    (tmp_path / "control.py").write_text(LOOP)
    printed = subprocess.check_output([sys.executable, "-c", PLAYBACK], cwd=tmp_path, text=True)
    orders = np.array([eval(line, {"np": np}) for line in printed.splitlines()]).swapaxes(0, 1)
    assert orders[..., :2] == pytest.approx(np.array(actions), abs=1e-3)
    assert (orders[..., 2] == config.engine.control_period).all()
    assert len(LOOP.splitlines()) < 20


def test_the_command_writes_a_file_that_explains_every_input_and_output(tmp_path):
    flags = ["--dogs.model", "unicycle", "--dogs.max_speed", "7", "--engine.control_period", "0.5"]
    assert not main(["onnx", "--policy", "sheepdog", *flags, "--out", str(tmp_path / "dog.onnx")])
    network = onnxruntime.InferenceSession(tmp_path / "dog.onnx")
    meanings = network.get_modelmeta().custom_metadata_map
    names = {one.name for one in network.get_inputs() + network.get_outputs()}
    assert {"ranges", "memory", "next_memory"} < names < meanings.keys()
    assert meanings["control_period"] == "0.5"
    assert "speed as a share of 7," in meanings["action"]

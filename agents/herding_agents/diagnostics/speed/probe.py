"""Measurements in a process of their own. It reads a request from each line, and answers in one.

It is run by its path, and uses only what every release has, so that it can measure any checkout.
Whoever starts it removes its temporary folder.
"""

import contextlib
import functools
import json
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil


def location() -> str:
    import herding_env

    return herding_env.__file__


def make_env(envs: int, config: Any = None) -> Any:
    """A single or a vector env, after its first step."""
    import gymnasium

    if envs == 1:
        env: Any = gymnasium.make("herding_env:Herding-v0", config=config)
    else:
        env = gymnasium.make_vec("herding_env:Herding-v0", num_envs=envs, config=config)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    return env


_default_env = functools.cache(make_env)


def time_episode(env: Any, envs: int, episode_steps: int, seconds: float) -> tuple[float, float]:
    """Each env's seconds for a step and for the reset. Random actions go on for up to `seconds`."""
    import numpy as np

    shape = (envs, env.action_space.shape[-1]) if envs > 1 else env.action_space.shape
    actions = np.random.default_rng(0).uniform(-1, 1, (16, *shape))
    started = time.perf_counter()
    env.reset()
    stepping = time.perf_counter()
    for steps in range(1, episode_steps + 1):
        env.step(actions[steps % len(actions)])
        if (elapsed := time.perf_counter() - stepping) > seconds:
            break
    reset = (stepping - started) / envs
    return elapsed / steps / envs + reset / episode_steps, reset


def first_step(envs: int, config: Any) -> float:
    """The resident bytes after it."""
    with contextlib.closing(make_env(envs, config)):
        return float(psutil.Process().memory_info().rss)


def step(envs: int, seconds: float) -> float:
    """Seconds a step for each default env, over as many episodes as `seconds` has room for."""
    env, end, times = _default_env(envs), time.perf_counter() + seconds, list[float]()
    while not times or time.perf_counter() < end:
        times.append(time_episode(env, envs, 900, seconds)[0])
    return sum(times) / len(times)


def train(steps: int) -> tuple[int, float]:
    """The steps and seconds of the default run, cut to `steps` unless that is 0."""
    from herding_agents.training.config import load_experiment
    from herding_agents.training.trainer import train

    train(load_experiment(None, {"training": {"steps": 1}}), tempfile.mkdtemp())  # To warm up.
    experiment = load_experiment(None, {"training": {"steps": steps}} if steps else {})
    started = time.perf_counter()
    return train(experiment, tempfile.mkdtemp()).step, time.perf_counter() - started


def recording(steps: int) -> tuple[float, float]:
    """The most bytes that recording an episode adds, and the bytes of its states and actions."""
    from herding_agents import simulate
    from herding_env import load_config

    simulate("idle", load_config(None, {"task.horizon": 2}))
    config = load_config(None, {"task.horizon": steps})
    growth, run = _peak_growth(lambda: simulate("idle", config))
    # What does not change is kept once, with a stride of 0.
    arrays = *vars(run.states).values(), run.actions
    return growth, sum(array.nbytes for array in arrays if all(array.strides))


def gif(seconds: float) -> tuple[float, float]:
    """The most bytes that drawing a GIF of that length adds, and the bytes of its file."""
    from herding_agents import simulate
    from herding_env import load_config
    from herding_env.drawing.animation import save_gif

    runs = [simulate("heuristic", load_config(None, {"task.horizon": 25 * seconds}))]
    path = Path(tempfile.mkdtemp(), "episode.gif")
    save_gif(runs, path, seconds=0.2)
    return _peak_growth(lambda: save_gif(runs, path, seconds=seconds))[0], path.stat().st_size


def _peak_growth(work: Callable[[], Any]) -> tuple[float, Any]:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            sizes[1:] = [max(sizes[-1], process.memory_info().rss)]

    threading.Thread(target=watch, daemon=True).start()
    result = work()
    done.set()
    return max(*sizes, process.memory_info().rss) - sizes[0], result


if __name__ == "__main__":
    if cores := int(sys.argv[1]):  # Before any library counts them.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        with contextlib.redirect_stdout(sys.stderr):
            answer = globals()[name](*arguments)
        print(json.dumps(answer), flush=True)

"""Measurements in a process of their own. It reads a request from each line, and answers in one.

It is run by its path, and uses only what every release has, so that it can measure any checkout.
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


def _make(envs: int, config: Any = None) -> Any:
    import gymnasium

    if envs == 1:
        env: Any = gymnasium.make("herding_env:Herding-v0", config=config)
    else:
        env = gymnasium.make_vec("herding_env:Herding-v0", num_envs=envs, config=config)
    env.reset(seed=0)
    env.step(env.action_space.sample())
    return env


_default_env = functools.cache(_make)


def first_step(envs: int, config: Any) -> float:
    """The resident bytes after it."""
    with contextlib.closing(_make(envs, config)):
        return float(psutil.Process().memory_info().rss)


def step(envs: int, seconds: float) -> float:
    """Seconds a step for each default env, leaving out the resets."""
    env = _default_env(envs)
    actions = [env.action_space.sample() for _ in range(16)]
    elapsed, steps = 0.0, 0
    while not steps or elapsed < seconds:
        env.reset()
        started = time.perf_counter() - elapsed
        for index in range(900):
            env.step(actions[index % 16])
            steps += 1
            if (elapsed := time.perf_counter() - started) > seconds:
                break
    return elapsed / steps / envs


def train(steps: int) -> tuple[int, float]:
    """The steps and seconds of the default run, cut to `steps` unless that is 0."""
    from herding_agents.training.config import load_experiment
    from herding_agents.training.trainer import train

    with tempfile.TemporaryDirectory() as folder:
        train(load_experiment(None, {"training": {"steps": 1}}), Path(folder, "warm-up"))
        experiment = load_experiment(None, {"training": {"steps": steps}} if steps else {})
        started = time.perf_counter()
        train(experiment, Path(folder, "run"))
        return experiment.training.steps, time.perf_counter() - started


def recording(steps: int) -> tuple[float, float]:
    """The most bytes that recording an episode adds, and the bytes of its states and actions."""
    from herding_agents import simulate
    from herding_env import load_config

    simulate("idle", load_config(None, {"task.horizon": 2}))
    config = load_config(None, {"task.horizon": steps})
    growth, run = _peak_growth(lambda: simulate("idle", config))
    return growth, sum(array.nbytes for array in (*vars(run.states).values(), run.actions))


def gif(seconds: float) -> tuple[float, float]:
    """The most bytes that drawing a GIF of that length adds, and the bytes of its file."""
    from herding_agents import simulate
    from herding_env import load_config
    from herding_env.drawing.animation import save_gif

    runs = [simulate("heuristic", load_config(None, {"task.horizon": 25 * seconds}))]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "episode.gif")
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

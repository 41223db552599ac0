"""The parts of `herding speed` that time generated walls and the dogs' senses."""

import contextlib
import functools
import importlib
import importlib.util
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import numpy as np

from herding_agents.diagnostics.speed.probe import make_env
from herding_agents.diagnostics.speed.timing import (
    Case,
    Effort,
    Table,
    measure,
    microseconds,
    ratio,
    time_calls,
)
from herding_env import load_config
from herding_env.envs.batch import Batch
from herding_env.sensing.sight import seen_by_each

_ENVS, _RAYS = 256, 16
_SENSES = {"task.observation": "entities", "sensing.rays": _RAYS, "sensing.occlusion": True}
_CLUTTER = {"scenario": "clutter", **_SENSES}


def senses(effort: Effort) -> Table:
    cases = [
        Case("default", {}, _ENVS),
        Case("clutter, senses", _CLUTTER, _ENVS),
        Case("clutter, senses, unicycle", _CLUTTER | {"dogs.model": "unicycle"}, _ENVS),
        Case("maze, senses", {"scenario": "maze", **_SENSES}, _ENVS),
    ]
    costs, rows = measure(cases, effort), []
    for cost in costs:
        rows.append(cost.row() | {"× the default": ratio(cost.step, costs[0].step)})
        rows[-1]["µs a reset"] = microseconds(cost.reset)
        rows[-1]["× its step"] = ratio(cost.reset, cost.step)
    return f"{_ENVS} envs, with {_RAYS} beams, occlusion and entities as senses: for each env", rows


def growth(effort: Effort) -> Table:
    config, envs = load_config(None, _CLUTTER), _ENVS // 4
    walls, sheep = config.terrain.pieces, config.flock.size
    cases = [
        Case(f"{walls} walls, {_RAYS} beams, {sheep} sheep", _CLUTTER, envs),
        Case(f"{10 * walls} walls", _CLUTTER | {"terrain.pieces": 10 * walls}, envs),
        Case(f"{10 * _RAYS} beams", _CLUTTER | {"sensing.rays": 10 * _RAYS}, envs),
        Case(f"{10 * sheep} sheep", _CLUTTER | {"flock.size": 10 * sheep}, envs),
    ]
    costs = measure(cases, effort)
    # The default sheep's own forces grow with the square of their number, so the senses are also
    # timed alone.
    with contextlib.ExitStack() as undo:
        made = [undo.enter_context(contextlib.closing(make_env(envs, c.config))) for c in cases]
        looks = time_calls([functools.partial(_look, env.batch) for env in made], effort)
    return f"{envs} envs in clutter, with ten times as many of one thing: for each env", [
        cost.row()
        | {
            "Step ×": ratio(cost.step, costs[0].step),
            "µs of senses": microseconds([seconds / envs for seconds in look]),
            "Senses ×": ratio(look, looks[0]),
            "Reset ×": ratio(cost.reset, costs[0].reset),
        }
        for cost, look in zip(costs, looks, strict=True)
    ]


def _look(batch: Batch) -> None:
    seen_by_each(batch.last_step)
    batch.observe()


def vmas(effort: Effort) -> Table:
    title = f"Beside VMAS: {_ENVS} envs on one core, with one agent and {_RAYS} beams"
    if not importlib.util.find_spec("vmas"):
        return title, [{"Simulator": "VMAS is not installed: pip install vmas"}]
    import torch

    sheep, library = load_config(None, _CLUTTER).flock.size, importlib.import_module("vmas")
    scene = {"n_agents": 1, "n_targets": sheep, "n_lidar_rays_entities": _RAYS}
    random = np.random.default_rng(0)

    def actions() -> Any:
        return random.uniform(-1, 1, (_ENVS, 2)).astype(np.float32)

    with _one_thread(torch), contextlib.closing(make_env(_ENVS, _CLUTTER)) as ours:
        theirs = library.make_env("discovery", _ENVS, seed=0, **scene)
        steps: dict[str, Callable[[], object]] = {
            f"VMAS {library.__version__}: discovery, {sheep} targets": (
                lambda: theirs.step([torch.from_numpy(actions())])
            ),
            f"herding: clutter, {sheep} sheep, occlusion, entities": lambda: ours.step(actions()),
        }
        for step in steps.values():
            step()
        times = time_calls(steps.values(), effort)
    return title, [
        {
            "Simulator": name,
            "Env steps a second": f"{_ENVS / median(samples):,.0f}",
            "× VMAS": ratio(times[0], samples),
        }
        for name, samples in zip(steps, times, strict=True)
    ]


@contextlib.contextmanager
def _one_thread(torch: Any) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


PARTS = senses, growth, vmas

"""Start-up time and memory, which only a new process can show."""

import json
import subprocess
import sys
import time
from typing import NamedTuple

from herding_agents.diagnostics.speed.stepping import Case
from herding_env import SimulationError

_FIRST_STEP = """
import json, sys, gymnasium, psutil
envs, config = json.loads(sys.argv[1])
if envs == 1:
    env = gymnasium.make("herding_env:Herding-v0", config=config)
else:
    env = gymnasium.make_vec("herding_env:Herding-v0", num_envs=envs, config=config)
env.reset(seed=0)
env.step(env.action_space.sample())
print(psutil.Process().memory_info().rss, flush=True)
"""


class Footprint(NamedTuple):
    seconds: float
    """From launching Python to the end of the first step."""
    megabytes: float
    """Resident memory at that point."""


def footprint(case: Case) -> Footprint:
    command = [sys.executable, "-c", _FIRST_STEP, json.dumps([case.envs, case.config])]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        resident = process.stdout.readline()
        seconds = time.perf_counter() - started
    if process.returncode:
        raise SimulationError(f"a new process could not step '{case.name}'")
    return Footprint(seconds, int(resident) / 1e6)

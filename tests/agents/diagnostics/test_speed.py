"""Nothing here is timed: `herding speed` shows the speed."""

import platform
import re

import numba
import numpy as np
import pytest

from herding_agents.cli import main
from herding_env import load_config
from herding_env.engine.flock_arrays import FlockArrays
from herding_env.flocks.cohesion import _add_cohesion
from herding_env.kernels.simd import WIDTH


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 machine code")
def test_the_pair_kernels_machine_code_is_vectorised():
    kernel = numba.njit(_add_cohesion)
    kernel(*np.zeros((4, 4 * WIDTH)), FlockArrays.allocate(load_config(), 1).records["flock"][0])
    code = kernel.inspect_asm(kernel.signatures[0])
    packed, scalar = (len(re.findall(rf"(mul|add|sub)\d*{kind}\b", code)) for kind in ("pd", "sd"))
    assert packed > 10 * max(scalar, 1)
    assert re.search(r"sqrtps\b", code)


def test_the_command_prints_its_tables(capsys):
    quick = ["--rounds", "1", "--seconds", "0"]
    assert main(["speed", "--parts", "engines", "cores", "sheep", "start", "frames", *quick]) == 0
    output = capsys.readouterr().out
    assert re.search(r"native, timestep 0.01 +[\d,.]+ +[\d,.]+ +1\.0 ", output)
    assert all(text in output for text in ["4,096 envs", "3,000", "first step", "rgb_array"])
    assert main(["speed", "--parts", "engine"]) == 2

"""A small share of `soak.py`, in a process of its own so that no freed memory hides a leak."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

# Each instance is opened in a thread of its own, and the allocator keeps some memory for threads.
ALLOWED_KILOBYTES = {"steps": 300, "resets": 300, "envs": 8000}


@pytest.mark.slow
def test_memory_files_and_threads_stay_flat():
    command = [sys.executable, Path(__file__).parents[2] / "soak.py", "0.03"]
    parts = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for name, allowed in ALLOWED_KILOBYTES.items():
        part = parts[name]
        assert part["kilobytes"][-1] - part["kilobytes"][0] < allowed, part
        assert len(set(part["files"])) == 1, part
        assert part["threads"][-1] <= part["threads"][0], part

"""Running an exported deck with the stock `lmp`."""

import os
import subprocess
import sysconfig
from pathlib import Path

LMP = Path(sysconfig.get_path("scripts")) / "lmp"
# Without these, its MPI listens on every network interface.
ONE_RANK = {"UCX_TLS": "self", "FI_TCP_IFACE": "lo", "FI_SOCKETS_IFACE": "lo"}


def run_lmp(folder):
    command, settings = [LMP, "-in", "in.herding"], os.environ | ONE_RANK
    result = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr

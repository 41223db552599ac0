#!/usr/bin/env python3
"""The same as `herding benchmark`."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv[:1] = ["herding", "benchmark"]
    runpy.run_module("herding_agents", run_name="__main__")

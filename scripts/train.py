#!/usr/bin/env python3
"""The same as `herding train`."""

import runpy
import sys

if __name__ == "__main__":
    sys.argv[:1] = ["herding", "train"]
    runpy.run_module("herding_agents", run_name="__main__")

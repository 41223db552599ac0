#!/usr/bin/env bash
# Trains DDPG for about a minute, and benchmarks it against the heuristic.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
use_venv .venv
install_pinned . constraints.txt
run="runs/quickstart-$(date +%Y%m%d-%H%M%S)"
herding train --config configs/ddpg.yaml --steps 900000 --out "$run"
herding benchmark --policies heuristic "$run" --out "$run/benchmark"
echo "To see the training curves: $venv/bin/tensorboard --logdir $run"

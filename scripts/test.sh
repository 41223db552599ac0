#!/usr/bin/env bash
# Lint, layers, types, the manual and tests. Arguments go to pytest: -m "not slow" makes a quick run.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
use_venv .venv
install_pinned ".[dev]" constraints.txt
mypy & types=$!  # The slowest check, so it runs beside the others.
ruff check .
ruff format --check .
lint-imports --no-logo
NO_MKDOCS_2_WARNING=1 mkdocs build --strict
pytest --numprocesses auto --maxprocesses 8 --dist worksteal "$@"
wait "$types"

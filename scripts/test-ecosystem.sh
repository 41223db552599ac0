#!/usr/bin/env bash
# Runs herding with the other libraries that docs/ecosystem.md names. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
use_venv .venv-ecosystem
install_pinned ".[ecosystem]" tests/ecosystem/constraints.txt
pytest tests/ecosystem "$@"

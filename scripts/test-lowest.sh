#!/usr/bin/env bash
# Installs the lowest versions that pyproject.toml admits, and shows that they simulate, train, open
# TensorBoard and give the released results. Arguments go to pytest, in place of those tests.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
use_venv .venv-lowest
python -m pip install --quiet --disable-pip-version-check uv pytest hypothesis playwright hatchling
# Without --upgrade, uv keeps any installed version that fits, even if it is not the lowest.
uv pip install --quiet --python "$venv/bin/python" --upgrade --resolution lowest-direct --editable ".[pettingzoo,dask,onnx]"
[ $# -gt 0 ] || set -- tests/project/test_first_run.py tests/env/recording/test_storage.py tests/release
pytest "$@"

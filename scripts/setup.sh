# Sourced by the other scripts. Goes to the project's root, and defines the two steps of a set-up.
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Makes the virtual environment in the folder $1, or in $VENV if that is set, and puts it on PATH.
use_venv() {
    venv="${VENV:-$1}"
    if [ ! -x "$venv/bin/pip" ]; then
        "${PYTHON:-python3}" -c '
import sys
if sys.platform in ("win32", "cygwin", "msys"):
    sys.exit("herding needs MPICH, which has no wheel for Windows. Run this script in WSL.")
if not (3, 11) <= sys.version_info[:2] <= (3, 14):
    sys.exit(
        "herding needs Python 3.11 to 3.14, for which its dependencies have wheels. "
        "This is %d.%d; name another in PYTHON." % sys.version_info[:2]
    )'
        "${PYTHON:-python3}" -m venv "$venv"
    fi
    PATH="$(cd "$venv/bin" && pwd):$PATH"
}

# Installs $1, such as ".[dev]", at the versions in the file $2.
install_pinned() {
    local stamp
    stamp="$venv/installed-$({ echo "$1 $PWD"; cat pyproject.toml "$2"; } | cksum | cut -d ' ' -f 1)"
    if [ ! -e "$stamp" ]; then
        echo "Installing into $venv, which takes a few minutes the first time."
        python -m pip install --quiet --disable-pip-version-check --constraint "$2" --editable "$1"
        touch "$stamp"
    fi
}

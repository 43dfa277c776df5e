# Sourced by the launchers. `ensure_environment EXTRAS` installs the checkout, with those extras
# (separated by commas), into "$environment" unless that has been done for this pyproject.toml.

root=$(CDPATH= cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
environment=${KEEPAWAY_VENV:-$root/.venv}

ensure_environment() {
  local python
  for python in ${PYTHON:+"$PYTHON"} "$environment/bin/python" python3 python3.13 python3.12 python3.11; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      "$python" "$root/launch/install.py" "$environment" "$1"
      return
    fi
  done
  echo "keepaway: Python 3.11 or later is needed; install it, or name it in \$PYTHON" >&2
  return 1
}

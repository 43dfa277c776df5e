# Sourced by the launchers. `ensure_environment EXTRAS` installs the checkout, with those extras
# (separated by commas), into "$environment" unless that has been done for this pyproject.toml.

root=$(CDPATH= cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
environment=${KEEPAWAY_VENV:-$root/.venv}

ensure_environment() {
  local version python
  version=$(<"$root/.python-version")
  local candidates=("python$version" python3) remedy='install it, or name it in $PYTHON'
  if [[ -x $environment/bin/python ]]; then
    candidates=("$environment/bin/python")
    remedy="$environment has an older one, so delete it, or name a new folder in \$KEEPAWAY_VENV"
  elif [[ -n ${PYTHON:-} ]]; then
    candidates=("$PYTHON") remedy="\$PYTHON is $PYTHON, which is not that"
  fi
  for python in "${candidates[@]}"; do
    if "$python" -c "import sys; sys.exit(sys.version_info < (${version/./, }))" 2>/dev/null; then
      "$python" "$root/launch/install.py" "$environment" "$1"
      return
    fi
  done
  echo "keepaway: Python $version or later is needed; $remedy" >&2
  return 1
}

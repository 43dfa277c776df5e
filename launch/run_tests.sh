#!/usr/bin/env bash
# Sets up an environment on first use, then runs the tests. Arguments go to pytest.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/environment.sh"

ensure_environment dev
cd "$root"
exec "$environment/bin/python" -m pytest --numprocesses 2 --dist loadgroup "$@"

#!/usr/bin/env bash
# Sets up an environment on first use, then runs `keepaway run ARGS`.
set -euo pipefail
source "$(dirname -- "${BASH_SOURCE[0]}")/environment.sh"

extras=
case " $* " in *" --backend docker "* | *" --backend=docker "*) extras=docker ;; esac
ensure_environment "$extras"
exec "$environment/bin/python" -P -m keepaway run "$@"

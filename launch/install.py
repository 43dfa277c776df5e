"""Install this checkout into a virtual environment, if it is not there yet.

Arguments: the environment's folder, and extras separated by commas.
"""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

root = Path(__file__).resolve().parent.parent
environment, extras = Path(sys.argv[1]).absolute(), sys.argv[2]
wanted = hashlib.sha256((root / "pyproject.toml").read_bytes() + bytes(root)).hexdigest()
stamp, python = environment / f"installed-{extras or 'base'}", environment / "bin" / "python"


def is_installed() -> bool:
    return python.exists() and stamp.exists() and stamp.read_text() == wanted


def run(command: list[str | Path], failure: str) -> None:
    # The first line of standard output is the program's own.
    if subprocess.run(command, cwd=root, stdout=sys.stderr).returncode:
        sys.exit(f"keepaway: {failure}")


if not is_installed():
    environment.mkdir(parents=True, exist_ok=True)
    with (environment / "installing").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Several launchers may start at once.
        if not is_installed():
            print(f"Installing into {environment}. This happens once.", file=sys.stderr)
            if not (python.exists() and python.with_name("pip").exists()):
                run(
                    [sys.executable, "-m", "venv", environment],
                    "cannot make a virtual environment; on Debian, install python3-venv",
                )
            install = [
                "-m",
                "pip",
                "install",
                "--quiet",
                "--disable-pip-version-check",
                "--editable",
            ]
            run(
                [python, *install, f".[{extras}]" if extras else "."],
                "pip failed, as it says above",
            )
            stamp.write_text(wanted)

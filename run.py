#!/usr/bin/env python3
"""Set up CapsNet Explorer in .venv, then start it.

python run.py [app flags]          open the explorer
python run.py test [pytest flags]  run every test
"""

import hashlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
DEV_MARKER = re.compile(r';\s*extra == "dev"')


def requirements(*, dev: bool) -> "list[str]":
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    listed = filter(None, (line.partition("#")[0].strip() for line in lines))
    return [DEV_MARKER.sub("", line) for line in listed if dev or not DEV_MARKER.search(line)]


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], check=False).returncode == 0


def set_up(*, dev: bool) -> None:
    """Install what is missing. Once that has worked this does nothing, so later starts need no network."""
    wanted = requirements(dev=dev)
    receipt = VENV / f"installed-{hashlib.sha256(' '.join(wanted).encode()).hexdigest()[:12]}"
    if PYTHON.exists() and receipt.exists():
        return
    print(f"Installing into {VENV}. The first time, this takes a few minutes.", flush=True)
    is_whole = PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "--version")
    if not is_whole and not succeeds(sys.executable, "-m", "venv", VENV):
        sys.exit(f"Could not make {VENV}: on Debian or Ubuntu, install python3-venv and try again.")
    if not succeeds(PYTHON, "-m", "pip", "install", "--disable-pip-version-check", *wanted):
        sys.exit("The install failed, for the reason above: mend that, and run this again to continue.")
    receipt.touch()


def hand_over(*arguments: str) -> None:
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)  # so that signals reach the app itself
    signal.signal(signal.SIGINT, lambda *_: None)  # the app gets Ctrl-C too; wait while it saves
    sys.exit(subprocess.call(command))


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"CapsNet Explorer needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    arguments = sys.argv[1:]
    testing = arguments[:1] == ["test"]
    set_up(dev=testing)
    if testing:
        os.chdir(ROOT)
        hand_over("-m", "pytest", *arguments[1:])
    else:
        # The working folder stays the user's, so that a relative --runs-dir means what they meant.
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        hand_over("-m", "explorer", *arguments)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Set up CapsNet Explorer in .venv, then start it.

python3 run.py [app flags]          open the explorer
python3 run.py test [pytest flags]  run every test
"""

import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
DEV_MARKER = re.compile(r';\s*extra == "dev"')
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"
PIP_INSTALL = ("-m", "pip", "install", "--disable-pip-version-check")


def requirements(*, dev: bool) -> "list[str]":
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    listed = filter(None, (line.partition("#")[0].strip() for line in lines))
    return [DEV_MARKER.sub("", line) for line in listed if dev or not DEV_MARKER.search(line)]


def succeeds(*command: object) -> bool:
    return subprocess.run([str(part) for part in command], check=False).returncode == 0


def why_no_torch() -> "str | None":
    """Said at once, since pip would only say that no version matches."""
    if sys.platform == "darwin" and platform.machine() == "x86_64":
        return "Intel Macs. On Apple silicon, use a Python built for arm64"
    if sysconfig.get_platform() == "win-arm64":
        return "Windows on ARM"
    return None


def has_nvidia_card() -> bool:
    return bool(shutil.which("nvidia-smi")) or Path("/proc/driver/nvidia").exists()


def wants_cpu_build() -> bool:
    if sys.platform != "linux" or has_nvidia_card() or any(VENV.glob("lib/*/site-packages/torch")):
        return False
    print(
        "This machine has no NVIDIA card, but pip's PyTorch for Linux is a CUDA build of about 6 GB.\n"
        "The CPU build is a fraction of that, and as fast here. To install it yourself, stop now and run:\n"
        f"  {PYTHON} -m pip install torch torchvision --index-url {CPU_BUILDS}",
        flush=True,
    )
    return sys.stdin.isatty() and input("Install the CPU build now? [Y/n] ").strip().lower()[:1] != "n"


def set_up(*, dev: bool) -> None:
    """Install what is missing. Once that has worked this does nothing, so later starts need no network."""
    wanted = requirements(dev=dev)
    receipt = VENV / f"installed-{hashlib.sha256(' '.join(wanted).encode()).hexdigest()[:12]}"
    if PYTHON.exists() and receipt.exists():
        return
    if machine := why_no_torch():
        sys.exit(
            f"CapsNet Explorer needs PyTorch 2.9 or later, which pip does not have for {machine}.\n"
            "Any browser can still join an explorer that runs on another machine: see docs/hosting.md."
        )
    print(f"Installing into {VENV}. The first time, this takes a few minutes.", flush=True)
    is_whole = PYTHON.exists() and succeeds(PYTHON, "-m", "pip", "--version")
    if not is_whole and not succeeds(sys.executable, "-m", "venv", VENV):
        sys.exit(f"Could not make {VENV}: on Debian or Ubuntu, install python3-venv and try again.")
    torch = [line for line in wanted if line.startswith("torch")]
    first = [[*torch, "--index-url", CPU_BUILDS]] if wants_cpu_build() else []
    if not all(succeeds(PYTHON, *PIP_INSTALL, *arguments) for arguments in [*first, wanted]):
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

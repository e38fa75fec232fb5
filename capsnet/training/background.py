"""Training in a low-priority process that never outlives the program that started it."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from capsnet.devices import choose_device
from capsnet.errors import CapsNetError
from capsnet.training.plan import Plan
from capsnet.training.run_folder import KILLED, RunFolder, Status, list_runs, unused_run_folder

SECONDS_TO_STOP = 30  # after which the process is killed, and the run keeps its last save


class BackgroundTrainer:
    """Trains the runs of one folder, one at a time."""

    def __init__(self, runs_dir: Path, device: str = "auto") -> None:
        if device != "auto":
            choose_device(device)  # refused now, and not at every Start
        self.device = device
        self.runs_dir = runs_dir.resolve()
        self._starting = threading.Lock()
        self._worker: _Worker | None = None

    def start(self, plan: Plan, name: str | None = None) -> RunFolder:
        with self._starting:
            self._require_idle()
            folder = unused_run_folder(self.runs_dir, name or plan.preset)
            folder.create(plan)
            self._worker = _Worker(folder, self.device)
            return folder

    def resume(self, folder: RunFolder) -> None:
        with self._starting:
            self._require_idle()
            if folder.status().state == "finished":
                raise CapsNetError(f"{folder.name} has already finished.")
            self._worker = _Worker(folder, self.device)

    def delete(self, folder: RunFolder) -> None:
        with self._starting:
            if self.status(folder).state == "running":
                raise CapsNetError(f"{folder.name} is still training: stop it before deleting it.")
            folder.delete()

    def status(self, folder: RunFolder) -> Status:
        """As `folder.status()`, but a process that is still loading counts as running."""
        worker = self._worker
        if worker and worker.folder.path == folder.path and worker.watcher.is_alive():
            return Status("running")
        return folder.status()

    def close(self) -> None:
        """Save and stop the run that this trainer started, and wait for its process to end."""
        worker = self._worker
        if worker and worker.watcher.is_alive():
            with suppress(OSError):
                worker.folder.request_stop()
            worker.watcher.join(SECONDS_TO_STOP)
            worker.process.kill()

    def _require_idle(self) -> None:
        for folder in list_runs(self.runs_dir):
            if self.status(folder).state == "running":
                raise CapsNetError(f"{folder.name} is still training: stop it before starting another.")


class _Worker:
    def __init__(self, folder: RunFolder, device: str) -> None:
        self.folder = folder
        try:
            folder.withdraw_stop()
            folder.set_status(Status("stopped"))  # so that an old failure is not taken for this process's
            self.process = _spawn(folder, device)
        except OSError as error:
            raise CapsNetError(f"Could not start training in {folder.path}: {error.strerror}.") from error
        self.watcher = threading.Thread(target=self._explain_sudden_death, daemon=True)
        self.watcher.start()

    def _explain_sudden_death(self) -> None:
        code = self.process.wait()
        with suppress(OSError):  # the folder may be gone
            status = self.folder.status()
            if code and (status == KILLED or status.state == "stopped"):
                said = self.folder.output_file.read_text(errors="replace").strip().rpartition("\n")[2]
                how = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
                self.folder.set_status(Status("failed", f"The training process {how}. {said}".strip()))


def _spawn(folder: RunFolder, device: str) -> subprocess.Popen[bytes]:
    with folder.output_file.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "capsnet.training.worker", str(folder.path), str(os.getpid()), device],
            cwd=Path(__file__).parents[2],  # where `capsnet` can be imported, installed or not
            # Threads that spin while they wait would take the cores back from the app.
            env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # A group of its own keeps the terminal's Ctrl-C away: the app stops the run in good order.
            process_group=None if sys.platform == "win32" else 0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    with suppress(psutil.Error):
        psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))
    return process

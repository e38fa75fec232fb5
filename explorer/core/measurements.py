"""Long measurements of a model: made in the background, and kept on disk."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from capsnet.analysis.evaluation import Progress
from capsnet.errors import CapsNetError
from capsnet.files import write_atomically

Arrays = dict[str, NDArray[Any]]
KEPT_IN_MEMORY = 24
KEPT_ON_DISK = 60
AT_ONCE = 2  # so that a short one need not wait behind a long one
FOR_TEACHER = ContextVar("for_teacher", default=False)  # who may start one more, whatever students measure


class Pending(Exception):
    """The answer needs a measurement that is under way. The page shows `share`, and asks again."""

    def __init__(self, share: float) -> None:
        self.share = share


@dataclass
class _Job:
    future: Future[Arrays] = field(default_factory=Future)
    share: float = 0.0


class Measurements:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._jobs: OrderedDict[str, _Job] = OrderedDict()
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(AT_ONCE + 1)
        self._closed = False

    def get(self, key: str, measure: Callable[[Progress], Arrays]) -> Arrays:
        """What `measure` returns, or `Pending` until it has. `key` must change whenever that would."""
        path = self.folder / f"{key}.safetensors"
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = self._recall_or_begin(measure, path)
            self._jobs.move_to_end(key)
            job = self._jobs[key]
            for old in [name for name, kept in self._jobs.items() if kept.future.done()][:-KEPT_IN_MEMORY]:
                del self._jobs[old]
            if not job.future.done():
                raise Pending(job.share)
            if error := job.future.exception():
                del self._jobs[key]  # so that asking again tries again
                logging.getLogger(__name__).error("Measuring %s failed", key, exc_info=error)
                raise CapsNetError(f"The measurement failed: {error}")
            return job.future.result()

    def close(self) -> None:
        self._closed = True
        self._worker.shutdown(cancel_futures=True)

    def _recall_or_begin(self, measure: Callable[[Progress], Arrays], path: Path) -> _Job:
        job = _Job()
        try:
            job.future.set_result(safetensors.numpy.load(path.read_bytes()))
        except (OSError, SafetensorError):  # not there, or damaged: either way, measure
            # Nothing queues. A page that still wants it asks again, and one that has left costs nothing.
            if sum(not other.future.done() for other in self._jobs.values()) >= AT_ONCE + FOR_TEACHER.get():
                raise Pending(0.0) from None
            job.future = self._worker.submit(self._measure, job, measure, path)
        return job

    def _measure(self, job: _Job, measure: Callable[[Progress], Arrays], path: Path) -> Arrays:
        def report(share: float) -> None:
            if self._closed:
                raise CancelledError
            job.share = share

        arrays = {name: np.array(array, order="C") for name, array in measure(report).items()}
        with suppress(OSError):  # a full disk costs only the cache
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(path, safetensors.numpy.save(arrays))
            for old in sorted(self.folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-KEPT_ON_DISK]:
                old.unlink()
        return arrays

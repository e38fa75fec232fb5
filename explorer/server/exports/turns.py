"""Keeping heavy work from starving everyone else's requests."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Busy(Exception):
    """It is not your turn: ask again. Nobody waits on the server, so no thread is held."""


class Turns:
    """One task at a time, and then a rest as long as it took: at most half of one core, however many ask."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._rested_at = clock()

    @contextmanager
    def take(self) -> Iterator[None]:
        if self._clock() < self._rested_at or not self._lock.acquire(blocking=False):
            raise Busy
        started = self._clock()
        try:
            yield
        finally:
            ended = self._clock()
            self._rested_at = ended + (ended - started)
            self._lock.release()

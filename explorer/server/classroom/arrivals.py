"""Bodies that are still arriving. They cost only the memory that they fill, so a trickle blocks nobody."""

import asyncio
from dataclasses import dataclass

from starlette.types import Message, Receive

ARRIVING_BYTES = 300_000_000
STALLED_SECONDS = 30  # a body that pauses for this long is given up


@dataclass(eq=False)
class Arrival:
    protected: bool
    size: int = 0
    pushed_out: bool = False
    patience: asyncio.Timeout | None = None  # while it waits for a piece


class Arrivals:
    def __init__(self) -> None:
        self._under_way: dict[Arrival, None] = {}  # the oldest first
        self._size = 0

    async def receive(self, arrival: Arrival, receive: Receive) -> Message:
        """The next piece, or a disconnection if the body stalled or had to make room."""
        if arrival.pushed_out:
            return {"type": "http.disconnect"}
        try:
            async with asyncio.timeout(STALLED_SECONDS) as arrival.patience:
                message = await receive()
        except TimeoutError:
            return {"type": "http.disconnect"}
        finally:
            arrival.patience = None
        if not (arrival.protected or arrival.pushed_out):
            self._count(arrival, len(message.get("body", b"")))
        return message

    def end(self, arrival: Arrival) -> None:
        if arrival in self._under_way:
            del self._under_way[arrival]
            self._size -= arrival.size

    def _count(self, arrival: Arrival, more: int) -> None:
        """When memory is short the oldest gives way, so nobody can keep it by sending slowly."""
        self._under_way[arrival] = None
        arrival.size += more
        self._size += more
        while self._size > ARRIVING_BYTES:
            oldest = next(iter(self._under_way))
            self.end(oldest)
            oldest.pushed_out = True
            if oldest.patience and not oldest.patience.expired():
                oldest.patience.reschedule(0)

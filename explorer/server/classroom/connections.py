"""Keeping the door open to a room full of browsers."""

import asyncio
import socket
import sys
from asyncio.proactor_events import BaseProactorEventLoop
from typing import Any

OPEN_FILES = 10_000
NAME_DELETED = 64  # Windows' error for a connection that was reset


def allow_many_connections() -> None:
    """A browser opens six, and a process may usually have 1,024 open files: on macOS, 256."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= now < OPEN_FILES:
            wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def keep_accepting(loop: asyncio.AbstractEventLoop) -> None:
    """Windows' event loop stops listening for good when one client resets while it is being accepted.

    That is python/cpython#93821. The other loop on Windows is no cure, as it holds only 512 sockets.
    """
    if not isinstance(loop, BaseProactorEventLoop):
        return
    proactor = loop._proactor  # type: ignore[attr-defined]
    accept = proactor.accept

    async def accept_next(listener: socket.socket) -> Any:
        while True:
            try:
                return await accept(listener)
            except OSError as error:
                reset = isinstance(error, ConnectionError) or getattr(error, "winerror", 0) == NAME_DELETED
                if not reset or listener.fileno() == -1:
                    raise

    proactor.accept = lambda listener: loop.create_task(accept_next(listener))

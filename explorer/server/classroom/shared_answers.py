"""A class often asks one thing at once: the teacher's scene, a run's progress. It is worked out once."""

import time
from collections import OrderedDict

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from explorer.server.classroom.teacher import Teacher

LARGEST_SHARED = 1_000_000  # bytes


class SharedAnswers:
    """An answer depends on nothing about a student but the address, so it serves any for `seconds`."""

    def __init__(self, api: ASGIApp, teacher: Teacher, seconds: float = 0.5) -> None:
        self._api = api
        self._teacher = teacher
        self._seconds = seconds
        self._kept: OrderedDict[tuple[str, bytes], tuple[float, Message, Message]] = OrderedDict()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET" or self._teacher.recognises(Request(scope)):
            await self._api(scope, receive, send)
            return
        self._forget_old()
        address = (scope["path"], scope["query_string"])
        if address in self._kept:
            for message in self._kept[address][1:]:
                await send(message)
            return
        start: Message | None = None

        async def keep_and_send(message: Message) -> None:
            nonlocal start
            if start and not message.get("more_body") and len(message.get("body", b"")) <= LARGEST_SHARED:
                self._kept.setdefault(address, (time.monotonic() + self._seconds, start, message))
            start = message if message.get("status") in (200, 202) else None
            await send(message)

        await self._api(scope, receive, keep_and_send)

    def _forget_old(self) -> None:
        now = time.monotonic()
        while self._kept and next(iter(self._kept.values()))[0] <= now:
            self._kept.popitem(last=False)

"""A class often asks one thing at once: the teacher's scene, a run's progress. It is worked out once."""

from cachetools import TTLCache
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from explorer.server.classroom.teacher import Teacher

LARGEST_SHARED = 1_000_000  # bytes
KEPT_BYTES = 32 * LARGEST_SHARED


class SharedAnswers:
    """An answer depends on nothing about a student but the address, so it serves any for `seconds`."""

    def __init__(self, api: ASGIApp, teacher: Teacher, seconds: float = 0.5) -> None:
        self._api = api
        self._teacher = teacher
        self._kept: TTLCache[tuple[str, bytes], tuple[Message, Message]] = TTLCache(
            KEPT_BYTES, seconds, getsizeof=lambda answer: len(answer[1].get("body", b""))
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET" or self._teacher.recognises(Request(scope)):
            await self._api(scope, receive, send)
            return
        address = (scope["path"], scope["query_string"])
        if kept := self._kept.get(address):
            for message in kept:
                await send(message)
            return
        start: Message | None = None

        async def keep_and_send(message: Message) -> None:
            nonlocal start
            if start and not message.get("more_body") and len(message.get("body", b"")) <= LARGEST_SHARED:
                self._kept[address] = (start, message)
            start = message if message.get("status") in (200, 202) else None
            await send(message)

        await self._api(scope, receive, keep_and_send)

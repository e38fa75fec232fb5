"""Telling the teacher's browser from the students'."""

import secrets

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

COOKIE_SECONDS = 24 * 60 * 60
WRONG_KEY = "This is not the teacher's link: the explorer prints a new one each time it starts."


class Teacher:
    """The secret of the teacher's link, and the cookie that it is traded for. Both die with the process."""

    def __init__(self) -> None:
        self._secret = secrets.token_hex(16)
        self._token = secrets.token_hex(16)
        # Browsers share a host's cookies among its ports, so each explorer names its own.
        self._cookie = f"capsnet-teacher-{secrets.token_hex(4)}"

    def link(self, address: str) -> str:
        return f"{address}teacher?key={self._secret}"

    def recognises(self, request: Request) -> bool:
        return _same(request.cookies.get(self._cookie, ""), self._token)

    async def admit(self, request: Request) -> Response:
        """Trade the link's secret for the cookie, and send the browser on to an address without it."""
        if not _same(request.query_params.get("key", ""), self._secret):
            return PlainTextResponse(WRONG_KEY, 403)
        # With a relative address and no cookie path, both follow the link under a proxy's sub-path.
        response = RedirectResponse("./", 303, {"Cache-Control": "no-store"})
        response.set_cookie(
            self._cookie,
            self._token,
            max_age=COOKIE_SECONDS,
            path=None,
            secure=request.url.scheme == "https",
            httponly=True,
            samesite="strict",
        )
        return response


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())

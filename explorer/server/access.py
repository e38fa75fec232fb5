"""Who may reach the explorer, put it in a frame, and change its runs."""

import ipaddress
import re
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.requests import Request

from capsnet.errors import CapsNetError

HOST_NAME = re.compile(r"(\[[0-9a-f:.]+\]|[\w.-]+)(:\d*)?", re.ASCII | re.IGNORECASE)
# Jupyter on this machine, and the editors that show notebooks.
NOTEBOOKS = "http://localhost:* http://127.0.0.1:* vscode-webview: vscode-file:"


@dataclass
class Access:
    allow_changes: bool | None  # None: only while the app is private
    hosts: frozenset[str] = frozenset()  # a proxy's
    in_notebook: bool = False
    is_private: Callable[[], bool] = lambda: False  # reachable from this machine alone
    share_url: Callable[[], str | None] = lambda: None

    @staticmethod
    def of(allow_changes: bool | None, hosts: Sequence[str] = ()) -> "Access":
        return Access(
            allow_changes, frozenset(map(_given_host, [hosts] if isinstance(hosts, str) else hosts))
        )

    @property
    def allows_changes(self) -> bool:
        if self.allow_changes is None:
            return self.is_private() and not self.hosts
        return self.allow_changes

    def admits_host(self, request: Request) -> bool:
        """Any site can point its own name at 127.0.0.1, and its page would then count as ours."""
        local_address = (request.scope.get("server") or [""])[0]
        if not (_is_loopback(local_address) and (self.allows_changes or self.is_private())):
            return True
        host = request.headers.get("host", "")
        name, shared = _name_in(host), urlsplit(self.share_url() or "").hostname
        return is_own_host(host) or name in {*self.hosts, socket.gethostname().lower(), shared or "localhost"}

    @property
    def frame_policy(self) -> str:
        """For a page that can delete: hidden in another site's frame, it could be made to take a click."""
        return f"frame-ancestors 'self' {NOTEBOOKS if self.in_notebook else ''}".strip()


def is_own_host(host: str) -> bool:
    """Whether a Host header means this machine, whatever any name server says."""
    name = _name_in(host)
    return name.rpartition(".")[2] == "localhost" or name in ("0.0.0.0", "::") or _is_loopback(name)


def _name_in(host: str) -> str:
    found = HOST_NAME.fullmatch(host)
    return found[1].strip("[]").lower().removesuffix(".") if found else ""


def _given_host(given: str) -> str:
    """People also give the whole address."""
    if name := _name_in(given.rpartition("://")[2].partition("/")[0]):
        return name
    raise CapsNetError(f"“{given[:60]}” is not a host name, such as example.edu.")


def _is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    return False

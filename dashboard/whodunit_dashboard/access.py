"""Whose audits a request may see, and the gate that turns other sites away.

A browser on this machine is the one local owner. Anyone else is known by the header that a login
proxy sets or, without one, by a random cookie.
"""

import hashlib
import ipaddress
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from whodunit_core.facade import LOCAL_OWNER

VISITOR_COOKIE = "whodunit_visitor"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
PROXY_HEADERS = frozenset(
    {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"}
)
COOKIE_SECONDS = 400 * 24 * 3600  # The longest that browsers allow; renewed at each visit.
# The browser itself then refuses any outside request. Vega compiles its expressions with eval.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)


@dataclass(frozen=True)
class Access:
    """`address` is the one that the server binds; `hosts` are its public names."""

    address: str
    hosts: tuple[str, ...] = ()
    user_header: str | None = None

    @classmethod
    def from_environment(cls, address: str) -> "Access":
        hosts = os.environ.get("WHODUNIT_HOSTS", "").replace(",", " ").split()
        return cls(address, tuple(hosts), os.environ.get("WHODUNIT_USER_HEADER") or None)

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.address).is_loopback
        except ValueError:
            return self.address == "localhost"

    @property
    def allowed_hosts(self) -> list[str]:
        """The Host headers to answer. A fixed list stops another site from posing as this one."""
        if self.on_loopback or self.hosts:
            return list(dict.fromkeys([*LOOPBACK_NAMES, self.address, *self.hosts]))
        # Cookies belong to a host name, so a borrowed name only makes a new, empty visitor.
        return ["*"]

    def owner(self, headers: Mapping[str, str], cookies: Mapping[str, str]) -> str | None:
        """The owner behind a request, or None if it proves no identity."""
        headers = {name.lower(): value for name, value in headers.items()}
        if self.user_header:
            user = headers.get(self.user_header.lower(), "").strip()
            return f"user:{user}" if user else None
        if self.on_loopback and not self.hosts and PROXY_HEADERS.isdisjoint(headers):
            return LOCAL_OWNER
        token = cookies.get(VISITOR_COOKIE)
        # Hashed, so that a copy of the database lets nobody pose as a visitor.
        return f"visitor:{hashlib.sha256(token.encode()).hexdigest()}" if token else None


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        if reason := _refusal(request):
            answer = (
                PlainTextResponse(reason, 403) if scope["type"] == "http" else WebSocketClose(1008)
            )
            return await answer(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                _mark_page(request, MutableHeaders(scope=message))
            await send(message)

        return await self._app(scope, receive, send_marked)


def _refusal(request: HTTPConnection) -> str | None:
    host, origin = request.headers.get("host"), request.headers.get("origin")
    if not is_host_allowed(host):  # Streamlit asks this only of WebSockets.
        return "This server does not go by that name. Its operator can add it to WHODUNIT_HOSTS."
    if origin is not None and urlsplit(origin).netloc != host:
        # Streamlit would refuse too, but only after looking up its external address.
        return "Requests from other sites are refused."
    return None


def _mark_page(request: HTTPConnection, headers: MutableHeaders) -> None:
    if not headers.get("content-type", "").startswith("text/html"):
        return
    headers["content-security-policy"] = CONTENT_POLICY
    headers["cache-control"] = "no-store"
    token = request.cookies.get(VISITOR_COOKIE, "")
    if not (len(token) == 64 and token.isascii() and token.isalnum()):
        token = secrets.token_hex(32)
    cookie = f"{VISITOR_COOKIE}={token}; Max-Age={COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
    https = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
    headers.append("set-cookie", f"{cookie}; Secure" if https else cookie)

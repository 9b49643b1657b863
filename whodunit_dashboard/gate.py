"""HTTP middleware: turns other sites away, and gives each browser its visitor cookie."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from whodunit_dashboard.access import VISITOR_COOKIE

COOKIE_SECONDS = 400 * 24 * 3600  # The longest that browsers allow; renewed at each visit.

# The browser itself then refuses any outside request. Vega compiles its expressions with eval.
CONTENT_POLICY = (
    "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
)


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

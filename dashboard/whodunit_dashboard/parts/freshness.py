"""A page draws itself again when it is out of date, before anyone clicks on it.

It is out of date once its audit has changed or gone, and once its connection has been lost: a
restarted server knows none of its buttons. The browser asks over plain HTTP. A polling fragment
would send the widgets' values each time, and a poll that crossed a click would take the click back.
"""

import secrets
from collections.abc import Callable
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from whodunit_dashboard import services, session
from whodunit_dashboard.library import Recent

TABS_WATCHED = 2_000
UNCHANGED, RESET_CONTENT = 204, 205

_has_changed: Recent[Callable[[], bool]] = Recent(TABS_WATCHED)
_mount = st.components.v2.component(
    "freshness", js=Path(__file__).with_suffix(".js").read_text("utf-8")
)


def watch() -> None:
    """Call before the page reads the audit, so that no change falls between the two."""
    store, audit_id = services.current().library.store, session.audit_id()
    drawn = audit_id and store.revision(audit_id)
    _has_changed.put(session.token(), lambda: drawn != (audit_id and store.revision(audit_id)))
    data = {"token": session.token(), "drawing": secrets.token_hex(4)}
    _mount(key="freshness", data=data, on_stale_change=lambda: None)


def _answer(request: Request) -> Response:
    has_changed = _has_changed.get(request.path_params["token"])
    return Response(status_code=RESET_CONTENT if has_changed and has_changed() else UNCHANGED)


ROUTE = Route("/freshness/{token}", _answer)

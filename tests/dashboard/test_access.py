import asyncio

import pytest
from starlette.datastructures import Headers
from starlette.responses import HTMLResponse

from whodunit_core import Compute, InputError
from whodunit_dashboard.access import LOCAL_OWNER, VISITOR_COOKIE, Access, Gate
from whodunit_dashboard.launch import serve, server_options
from whodunit_dashboard.library import Library

ANN, BOB = {VISITOR_COOKIE: "a" * 64}, {VISITOR_COOKIE: "b" * 64}


def test_every_browser_on_loopback_is_the_local_owner():
    assert {Access("127.0.0.1").owner({}, cookies) for cookies in (ANN, BOB, {})} == {LOCAL_OWNER}


@pytest.mark.parametrize(
    ("access", "headers"),
    [
        (Access("0.0.0.0"), {}),
        (Access("127.0.0.1", hosts=("audit.test",)), {}),
        (Access("127.0.0.1"), {"X-Forwarded-Proto": "https"}),
    ],
    ids=["every interface", "a public name", "an unannounced proxy"],
)
def test_beyond_loopback_each_browser_is_its_own_owner(access, headers):
    ann, bob = access.owner(headers, ANN), access.owner(headers, BOB)
    assert len({ann, bob, LOCAL_OWNER, None}) == 4
    assert ANN[VISITOR_COOKIE] not in ann
    assert access.owner(headers, {}) is None


def test_behind_a_login_only_its_header_counts():
    access = Access("127.0.0.1", user_header="X-User")
    assert access.owner({"x-user": "ann"}, ANN) == access.owner({"X-User": "ann"}, BOB)
    assert access.owner({"X-User": LOCAL_OWNER}, {}) != LOCAL_OWNER
    assert access.owner({}, ANN) is None


def test_an_audit_in_memory_opens_only_for_its_owner(tmp_path, monkeypatch, audited_loans):
    monkeypatch.setenv("WHODUNIT_DATA_DIR", str(tmp_path))
    library = Library()
    audit_id = library.store.save(audited_loans, owner="ann")
    opened = library.open("ann", audit_id)
    for attempt in (library.open, library.delete):
        with pytest.raises(InputError, match="no such saved audit"):
            attempt("bob", audit_id)
    assert library.open("ann", audit_id) is opened


def test_the_server_is_private_by_default():
    options = server_options(Access("127.0.0.1"), port=None)
    assert options["server.address"] == "127.0.0.1"
    assert set(options["server.allowedHosts"]) == {"localhost", "127.0.0.1", "::1"}
    assert options["browser.gatherUsageStats"] is False
    assert options["client.showErrorDetails"] == "none"


def test_an_impossible_port_gets_a_message():
    with pytest.raises(InputError, match="got 99999"):
        serve(port=99_999, host="127.0.0.1", open_browser=False, compute=Compute())


def through_gate(**headers):
    """The status and headers with which a stand-in page answers."""
    raw = Headers({"host": "localhost:8501", **headers}).raw
    scope, sent = {"type": "http", "scheme": "http", "path": "/", "headers": raw}, []

    async def send(message):
        sent.append(message)

    asyncio.run(Gate(HTMLResponse("page"))(scope, None, send))
    return sent[0]["status"], Headers(raw=sent[0]["headers"])


def test_a_page_of_another_site_is_refused():
    assert through_gate(origin="http://localhost:8501")[0] == 200
    assert through_gate(origin="http://other.test")[0] == 403


def test_a_visitor_keeps_a_sound_cookie_and_gets_a_new_one_otherwise():
    def cookie_after(sent):
        return through_gate(cookie=f"{VISITOR_COOKIE}={sent}")[1]["set-cookie"]

    assert cookie_after("a" * 64).startswith(f"{VISITOR_COOKIE}={'a' * 64};")
    assert cookie_after("short") != cookie_after("short")
    assert "HttpOnly" in cookie_after("short")

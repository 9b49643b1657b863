"""A real server, started by a user who has Streamlit settings of their own."""

import re
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.dashboard.driving import Server
from tests.dashboard.wire import Tab
from whodunit_dashboard import foreground
from whodunit_dashboard.foreground import Foreground, GivingWay


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("start")
    settings = {
        folder: '[server]\nbaseUrlPath = "mine"\nsslCertFile = "absent.pem"\n',
        folder / "home": '[theme]\nbase = "absent.toml"\n',
    }
    for place, text in settings.items():
        (place / ".streamlit").mkdir(parents=True)
        (place / ".streamlit" / "config.toml").write_text(text)
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(folder / "home"))
    started = Server(folder, **home, STREAMLIT_SERVER_BASE_URL_PATH="also-mine")
    started.start()
    yield started
    started.kill()


def test_the_first_page_is_drawn_before_any_model_library_is_loaded(server):
    def loaded():
        return set(re.findall(r"^LOADING (\w+) IN (.*)", server.log, re.MULTILINE))

    assert loaded() == {("streamlit", "MainThread")}
    with Tab(server) as tab:
        tab.draw()
    assert tab.of_kind("file_uploader")
    assert {name for name, thread in loaded() if thread != "whodunit-jobs"} == {"streamlit"}


@pytest.mark.parametrize("path", ["/", "/_stcore/health"])
def test_plain_http_is_answered_only_under_the_servers_own_names(server, path):
    def status(name):
        address = urlsplit(server.url)
        connection = HTTPConnection(address.hostname, address.port)
        connection.request("GET", path, headers={"Host": f"{name}:{address.port}"})
        return connection.getresponse().status

    assert [status(name) for name in ("127.0.0.1", "localhost", "[::1]")] == [200, 200, 200]
    assert status("other.test") == 403


def test_long_work_pauses_while_a_page_is_drawn_but_not_for_ever(monkeypatch):
    pages, cancel = Foreground(), threading.Event()
    signal = GivingWay(cancel, pages)
    work = threading.Thread(target=signal.is_set)
    monkeypatch.setattr(foreground, "MOST_SECONDS", 600)
    with pages.drawing():
        work.start()
        work.join(0.2)
        assert work.is_alive()
    work.join()
    monkeypatch.setattr(foreground, "MOST_SECONDS", 0.01)
    with pages.drawing():
        assert not signal.is_set()
        cancel.set()
        assert signal.is_set()

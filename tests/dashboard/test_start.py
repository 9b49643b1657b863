"""A real server, started by a user who has Streamlit settings of their own."""

import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from tests.dashboard.driving import Server
from tests.dashboard.wire import Tab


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
    with Server(folder, **home, STREAMLIT_SERVER_BASE_URL_PATH="also-mine") as started:
        yield started


def test_the_first_page_is_drawn_before_any_model_library_is_loaded(server):
    with Tab(server) as tab:
        tab.draw()
    assert tab.of_kind("file_uploader")
    assert re.findall(r"^LOADING (.*)", server.log, re.MULTILINE) == ["streamlit"]


@pytest.mark.parametrize("path", ["/", "/_stcore/health"])
def test_plain_http_is_answered_only_under_the_servers_own_names(server, path):
    def status(name):
        address = urlsplit(server.url)
        connection = HTTPConnection(address.hostname, address.port)
        connection.request("GET", path, headers={"Host": f"{name}:{address.port}"})
        return connection.getresponse().status

    assert [status(name) for name in ("127.0.0.1", "localhost", "[::1]")] == [200, 200, 200]
    assert status("other.test") == 403


def test_ctrl_c_is_acknowledged_and_stops_the_server(server):
    with Tab(server) as tab:
        tab.draw()
        assert server.interrupt() == 0
    assert re.search("^Stopping...$.*^Stopped. ", server.log, re.MULTILINE | re.DOTALL)
    assert "Traceback" not in server.log

import os
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright
from streamlit.components.v2.component_manager import BidiComponentManager

from tests.dashboard.driving import Server, Visitor, find_browser
from tests.dashboard.headless import App
from tests.dashboard.loans import CONFIG, as_csv, loans
from tests.dashboard.watched_server import LOOPBACK
from whodunit_core import Compute, audit, read_table
from whodunit_dashboard import served_model, services
from whodunit_dashboard.access import Access


def pytest_itemcollected(item):
    """A test is marked by what it needs."""
    if "browser" in item.fixturenames:
        item.add_marker("browser")
    if {"app", "audited_loans", "browser", "server"}.intersection(item.fixturenames):
        item.add_marker("slow")


@pytest.fixture(scope="session")
def audited_loans():
    return audit(read_table(as_csv(loans()), "loans.csv"), CONFIG)


@pytest.fixture(scope="session")
def warm_worker():
    """One for all jobs and trials, started by the first, since its libraries load slowly."""
    with closing(served_model.trials) as worker:
        yield worker


@pytest.fixture
def app(tmp_path, monkeypatch, warm_worker):
    monkeypatch.setenv("WHODUNIT_DATA_DIR", str(tmp_path))
    # Whodunit installs no component, and each search for one reads every package's metadata.
    monkeypatch.setattr(
        BidiComponentManager, "discover_and_register_components", lambda *_, **__: None
    )
    shared = services.start(Access("127.0.0.1"), Compute(), worker=warm_worker)
    yield App(shared)
    shared.jobs.stop_all()


@pytest.fixture(scope="module")
def browser():
    if (executable := find_browser()) is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("No Chromium or Chrome is on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def usual_profile(browser):
    """Shared, so that the page's scripts are fetched and compiled once."""
    return browser.new_context()


@pytest.fixture
def new_visitor(browser, usual_profile, server):
    """Every browser test also shows that nothing left loopback, and that nothing broke."""
    visitors = []

    def make(**own_profile):
        profile = browser.new_context(**own_profile) if own_profile else usual_profile
        visitors.append(Visitor(profile, server))
        return visitors[-1]

    yield make
    for visitor in visitors:
        visitor.page.close()
        fetched = [url for url in visitor.requests if not url.startswith(("data:", "blob:"))]
        assert {urlsplit(url).netloc for url in fetched} == {urlsplit(server.url).netloc}
        assert not [url for url in fetched if url.endswith(("picture.png", "cell.png"))]
        assert visitor.blocked == []
    assert server.hosts and server.hosts <= LOOPBACK
    assert "Traceback" not in server.log

"""The login proxy of `docs/serving.md`, as it is written there, with two users."""

import base64
import hashlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.dashboard.driving import LONG_SECONDS, Server, Visitor, comes_to_listen, free_port
from tests.dashboard.loans import as_csv, loans
from whodunit_core.storage import bundle

GUIDE = (Path(__file__).parents[2] / "docs" / "serving.md").read_text("utf-8")
USERS = ("ada", "bob")
PASSWORD = "only for this test"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


def configuration(folder, port, server):
    """The guide's block, with this test's port and password file."""
    (location,) = re.findall(r"```nginx\n(.*?)```", GUIDE, re.DOTALL)
    location = location.replace("http://127.0.0.1:8501", server.url)
    location = location.replace("/etc/nginx/whodunit.htpasswd", str(folder / "users"))
    paths = "".join(f"{name}_temp_path {folder / name};" for name in TEMPORARY)
    return (
        f"daemon off; master_process off; pid {folder / 'nginx.pid'}; events {{}}"
        f"http {{ access_log off; {paths} server {{ listen 127.0.0.1:{port}; {location} }} }}"
    )


@pytest.fixture
def proxy(tmp_path):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if nginx is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed.")
    (header,) = re.findall(r"WHODUNIT_USER_HEADER=(\S+)", GUIDE)
    server = Server(tmp_path, WHODUNIT_HOSTS="localhost", WHODUNIT_USER_HEADER=header)
    digest = base64.b64encode(hashlib.sha1(PASSWORD.encode()).digest()).decode()
    (tmp_path / "users").write_text("".join(f"{user}:{{SHA}}{digest}\n" for user in USERS))
    port = free_port()
    (tmp_path / "nginx.conf").write_text(configuration(tmp_path, port, server))
    server.start()
    process = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
    try:
        assert comes_to_listen(port, process)
        yield SimpleNamespace(url=f"http://localhost:{port}", server=server)
    finally:
        process.kill()
        process.wait()
        server.kill()


def log_in(browser, proxy, name):
    credentials = {"username": name, "password": PASSWORD}
    return Visitor(browser.new_context(http_credentials=credentials), proxy)


def flagged_by(user):
    user.go_to("Export")
    user.sees("You flagged")
    flagged = pd.read_csv(io.BytesIO(user.download("Flagged rows")))
    return flagged.set_index("whodunit_row")["whodunit_reviewer"].to_dict()


def remove_row(user, row):
    user.tab("Review")
    user.type("Search", f"#{row}")
    user.sees("1 row in this list")
    user.sees(f"Your decision on row {row}")
    user.click("Remove")
    user.sees(f"Saved: remove row {row}.")


def test_two_users_go_from_upload_to_download_and_stay_apart(browser, proxy):
    assert browser.new_context().request.get(proxy.url).status == 401
    ada, bob = (log_in(browser, proxy, name) for name in USERS)
    ada.visit("?source=New+table")
    # More than the megabyte that nginx allows by default.
    ada.upload("loans.csv", as_csv(loans().assign(remark="x" * 6_000)))
    ada.click("Next: the question")
    ada.click("Quick")
    ada.sees("(standard:")
    ada.click("Run the audit")
    ada.sees("The rows that raise the mean", LONG_SECONDS)
    if ada.button("Cancel").count():  # The checks would add nothing to this test.
        ada.button("Cancel").dispatch_event("click")
    expect(ada.button("Cancel")).to_have_count(0)
    remove_row(ada, 7)
    assert flagged_by(ada) == {7: "ada"}
    handed_over = ada.download("Audit file")

    bob.page.goto(ada.page.url)
    bob.sees("There is no such saved audit.")
    bob.go_to("Data")
    bob.tab("Saved audits")
    bob.sees("No audit is saved yet.")
    bob.upload("loans.whodunit", handed_over)
    bob.sees("The rows that raise the mean cost of recourse most")
    remove_row(bob, 9)
    assert flagged_by(bob) == {7: "ada", 9: "bob"}
    assert bundle.from_bytes(ada.download("Audit file")).decisions.flagged == [7]
    assert "Traceback" not in proxy.server.log
    for user in (ada, bob):
        user.page.context.close()

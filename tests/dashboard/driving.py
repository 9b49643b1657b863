"""A real server and a real browser tab, driven as a person would. Also used by the benchmark."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

PATIENCE_SECONDS = 90
LONG_SECONDS = 180
"""For a server to start, and for an audit, which may have to compile the kernels."""
BROWSERS = ("chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=PATIENCE_SECONDS * 1_000)


def find_browser():
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def comes_to_listen(port, process):
    deadline = time.monotonic() + LONG_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.1)
    return False


class Server:
    """`whodunit serve`, or `streamlit run` of `script`, with its data in `folder`. It is started
    there too, outside the clone, unless `cwd` says otherwise."""

    def __init__(self, folder, script=None, cwd=None, **environment):
        self._cwd, self._environment = cwd or folder, environment
        self.data, self._log = folder / "data", folder / "server.log"
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._arguments = ["serve", "--no-browser", f"--port={self._port}"]
        if script:
            self._arguments = ["run", script, f"--server.port={self._port}"]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()

    @property
    def hosts(self):
        """Those that it has bound, looked up or tried to reach."""
        return set(re.findall(r"^HOST (.*)", self.log, re.MULTILINE))

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        script = Path(__file__).with_name("watched_server.py")
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                [sys.executable, script, *self._arguments],
                cwd=self._cwd,
                env=os.environ | self._environment | {"WHODUNIT_DATA_DIR": str(self.data)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        assert comes_to_listen(self._port, self._process), self.log

    def interrupt(self):
        self._process.send_signal(signal.SIGINT)
        return self._process.wait(PATIENCE_SECONDS)

    def kill(self):
        self._process.kill()
        self._process.wait()


class Visitor:
    """One browser tab. Follow each action with `sees`, which waits for the page's answer."""

    def __init__(self, profile, server):
        self._url = server.url
        self.page = profile.new_page()
        self.page.set_viewport_size({"width": 1280, "height": 900})
        self.page.set_default_timeout(PATIENCE_SECONDS * 1_000)
        self.requests, self.blocked = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda connection: self.requests.append(connection.url))
        self.page.on("console", self._note_blocked)

    def visit(self, path=""):
        self.page.goto(f"{self._url}/{path}")
        self.page.locator(".wd-finding, .wd-error").first.wait_for()
        self.settle()

    def settle(self):
        self.page.locator("[data-test-script-state=notRunning]").wait_for()
        expect(self.page.locator("[data-stale=true]")).to_have_count(0)

    def sees(self, words, seconds=PATIENCE_SECONDS):
        shown = self.page.get_by_text(words).filter(visible=True).first
        expect(shown).to_be_visible(timeout=seconds * 1_000)
        self.settle()

    def button(self, words):
        return self.page.locator("button:visible").filter(has_text=words).first

    def click(self, words):
        self.button(words).click()

    def go_to(self, page):
        self.page.get_by_role("link", name=re.compile(rf"^\d · {page}")).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        self.page.get_by_role("option", name=option).click()
        expect(box).to_have_value(option)

    def type(self, label, words):
        box = self.page.get_by_role("textbox", name=label)
        box.fill(words)
        box.press("Enter")

    def upload(self, name, data):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.page.locator("input[type=file]").set_input_files(file)

    def download(self, words):
        with self.page.expect_download() as started:
            self.click(words)
        return started.value.path().read_bytes()

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.blocked.append(message.text)

"""The dashboard, run without a browser."""

import html
import json
import re
from pathlib import Path

from streamlit.testing.v1 import AppTest

import whodunit_dashboard
from tests.dashboard.loans import CONFIG, as_csv
from whodunit_core import read_table
from whodunit_core.records.decisions import Step
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.draft import Draft

PATIENCE = 180


def decide(opened, rows, action, note="", reviewer=""):
    opened.ledger.take(Step.now(action, rows, note, reviewer))


class App:
    def __init__(self, shared):
        self.shared = shared
        self.at = AppTest.from_file(
            str(Path(whodunit_dashboard.__file__).with_name("app.py")), default_timeout=PATIENCE
        )

    def open(self, result, complete=True):
        saved = self.shared.library.store.save(result, owner=LOCAL_OWNER, complete=complete)
        self.at.query_params["audit"] = saved
        self._arrive()
        return self.shared.library.open(LOCAL_OWNER, saved)

    def ask(self, frame, config=CONFIG):
        draft = Draft.of(read_table(as_csv(frame), "loans.csv"), config)
        draft.upload = as_csv(frame)
        self.shared.drafts.keep(LOCAL_OWNER, draft)
        self._arrive()
        self.show(session.QUESTION)

    def _arrive(self):
        """A session begins on Data. This is its quickest tab."""
        self.at.session_state.next_tab = "Saved audits"
        self.at.run()

    def show(self, page, tab=None):
        self.at.session_state.next_tab = self._tab = tab
        self.at.switch_page(page).run()

    def control(self, kind, label):
        return next(each for each in self.at.get(kind) if each.label.startswith(label))

    def set(self, kind, label, value):
        self.control(kind, label).set_value(value)
        self.rerun()

    def click(self, label):
        self.set("button", label, True)

    def rerun(self):
        self.at.session_state.next_tab = self._tab
        self.at.run()

    def finish(self):
        for job in self.shared.jobs.owned_by(LOCAL_OWNER):
            assert job.finished.wait(PATIENCE) and job.error is None, job.error
        self.rerun()

    @property
    def config(self):
        return self.at.session_state.draft.config()

    @property
    def panels(self):
        """The HTML of the controls that decide about rows. Only a browser can click them."""
        mounted = self.at.get("bidi_component")
        return "\n".join(json.loads(each.proto.json).get("html", "") for each in mounted)

    @property
    def markup(self):
        assert not self.at.exception
        bodies = [each.proto.body for each in self.at.get("html")]
        return "\n".join([*(body for body in bodies if "<style" not in body), self.panels])

    @property
    def text(self):
        return html.unescape(re.sub(r"<[^>]+>", " ", self.markup))

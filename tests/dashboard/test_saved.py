"""Running again, copying decisions, and the list of saved audits."""

import threading
from dataclasses import replace

import pytest

from tests.dashboard.headless import PATIENCE
from tests.dashboard.loans import CONFIG
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.jobs import Job


@pytest.fixture
def hold_the_queue(app):
    """Keeps a job running until the returned event is set."""
    release = threading.Event()

    def hold(owner, audit_id):
        job = Job(owner, audit_id, "audit", subject="loans.csv")
        return app.shared.jobs.submit(job, lambda _job: release.wait(PATIENCE)), release

    yield hold
    release.set()


@pytest.fixture
def instant_audits(monkeypatch, audited_loans):
    monkeypatch.setattr("whodunit_core.audit", lambda *_args, **_options: audited_loans)


def test_copied_decisions_outlast_a_cancelled_run(
    app, audited_loans, hold_the_queue, instant_audits
):
    earlier = app.open(audited_loans)
    earlier.ledger.record([3, 9], "relabel", "Checked by phone", "Ada")
    other = app.shared.library.store.save(audited_loans, owner=LOCAL_OWNER)
    app.shared.library.store.record(other, [1], "remove", owner=LOCAL_OWNER)
    _, release = hold_the_queue("someone", "theirs")
    app.show(session.QUESTION)
    app.click("Run the audit")
    app.show(session.SUSPECTS)
    app.click("Cancel")
    app.show(session.QUESTION)
    assert app.control("checkbox", "Copy my decisions on 2 rows").value
    app.click("Run the audit")

    earlier.ledger.record([4], "refer", "Decided while the run waited", "Bob")
    release.set()
    app.finish()
    later = app.shared.library.open(LOCAL_OWNER, app.at.session_state.audit_id)
    assert later.id not in (earlier.id, other) and later.decisions == earlier.decisions


def test_decisions_about_another_outcome_are_not_copied_and_the_page_says_so(app, audited_loans):
    app.open(audited_loans).ledger.record([3], "relabel")
    app.show(session.QUESTION)
    app.at.session_state.draft.set("favourable", ["denied"])
    app.rerun()
    assert "They are not copied" in app.text
    assert not [box for box in app.at.checkbox if box.label.startswith("Copy")]


def test_running_again_lets_the_earlier_checks_go_on(
    app, audited_loans, hold_the_queue, instant_audits
):
    checks, _ = hold_the_queue(LOCAL_OWNER, app.open(audited_loans, complete=False).id)
    app.show(session.QUESTION)
    app.click("Run the audit")
    app.show(session.SUSPECTS)
    assert checks.active and not checks.cancel.is_set()
    assert "Another audit, of loans.csv" in app.text and "behind 1 other run" in app.text


def test_audits_of_one_table_are_told_apart(app, audited_loans):
    changed = replace(audited_loans, config=replace(CONFIG, seed=7, ignore=("Row",)))
    other = app.shared.library.store.save(changed, owner=LOCAL_OWNER)
    opened = app.open(audited_loans)
    opened.ledger.record([1, 2], "keep")
    app.show(session.SUSPECTS)
    assert f"audit {opened.id[:6]}" in app.text
    app.show(session.DATA, "Saved audits")
    newer, older = app.text.split(f"audit {other[:6]}")
    assert all(words in newer for words in ("ignore: none", "seed: 0", "2 rows decided"))
    assert all(words in older for words in ("ignore: Row", "seed: 7", "0 rows decided"))
    assert "folds" not in app.text


def test_a_repair_is_announced_and_an_audit_says_what_it_may_lack(app, audited_loans):
    opened, folder = app.open(audited_loans), app.shared.library.store.folder
    opened.ledger.record([1], "keep", "Lost twice")
    for path in (folder / "index.sqlite", folder / "audits" / opened.id / "journal.log"):
        path.write_bytes(path.read_bytes().replace(b"Lost twice", b"Lost again"))
    app.show(session.SUSPECTS, "History")
    assert "may be missing or changed" in app.text
    app.show(session.EXPORT)
    assert "1 audit came back in part" in app.text and "may be missing or changed" in app.text

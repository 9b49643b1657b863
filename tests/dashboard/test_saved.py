"""Running again, copying decisions, and the list of saved audits."""

import os
import threading
from contextlib import closing
from dataclasses import fields, replace

import pytest

from tests.dashboard.headless import PATIENCE, decide
from tests.dashboard.loans import CONFIG, loans, with_findings
from whodunit_core import AuditResult
from whodunit_dashboard import services, session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.jobs import Job
from whodunit_dashboard.worker import Worker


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
def instant_audits(app, monkeypatch, audited_loans):
    """They run in this process. Returns the settings that each was asked for."""
    asked = []
    monkeypatch.setattr(app.shared.worker, "call", lambda task, _cancel, **hear: task(**hear))
    monkeypatch.setattr(
        "whodunit_core.facade.audit",
        lambda _table, config, **_: asked.append(config) or audited_loans,
    )
    return asked


def test_copied_decisions_outlast_a_cancelled_run(
    app, audited_loans, hold_the_queue, instant_audits
):
    earlier = app.open(audited_loans)
    decide(earlier, [3, 9], "relabel", "Checked by phone", "Ada")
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

    decide(earlier, [4], "refer", "Decided while the run waited", "Bob")
    release.set()
    app.finish()
    later = app.shared.library.open(LOCAL_OWNER, app.at.session_state.audit_id)
    assert later.id not in (earlier.id, other) and later.decisions == earlier.decisions


def test_decisions_about_another_outcome_are_not_copied_and_the_page_says_so(app, audited_loans):
    decide(app.open(audited_loans), [3], "relabel")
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
    decide(opened, [1, 2], "keep")
    app.show(session.SUSPECTS)
    assert f"audit {opened.id[:6]}" in app.text
    app.show(session.DATA, "Saved audits")
    newer, older = app.text.split(f"audit {other[:6]}")
    assert all(words in newer for words in ("ignore: none", "seed: 0", "2 rows decided"))
    assert all(words in older for words in ("ignore: Row", "seed: 7", "0 rows decided"))
    assert "folds" not in app.text


def test_a_repair_is_announced_and_an_audit_says_what_it_may_lack(app, audited_loans):
    opened, folder = app.open(audited_loans), app.shared.library.store.folder
    decide(opened, [1], "keep", "Lost twice")
    path = folder / "audits" / opened.id / "journal.log"
    path.write_bytes(path.read_bytes().replace(b"Lost twice", b"Lost again"))
    app.show(session.SUSPECTS, "History")
    assert "may be missing or changed" in app.text
    app.show(session.EXPORT)
    assert "1 audit came back in part" in app.text and "may be missing or changed" in app.text


def test_a_run_waits_its_turn_says_so_and_can_be_cancelled(app):
    release = threading.Event()
    app.shared.jobs.submit(Job("someone", "theirs", "audit"), lambda job: release.wait(PATIENCE))
    app.ask(loans())
    app.click("Run the audit")
    app.show(session.SUSPECTS)
    assert "Waiting its turn behind 1 other run" in app.text
    app.click("Cancel")
    release.set()
    assert "The audit was cancelled." in app.text
    assert app.at.session_state.draft.config() == CONFIG


def test_an_interrupted_audit_is_finished_with_its_decisions_kept(app, audited_loans):
    opened = app.open(with_findings(audited_loans, removal=(), trust=()), complete=False)
    decide(opened, [7], "remove")
    app.show(session.EFFECT)
    app.click("Finish the checks")
    app.finish()
    assert "Removing the top 10% of rows" in app.text
    assert app.shared.library.open(LOCAL_OWNER, opened.id).decisions.flagged == [7]


def rank_and_crash(_table, _config, _model, _served, unfinished, changed, **_controls):
    changed({each.name: getattr(unfinished, each.name) for each in fields(AuditResult)}, False)
    os._exit(7)


def test_a_crash_is_told_and_the_ranking_and_decisions_stay(app, audited_loans, monkeypatch):
    monkeypatch.setattr("whodunit_dashboard.tasks.audit", rank_and_crash)
    with closing(Worker()) as worker:
        app.shared = services.start(app.shared.access, app.shared.compute, worker=worker)
        opened = app.open(audited_loans, complete=False)
        decide(opened, [7], "remove")
        app.show(session.EFFECT)
        app.click("Finish the checks")
        job = app.shared.jobs.find(LOCAL_OWNER, opened.id, "audit")
        assert job.finished.wait(PATIENCE) and (job.state, job.updates) == ("failed", 1)
    app.rerun()
    assert "crashed (exit status 7)" in app.text and app.control("button", "Finish the checks")
    assert app.shared.library.open(LOCAL_OWNER, opened.id).decisions.flagged == [7]


def test_deleting_the_open_audit_leaves_nothing_behind(app, audited_loans):
    opened = app.open(audited_loans)
    app.show(session.DATA, "Saved audits")
    app.click("Delete for good")
    assert "No audit is saved yet." in app.text
    assert not list(app.shared.library.store.folder.rglob(opened.id))
    app.show(session.SUSPECTS)
    assert "No audit is open." in app.text


def test_finishing_the_checks_takes_no_later_change_from_the_data_page(
    app, audited_loans, instant_audits
):
    opened = app.open(audited_loans, complete=False)
    app.show(session.DATA, "This table")
    app.set("selectbox", "Read as", "integer")
    app.show(session.EFFECT)
    app.click("Finish the checks")
    app.finish()
    assert app.config.kinds == {"id": "integer"}
    assert instant_audits == [audited_loans.config]
    assert instant_audits[0].kinds == opened.result.config.kinds == {}

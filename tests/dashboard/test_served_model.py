"""`whodunit serve --model`: the only way for the user's code to reach the dashboard."""

import sys
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from tests.dashboard.headless import decide
from tests.dashboard.loans import BOLD_HEADER, CONFIG, as_csv, loans
from whodunit_core.cli.commands import _load_model
from whodunit_core.cli.main import main
from whodunit_core.records.estimates import Fingerprint
from whodunit_dashboard import services, session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.served_model import OwnModel, ServedModel
from whodunit_dashboard.worker import Worker

NAME = "tests.dashboard.lender:build"
COLUMNS = ["a.b", BOLD_HEADER]


@pytest.fixture(scope="module")
def own_model(warm_worker):
    return OwnModel(partial(_load_model, NAME)).load()


@pytest.fixture
def served(app, own_model):
    was = app.shared
    app.shared = services.start(was.access, was.compute, ServedModel(NAME, own_model), was.worker)
    yield app
    app.shared.jobs.stop_all()
    assert "tests.dashboard.lender" not in sys.modules


@pytest.mark.slow
def test_a_model_that_cannot_be_built_is_refused_at_the_start(capsys, monkeypatch, warm_worker):
    monkeypatch.setattr(warm_worker, "close", lambda: None)
    assert main(["serve", "--model", "json:absent"]) == 2
    assert capsys.readouterr().err == "whodunit: The module 'json' has no function 'absent'.\n"


def test_a_trial_that_takes_too_long_is_given_up(served, monkeypatch):
    monkeypatch.setattr("whodunit_dashboard.served_model.TRIAL_SECONDS", 0)
    with closing(Worker()) as cold:
        monkeypatch.setattr("whodunit_dashboard.served_model.trials", cold)
        served.at.run().file_uploader[0].upload("loans.csv", as_csv(loans())).run()
        served.show(session.QUESTION)
    assert "did not end in 0 seconds" in served.text


def test_an_upload_is_audited_with_the_served_model_and_followed_up_after_a_restart(served):
    app = served
    app.at.run().file_uploader[0].upload("loans.csv", as_csv(loans())).run()
    app.at.session_state.draft.settings.update(effort="quick", folds=3, verify=False)
    app.show(session.QUESTION)
    assert "going by a trial fit of your model" in app.text
    app.click("Run the audit")
    app.finish()
    assert f"those of your own model ({NAME})" in app.text

    stored = app.shared.library.store.open(app.at.session_state.audit_id, owner=LOCAL_OWNER)
    assert stored.summary.features == tuple(COLUMNS)
    decide(app.open(stored), [1, 2], "remove")
    app.at.session_state.audit_id = app.at.query_params["audit"]
    app.at.session_state.without = "My decisions"
    app.show(session.EFFECT)
    app.click("Refit with my decisions")
    app.finish()
    assert "Applying your decisions" in app.text


def test_another_model_under_the_same_name_cannot_finish_the_checks(served, audited_loans):
    saved = replace(audited_loans, config=replace(CONFIG, model=NAME, features=tuple(COLUMNS)))
    saved = saved.with_findings(model_fingerprint=Fingerprint((0.0,) * 8))
    opened = served.open(saved, complete=False)
    served.show(session.EFFECT)
    served.click("Finish the checks")
    assert all(job.finished.wait(60) for job in served.shared.jobs.owned_by(LOCAL_OWNER))
    served.at.run()
    assert "not the model that was audited" in served.text
    assert served.shared.library.store.open(opened.id, owner=LOCAL_OWNER).summary == saved.summary


def test_a_model_that_wants_other_columns_is_named_before_run(served):
    frame = loans().drop(columns="a.b")
    served.at.run().file_uploader[0].upload("loans.csv", as_csv(frame)).run()
    served.show(session.QUESTION)
    assert "no column 'a.b'" in served.text
    assert served.control("button", "Run the audit").disabled


def test_a_saved_audit_opens_without_its_model_and_imports_nothing(app, audited_loans):
    opened = app.open(replace(audited_loans, config=replace(CONFIG, model=NAME)), complete=False)
    decide(opened, [1], "remove")
    for page, tab, button in (
        (session.SUSPECTS, "Applicants", "Trace"),
        (session.EFFECT, "Removal", "Refit with my decisions"),
        (session.QUESTION, None, "Run the audit"),
    ):
        app.at.session_state.without = "My decisions"
        app.show(page, tab)
        offered = [each.label for each in app.at.button if not each.disabled]
        assert f"started with your own model, {NAME}" in app.text and "wd-error" not in app.markup
        assert not {button, "Finish the checks"}.intersection(offered)
    assert "tests.dashboard.lender" not in sys.modules

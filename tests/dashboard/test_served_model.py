"""`whodunit serve --model`: the only way for the user's code to reach the dashboard."""

from dataclasses import replace

import pytest
from sklearn.linear_model import LogisticRegression

from tests.dashboard.loans import BOLD_HEADER, CONFIG, as_csv, loans
from whodunit_core.cli.main import main
from whodunit_dashboard import services, session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.served_model import ServedModel

NAME = "lender:build"
COLUMNS = ["a.b", BOLD_HEADER]


@pytest.fixture
def served(app):
    frame = loans()
    model = LogisticRegression().fit(frame[COLUMNS].astype(float), frame["outcome"])
    app.shared = services.start(app.shared.access, app.shared.compute, ServedModel(NAME, model))
    yield app
    app.shared.jobs.stop_all()


def test_the_flag_hands_the_model_to_the_server(tmp_path, monkeypatch):
    (tmp_path / "served_lender.py").write_text("def build():\n    return 'the model'\n")
    monkeypatch.syspath_prepend(tmp_path)
    given = {}
    monkeypatch.setattr("whodunit_dashboard.launch.serve", lambda **options: given.update(options))
    assert main(["serve", "--model", "served_lender:build"]) == 0
    assert (given["model_name"], given["model"]) == ("served_lender:build", "the model")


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
    app.open(stored).ledger.record([1, 2], "remove")
    app.at.session_state.audit_id = app.at.query_params["audit"]
    app.show(session.EFFECT, "My decisions")
    app.click("Refit with my decisions")
    app.finish()
    assert "Applying your decisions" in app.text


def test_a_model_that_wants_other_columns_is_named_before_run(served):
    frame = loans().drop(columns="a.b")
    served.at.run().file_uploader[0].upload("loans.csv", as_csv(frame)).run()
    served.show(session.QUESTION)
    assert "no column 'a.b'" in served.text
    assert served.control("button", "Run the audit").disabled


def test_a_saved_audit_opens_without_its_model_and_imports_nothing(
    app, audited_loans, tmp_path, monkeypatch
):
    (tmp_path / "lender.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    opened = app.open(replace(audited_loans, config=replace(CONFIG, model=NAME)), complete=False)
    opened.ledger.record([1], "remove")
    for page, tab, button in (
        (session.SUSPECTS, "Trace a person", "Trace"),
        (session.EFFECT, "My decisions", "Refit with my decisions"),
        (session.QUESTION, None, "Run the audit"),
    ):
        app.show(page, tab)
        offered = [each.label for each in app.at.button if not each.disabled]
        assert f"whodunit serve --model {NAME}" in app.text and "wd-error" not in app.markup
        assert not {button, "Finish the checks"}.intersection(offered)

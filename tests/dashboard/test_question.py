"""The Data and Question pages, without a browser."""

from dataclasses import replace

import pytest

from tests.dashboard.loans import CONFIG, ROWS, loans
from whodunit_core import ColumnRule
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER


def can_run(app):
    return not app.control("button", "Run the audit").disabled


def test_each_outcome_is_shown_as_it_counts_and_one_click_mends_it(app):
    frame = loans()
    frame.loc[:9, "outcome"], frame.loc[10:14, "outcome"] = "withdrawn", "Distinction"
    app.ask(frame)
    rejections = app.text.split("Rejections")[1]
    assert "“withdrawn” (10 rows), “Distinction” (5 rows)" in rejections
    app.click("Leave these rows out")
    app.click("Count as favourable")
    assert app.config == replace(
        CONFIG, favourable=("approved", "Distinction"), ignore_outcomes=("withdrawn",)
    )
    assert "“withdrawn” (10 rows)" in app.text.split("Left out")[1]
    assert "wd-warning" not in app.markup


@pytest.mark.parametrize(
    ("cells", "settings", "words"),
    [
        ({"outcome": "approved"}, {}, "'outcome' has fewer than two values"),
        ({}, {"protected": "id"}, "holds identifiers"),
        ({}, {"immutable": tuple(loans().columns[1:6])}, "Every column"),
    ],
)
def test_a_question_that_cannot_work_is_named_before_run(app, cells, settings, words):
    app.ask(loans().assign(**cells), replace(CONFIG, **settings))
    assert words in app.text and not can_run(app)


def test_a_number_that_cannot_be_read_stays_in_its_box_and_stops_the_run(app):
    app.ask(loans())
    app.set("text_input", "Highest", "9k")
    assert "Highest for “a.b”: “9k” is not a number" in app.text and not can_run(app)
    assert app.control("text_input", "Highest").value == "9k"
    app.set("text_input", "Highest", "9,000")
    assert app.config.rules["a.b"].high == 9_000 and can_run(app)


def test_a_wrong_decimal_mark_keeps_its_control(app):
    app.ask(loans())
    app.show(session.DATA, "This table")
    app.set("selectbox", "Check or correct", "w [kg]")
    app.set("selectbox", "Decimal mark", ",")
    assert "The model will use 4." in app.text
    app.set("selectbox", "Decimal mark", "detected")
    assert app.config == CONFIG


def test_an_upload_outlasts_the_opening_of_a_saved_audit(app, audited_loans):
    saved = app.shared.library.store.save(audited_loans, owner=LOCAL_OWNER)
    app.ask(loans().head(150), replace(CONFIG, seed=7))
    app.show(session.DATA, "Saved audits")
    app.at.button(key=f"open_{saved}").click()
    app.rerun()
    app.show(session.DATA, "This table")
    assert f"has {ROWS} rows" in app.text and "loans.csv has not been run" in app.text
    app.show(session.DATA, "New table")
    app.click("Continue")
    assert "has 150 rows" in app.text and app.config.seed == 7


def test_a_range_beyond_the_table_is_a_warning_above_run(app):
    app.ask(loans(), replace(CONFIG, rules={"a.b": ColumnRule(low=200_000)}))
    assert "the model has seen nothing there" in app.text and can_run(app)


def test_finishing_the_checks_takes_no_later_change_from_the_data_page(
    app, audited_loans, monkeypatch
):
    asked = []
    monkeypatch.setattr(
        "whodunit_core.audit", lambda _table, config, **_: asked.append(config) or audited_loans
    )
    opened = app.open(audited_loans, complete=False)
    app.show(session.DATA, "This table")
    app.set("selectbox", "Read as", "integer")
    app.show(session.EFFECT)
    app.click("Finish the checks")
    app.finish()
    assert app.config.kinds == {"id": "integer"}
    assert asked == [audited_loans.config] and asked[0].kinds == opened.result.config.kinds == {}


def test_a_draft_that_a_restart_took_is_said_to_be_gone(app):
    app.at.query_params["draft_id"] = "0123"
    app.at.run()
    assert "not yet run, is gone" in app.text

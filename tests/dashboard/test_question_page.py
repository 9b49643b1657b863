"""The Question page, without a browser."""

from dataclasses import replace

import pytest

from tests.dashboard.loans import CONFIG, loans
from whodunit_core import ColumnRule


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


def test_a_range_beyond_the_table_is_a_warning_above_run(app):
    app.ask(loans(), replace(CONFIG, rules={"a.b": ColumnRule(low=200_000)}))
    assert "the model has seen nothing there" in app.text and can_run(app)


def test_one_click_leaves_out_a_leak(app):
    app.ask(loans().assign(letter=lambda frame: frame["outcome"].str[0]))
    assert "Leak:" in app.text
    app.click("Leave it out")
    assert app.config.ignore == ("letter",) and "Leak:" not in app.text


def test_the_controls_set_the_question(app):
    app.ask(loans())
    app.set("selectbox", "May change", "up")
    app.set("text_input", "Highest", "9000")
    app.set("text_input", "Cost weight", "2")
    app.set("text_input", "Largest change", "20 %")
    app.set("text_input", "Acceptance rate", "30")
    app.set("selectbox", "Person or account", "id")
    app.set("selectbox", "Objective", "worst-gap")
    app.set("selectbox", "Counterfactual method", "nun")
    app.set("radio", "The outcome is", "event")
    app.set("toggle", "Let the protected attribute raise", True)
    asked = replace(
        CONFIG,
        rules={"a.b": ColumnRule(direction="up", high=9_000, weight=2, max_change="20%")},
        acceptance_rate=0.3,
        person="id",
        method="nun",
        outcome_kind="event",
    )
    assert app.config == replace(asked, objective="worst-gap", group_evidence=True)
    app.set("selectbox", "Objective", "mean-recourse")
    app.set("selectbox", "Protected attribute", "")
    assert app.config == replace(asked, protected=None, immutable=("sex",))


def test_a_number_as_the_outcome_needs_a_threshold(app):
    app.ask(loans())
    app.set("selectbox", "Outcome column", "a.b")
    assert app.control("button", "Run the audit").disabled
    app.set("text_input", "Threshold", "5000")
    assert app.config.favourable == (">=5000",)
    assert not app.control("button", "Run the audit").disabled

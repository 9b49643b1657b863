"""Each page, run without a browser."""

import re
import threading
from dataclasses import replace

import pytest

from tests.dashboard.headless import PATIENCE
from tests.dashboard.loans import BOLD_HEADER, CONFIG, GROUPS, IMAGE_HEADER, as_csv, loans
from whodunit_core import ColumnRule, audit, read_table
from whodunit_core.figures import Gap
from whodunit_core.presentation.formatting import percent
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.jobs import UNEXPECTED, Job
from whodunit_dashboard.parts.text import split_first

TABS = {
    session.DATA: ["This table", "New table", "Saved audits"],
    session.QUESTION: [None],
    session.SUSPECTS: [
        "Overview",
        "Review",
        "Groups of rows",
        "Trace a person",
        "Drill",
        "History",
    ],
    session.EFFECT: [
        *("Removing top rows", "Suggested flags", "My decisions", "Gap between groups"),
        *("Why, and remedies", "Trust", "Counterfactuals", "Model"),
    ],
    session.EXPORT: [None],
}


def with_findings(result, **findings):
    return replace(result, summary=replace(result.summary, **findings))


def assert_every_view_opens_with_a_finding(app, refused_on=None):
    for page, tabs in TABS.items():
        for tab in tabs:
            app.show(page, tab)
            assert "wd-finding" in app.markup and UNEXPECTED not in app.text, (page, tab)
            assert ("wd-error" in app.markup) is (page == refused_on), (page, tab)
            assert not re.search(r"\bnan\b|\bNone%", app.text), (page, tab)
            assert BOLD_HEADER not in app.markup and GROUPS[0] not in app.markup, (page, tab)
            labels = [getattr(each, "label", "") for each in app.at.main]
            markdown = [*labels, *(each.value for each in app.at.markdown)]
            assert not [each for each in markdown if IMAGE_HEADER in str(each)], (page, tab)


def test_every_view_of_a_finished_audit(app, audited_loans):
    app.open(audited_loans)
    assert_every_view_opens_with_a_finding(app)


def test_every_view_when_nobody_has_recourse_and_a_row_has_no_outcome(app):
    frame = loans()
    frame.loc[0, "outcome"] = ""
    config = replace(CONFIG, immutable=tuple(frame.columns[1:6]), verify=False)
    app.open(audit(read_table(as_csv(frame), "loans.csv"), config))
    assert_every_view_opens_with_a_finding(app, refused_on=session.QUESTION)
    app.show(session.SUSPECTS, "Overview")
    assert re.search(r"Mean cost of recourse\s+undefined", app.text)
    app.show(session.SUSPECTS, "Review")
    app.set("text_input", "Search", "#1")
    assert "Row 1" in app.text and "wd-error" not in app.markup


def test_a_gap_that_may_be_chance_is_said_first(app, audited_loans):
    result = with_findings(audited_loans, gap=Gap("mean-gap", 0.1, -0.2, 0.4, 0.5, False))
    app.open(replace(result, config=replace(CONFIG, objective="mean-gap")))
    for page in (session.SUSPECTS, session.EFFECT):
        app.show(page)
        assert app.markup.index("cannot be told apart") < app.markup.index("wd-finding")
    assert app.text.count("cannot be told apart") == 1


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [("empty.csv", b"", "empty"), ("torn.whodunit", b"PK torn", "damaged")],
)
def test_a_bad_upload_gets_a_message(app, name, data, message):
    app.at.run().file_uploader[0].upload(name, data).run()
    assert re.search(f"wd-error[^\n]*{message}", app.markup)


def test_a_fault_in_the_product_shows_no_traceback(app, audited_loans, monkeypatch):
    monkeypatch.setattr("whodunit_dashboard.parts.story.tell", lambda audit: {}["a secret"])
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Overview")
    assert UNEXPECTED in app.text and "a secret" not in app.text


def test_the_data_page_names_an_unused_column_and_takes_a_correction(app):
    app.ask(loans())
    app.show(session.DATA, "This table")
    assert "The model will use 5." in app.text and "'id': An identifier" in app.text
    app.set("selectbox", "Read as", "integer")
    assert "The model will use 6." in app.text and app.config.kinds == {"id": "integer"}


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
    app.set("text_input", "Acceptance rate", "30")
    app.set("selectbox", "Person or account", "id")
    app.set("selectbox", "Objective", "worst-gap")
    app.set("selectbox", "Counterfactual method", "nun")
    app.set("radio", "The outcome is", "event")
    app.set("toggle", "Let the protected attribute raise", True)
    asked = replace(
        CONFIG,
        rules={"a.b": ColumnRule(direction="up", high=9_000, weight=2)},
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


def test_search_finds_text_in_any_cell(app, audited_loans):
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Review")
    app.set("selectbox", "List", "all")
    app.set("text_input", "Search", "](CELL")
    assert f"{(loans()[IMAGE_HEADER] == '![](cell.png)').sum()} rows in this list" in app.text


def test_a_refit_with_decisions_goes_out_of_date_with_them(app, audited_loans):
    opened = app.open(audited_loans)
    opened.ledger.record(audited_loans.review_queue()[:3], "remove")
    app.show(session.EFFECT, "My decisions")
    app.click("Refit with my decisions")
    app.finish()
    assert "Applying your decisions" in app.text and "with sight of every row" in app.text
    opened.ledger.record([], "undo")
    opened.ledger.record([1], "relabel")
    app.rerun()
    assert "What if you remove 0 rows and relabel 1" in app.text
    assert "Applying your decisions" not in app.text


def test_tracing_a_subgroup_covers_its_rejected_rows(app, audited_loans):
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Trace a person")
    app.set("selectbox", "Trace", "A subgroup")
    app.set("selectbox", "Where", "sex")
    app.set("selectbox", "Is", GROUPS[0])
    app.click("Trace")
    app.finish()
    rejected = ~audited_loans.rows["accepted"].to_numpy(bool) & (loans()["sex"] == GROUPS[0])
    assert f"For the {rejected.sum()} rejected rows with sex = {GROUPS[0]}" in app.text


def test_the_drill_reports_what_it_caught(app, audited_loans):
    opened = app.open(audited_loans)
    app.show(session.SUSPECTS, "Drill")
    app.click("Run the drill")
    app.finish()
    outcomes = app.shared.jobs.find(LOCAL_OWNER, opened.id, "drill").outcome
    shares = [each.recall.value for each in outcomes if not each.skipped]
    assert f"caught from {percent(min(shares))} to {percent(max(shares))} of" in app.text


def test_an_interrupted_audit_is_finished_with_its_decisions_kept(app, audited_loans):
    opened = app.open(with_findings(audited_loans, removal=(), trust=()), complete=False)
    opened.ledger.record([7], "remove")
    app.show(session.EFFECT)
    app.click("Finish the checks")
    app.finish()
    assert "Removing the top 10% of rows" in app.text
    assert app.shared.library.open(LOCAL_OWNER, opened.id).decisions.flagged == [7]


def test_deleting_the_open_audit_leaves_nothing_behind(app, audited_loans):
    opened = app.open(audited_loans)
    app.show(session.DATA, "Saved audits")
    app.click("Delete for good")
    assert "No audit is saved yet." in app.text
    assert not list(app.shared.library.store.folder.rglob(opened.id))
    app.show(session.SUSPECTS)
    assert "No audit is open." in app.text


def test_a_full_stop_in_a_quoted_name_ends_no_sentence():
    assert split_first("It is 1.5 for “St. Ives”. More.") == ("It is 1.5 for “St. Ives”.", "More.")

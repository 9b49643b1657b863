"""Every page in turn, and the tabs of Suspects and Effect, without a browser."""

import re
from dataclasses import replace

import pytest

from tests.applicants import applicants, question
from tests.dashboard.headless import decide
from tests.dashboard.loans import (
    BOLD_HEADER,
    CONFIG,
    GROUPS,
    IMAGE_HEADER,
    as_csv,
    loans,
    with_a_culprit,
    with_findings,
)
from tests.presentation.handmade import COMPARISON, handmade, near, refit
from whodunit_core import audit, read_table
from whodunit_core.records.estimates import Gap
from whodunit_core.records.wording import percent
from whodunit_core.storage.store import AuditStore
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.parts.figures import moved
from whodunit_dashboard.parts.write import split_first
from whodunit_dashboard.worker import UNEXPECTED

TABS = {
    session.DATA: ["This table", "New table", "Saved audits"],
    session.QUESTION: [None],
    session.SUSPECTS: ["Answer", "Review", "Applicants", "History"],
    session.EFFECT: ["Removal", "Groups", "Checks"],
    session.EXPORT: [None],
}


def assert_every_view_opens_with_a_finding(app, refused_on=None):
    for page, tabs in TABS.items():
        for tab in tabs:
            app.show(page, tab)
            assert "wd-finding" in app.markup and UNEXPECTED not in app.text, (page, tab)
            assert ("wd-error" in app.markup) is (page == refused_on), (page, tab)
            assert not re.search(r"\bnan\b|\bNone%", app.text), (page, tab)
            assert not re.search(r"\s--[a-z]", app.text), (page, tab)
            assert BOLD_HEADER not in app.markup and GROUPS[0] not in app.markup, (page, tab)
            labels = [getattr(each, "label", "") for each in app.at.main]
            markdown = [*labels, *(each.value for each in app.at.markdown)]
            assert not [each for each in markdown if IMAGE_HEADER in str(each)], (page, tab)


def test_every_view_of_a_finished_audit(app, audited_loans):
    app.open(with_a_culprit(audited_loans))
    assert_every_view_opens_with_a_finding(app)
    app.show(session.EFFECT, "Removal")
    app.set("button_group", "Refit without", "A culprit")
    assert f"rows from desk {GROUPS[0]}" in app.text and "Accuracy" in app.text


def test_a_profile_is_no_sign_of_error_and_gets_no_button_that_decides(app, audited_loans):
    (source,) = with_a_culprit(audited_loans).summary.culprits
    profile = replace(source, kind="profile", conduct="raises", name=source.rule, chart=())
    app.open(with_findings(audited_loans, culprits=(profile,), groups=()))
    app.show(session.SUSPECTS, "Answer")
    assert f"no sign of error: the {len(source.members)} rows with Row = front" in app.text
    assert "Refer" not in app.panels


@pytest.mark.parametrize(
    ("change", "beyond", "caveat", "verdict"),
    [
        (-0.5, -0.4, None, "Yes"),
        (-0.5, -0.01, None, "Not clearly beyond random rows"),
        (-0.01, -0.4, None, "Not clearly"),
        (-0.5, -0.4, "It accepts everyone.", "Cannot tell"),
    ],
)
def test_a_culprit_moved_the_cost_only_if_it_beats_its_control(change, beyond, caveat, verdict):
    compared = replace(COMPARISON, after=refit(change, caveat=caveat), beyond_control=near(beyond))
    assert moved(handmade(), compared, "Did it?").figure == verdict


def test_the_guessed_sources_can_be_overruled_and_guessed_again(app):
    app.ask(loans().assign(branch=["east", "west"] * 100))
    app.show(session.DATA, "This table")
    assert app.control("multiselect", "Who or what decided each row? (A guess)").value == ["branch"]
    app.set("multiselect", "Who or what", ["Row", "sex"])
    assert app.config.sources == ("Row",)
    app.set("multiselect", "Who or what decided each row? (Your choice)", [])
    assert app.config.sources == ()
    app.click("Guess again")
    assert app.config.sources is None


def test_every_view_when_nobody_has_recourse_and_a_row_has_no_outcome(app):
    frame = loans()
    frame.loc[0, "outcome"] = ""
    config = replace(CONFIG, immutable=tuple(frame.columns[1:6]), verify=False)
    app.open(audit(read_table(as_csv(frame), "loans.csv"), config))
    assert_every_view_opens_with_a_finding(app, refused_on=session.QUESTION)
    app.show(session.EFFECT, "Checks")
    assert re.search(r"Mean cost of recourse\s+undefined", app.text)
    app.show(session.SUSPECTS, "Review")
    app.set("text_input", "Search", "#1")
    assert "Row 1" in app.text and "wd-error" not in app.markup


def test_a_gap_that_may_be_chance_is_said_first(app, audited_loans):
    result = with_findings(audited_loans, gap=Gap("mean-gap", 0.1, -0.2, 0.4, 0.5, False))
    app.open(replace(result, config=replace(CONFIG, objective="mean-gap")))
    app.show(session.SUSPECTS)
    assert "is not shown to ask more" in app.markup.split("wd-answer")[1].split("</p>")[0]
    app.show(session.EFFECT)
    assert app.markup.index("cannot be told apart") < app.markup.index("wd-finding")
    assert app.text.count("cannot be told apart") == 1


def test_a_fault_in_the_product_shows_no_traceback(app, audited_loans, monkeypatch):
    monkeypatch.setattr("whodunit_dashboard.parts.write.answer", lambda *_: {}["a secret"])
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Answer")
    assert UNEXPECTED in app.text and "a secret" not in app.text


def test_search_finds_text_in_any_cell(app, audited_loans):
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Review")
    app.set("selectbox", "List", "all")
    app.set("text_input", "Search", "](CELL")
    assert f"{(loans()[IMAGE_HEADER] == '![](cell.png)').sum()} rows in this list" in app.text


def test_a_refit_with_decisions_goes_out_of_date_with_them(app, audited_loans):
    opened = app.open(audited_loans)
    decide(opened, audited_loans.review_queue()[:3], "remove")
    app.show(session.EFFECT, "Removal")
    app.set("button_group", "Refit without", "My decisions")
    app.click("Refit with my decisions")
    app.finish()
    assert "Applying your decisions" in app.text and "with sight of every row" in app.text
    decide(opened, [], "undo")
    decide(opened, [1], "relabel")
    app.rerun()
    assert "What if you remove 0 rows and relabel 1" in app.text
    assert "Applying your decisions" not in app.text


def test_the_author_is_the_reviewer_until_another_is_typed_and_then_stays(app, audited_loans):
    decide(app.open(audited_loans), [1], "keep", reviewer="Ada")
    app.show(session.EXPORT)
    assert app.control("text_input", "Author").value == "Ada"
    app.set("toggle", "Include personal rows", False)
    assert app.control("text_input", "Author").value == ""
    app.set("text_input", "Author", "Bo")
    app.show(session.SUSPECTS, "History")
    app.show(session.EXPORT)
    assert app.control("text_input", "Author").value == "Bo"


def test_tracing_a_subgroup_covers_its_rejected_rows(app, audited_loans):
    app.open(audited_loans)
    app.show(session.SUSPECTS, "Applicants")
    app.set("selectbox", "Look at", "A subgroup")
    app.set("selectbox", "Where", "sex")
    app.set("selectbox", "Is", GROUPS[0])
    app.click("Trace")
    app.finish()
    rejected = ~audited_loans.rows["accepted"].to_numpy(bool) & (loans()["sex"] == GROUPS[0])
    assert f"For the {rejected.sum()} rejected rows with sex = {GROUPS[0]}" in app.text


def test_a_person_is_found_by_id_advised_and_their_trace_is_saved(app):
    frame = applicants(200)
    frame.insert(0, "applicant_id", [f"A{number:05}" for number in range(1, 201)])
    result = audit(frame, question(model="logistic", verify=False))
    row = int(result.counterfactuals["whodunit_row"].iloc[3])
    opened = app.open(result)
    app.show(session.SUSPECTS, "Applicants")
    app.set("text_input", "Find by id", "nobody")
    assert "No row has that id." in app.text and "The model rejects row" not in app.text
    app.set("text_input", "Find by id", f" a{row:05}")
    assert f"The model rejects row {row}." in app.text
    app.click("Give reasons and lasting plans")
    app.finish()
    table = app.shared.jobs.find(LOCAL_OWNER, opened.id, "advice").outcome.table
    line = table.set_index("whodunit_row").loc[row]
    assert f"Principal reasons: {line['whodunit_reason_1']}" in app.text
    assert line["whodunit_plan"] in app.text
    app.click("Trace")
    app.finish()
    assert f"For row {row}, the cost of recourse goes from" in app.text
    assert AuditStore().log(opened.id, owner=LOCAL_OWNER).trace.rows == (row,)
    accepted = int(result.rows.index[result.rows["accepted"]][0])
    app.set("text_input", "Find by id", f"A{accepted:05}")
    assert f"The model accepts row {accepted}," in app.text and f"For row {row}" not in app.text


def test_the_drill_reports_what_it_caught(app, audited_loans):
    opened = app.open(audited_loans)
    app.show(session.EFFECT, "Checks")
    app.click("Run the drill")
    app.finish()
    outcomes = app.shared.jobs.find(LOCAL_OWNER, opened.id, "drill").outcome
    shares = [each.recall.value for each in outcomes if not each.skipped]
    assert f"caught from {percent(min(shares))} to {percent(max(shares))} of" in app.text


def test_a_full_stop_in_a_quoted_name_ends_no_sentence():
    assert split_first("It is 1.5 for “St. Ives”. More.") == ("It is 1.5 for “St. Ives”.", "More.")

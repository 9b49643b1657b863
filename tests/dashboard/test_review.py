"""The order of the queue, and what an act from the browser does to the store."""

import base64
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.dashboard.headless import decide
from tests.presentation.handmade import handmade
from whodunit_core import InputError
from whodunit_core.records.findings import RowGroup
from whodunit_core.storage.bundle import from_bytes, to_bytes
from whodunit_dashboard import session
from whodunit_dashboard.access import LOCAL_OWNER
from whodunit_dashboard.library import Library
from whodunit_dashboard.review import acts
from whodunit_dashboard.review.acts import Act, Selection
from whodunit_dashboard.review.lists import Page, View, rows_in


@pytest.fixture(scope="module")
def result():
    return handmade()


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("WHODUNIT_DATA_DIR", str(tmp_path))
    return Library()


@pytest.fixture
def opened(library, result):
    return library.open(LOCAL_OWNER, library.store.save(result, owner=LOCAL_OWNER))


def row_in_hand(app):
    return int(re.search(r"Your decision on row (\d+)", app.text)[1])


def test_suggested_flags_come_first_and_the_most_influential_of_them(opened, result):
    by_influence = list(result.review_queue())
    flags = result.rows.assign(flag=result.rows.index.isin(by_influence[1:]))
    audit = replace(opened, result=replace(result, rows=flags))
    assert rows_in(audit, View("influence")).tolist() == [*by_influence[1:], by_influence[0]]


@pytest.mark.slow
def test_the_queue_opens_on_the_first_undecided_row_and_a_selection_on_its_first(
    app, audited_loans
):
    listed = (-audited_loans.influence["influence"].abs()).sort_values().index
    members = [row for row in listed if not audited_loans.rows.at[row, "flag"]][:30]
    group = RowGroup("Row = front", ("Row",), 30, tuple(members), "suspicious", "Odd.", 0.9, 0.1)
    opened = app.open(
        replace(audited_loans, summary=replace(audited_loans.summary, groups=(group,), culprits=()))
    )
    first, second = rows_in(opened, View("influence"))[:2]
    decide(opened, [first], "keep")
    app.show(session.SUSPECTS, "Review")
    assert row_in_hand(app) == second
    app.set("text_input", "Search", f"#{members[25]}")
    app.show(session.SUSPECTS, "Answer")
    app.click("Review 30 rows")
    assert row_in_hand(app) == members[0] and "30 rows in this list" in app.text


@pytest.mark.slow
def test_an_audit_with_no_suspect_lists_all_rows(app, audited_loans):
    app.open(replace(audited_loans, rows=audited_loans.rows.assign(kind="", flag=False)))
    app.show(session.SUSPECTS, "Review")
    assert "No row is a suspect." in app.text and "200 rows in this list" in app.text
    app.set("text_input", "Search", "no such text")
    assert "No row matches." in app.text and "wd-error" not in app.markup


def test_a_page_knows_where_each_button_leads():
    rows = np.arange(101, 126)
    assert Page(rows, 10).rows.tolist() == list(range(111, 121))
    assert list(Page(rows, 10).moves.values()) == [110, 112, 101, 101, 121, 121]
    assert list(Page(rows, 24).moves.values()) == [124, None, 101, 111, None, None]
    assert (Page(rows[:0], 0).row, Page(rows[:0], 0).in_words) == (None, "Page 1 of 1")


def test_a_selection_spares_decided_rows_and_clears_only_those(opened):
    decide(opened, [4, 5, 9], "keep", "Checked")
    selection = Selection.of(np.array([5, 4, 6, 9, 7]), opened.decisions)
    assert base64.b64decode(selection.decided_bits) == bytes([0b11010000])
    act = Act("a", "remove", fingerprint=selection.fingerprint, first=3, seen=1)
    assert selection.changed_by(replace(act, overrule=True)).tolist() == [5, 4, 6]
    assert selection.changed_by(replace(act, action="clear")).tolist() == [5, 4]
    assert acts.save(opened, act, selection).rows == (6,)


def test_a_selection_is_refused_once_its_list_has_changed_but_not_when_it_is_sent_again(opened):
    shown = Selection.of(np.array([5, 4, 6]), opened.decisions)
    act = Act("a", "remove", fingerprint=shown.fingerprint, first=2)
    with pytest.raises(InputError, match="Nothing was saved"):
        acts.save(opened, act, Selection.of(np.array([6, 5, 4]), opened.decisions))
    step = acts.save(opened, act, shown)
    assert acts.save(opened, act, Selection.of(shown.rows, opened.decisions)) == step
    assert opened.decisions.steps == (step,)


def test_a_note_alone_is_saved_only_on_a_decided_row(opened):
    act = Act("a", "annotate", (4,), "Phoned twice", seen=1)
    with pytest.raises(InputError, match="row 4 is undecided"):
        acts.save(opened, act)
    decide(opened, [4], "refer", "Phoned")
    acts.save(opened, act)
    decision = opened.decisions.of(4)
    assert (decision.action, decision.note) == ("refer", "Phoned twice")


def test_a_step_is_signed_by_the_login_or_as_typed_and_never_by_the_last_reviewer(
    library, opened, result
):
    decide(opened, [1], "keep", reviewer="Ada")
    assert acts.save(opened, Act("a", "remove", (2,))).reviewer == ""
    logged_in = library.open("user:bob", library.store.save(result, owner="user:bob"))
    assert acts.save(logged_in, Act("a", "remove", (2,), reviewer="Ada")).reviewer == "bob"


def test_two_servers_on_one_folder_agree(library, result):
    partial = replace(result, summary=replace(result.summary, removal=()))
    audit_id, other = library.store.save(partial, owner="me", complete=False), Library()
    here, there = library.open("me", audit_id), other.open("me", audit_id)
    assert not from_bytes(to_bytes(library.bundle(here))).complete

    decide(there, [3], "remove")
    other.store.save(result, owner="me", audit_id=audit_id)
    saved = library.bundle(here)
    assert (saved.decisions.flagged, saved.complete) == ([3], True)
    assert saved.result.summary == result.summary

    other.delete("me", audit_id)
    for use in (lambda: library.bundle(here), lambda: decide(here, [4], "keep")):
        with pytest.raises(InputError, match="no such saved audit"):
            use()

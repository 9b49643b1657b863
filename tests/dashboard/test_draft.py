"""Nothing that the user set is dropped without a word."""

from dataclasses import replace

import pytest

from tests.dashboard.loans import CONFIG, GROUPS, as_csv, loans
from whodunit_core import ColumnRule, Compute, InputError, read_table
from whodunit_core.facade import ModelFile
from whodunit_dashboard import saved_drafts, services
from whodunit_dashboard.access import Access
from whodunit_dashboard.draft import Draft, Drafts
from whodunit_dashboard.draft_settings import Mistyped

TABLE = read_table(as_csv(loans()), "loans.csv")
OTHER = read_table(as_csv(loans().head(50)), "other.csv")
CHOSEN = replace(
    CONFIG,
    favourable=("denied",),
    groups=GROUPS[::-1],
    group_evidence=True,
    person="id",
    ignore=("Row",),
    immutable=("w [kg]",),
    rules={"a.b": ColumnRule(direction="up", high=9_000, weight=2)},
    estimator="refit-shapley",
)


@pytest.fixture
def draft():
    return Draft.of(TABLE, CHOSEN)


def test_a_later_correction_leaves_the_settings_of_a_run_alone(draft):
    ran = draft.config()
    draft.correct("kinds", "a.b", "number")
    draft.correct("decimal_marks", "a.b", ",")
    assert ran == CHOSEN != draft.config()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("label", column) for column in ("a.b", "sex", "id", "Row", "w [kg]")),
        *(("protected", column) for column in (None, "a.b", "id", "w [kg]")),
        ("objective", "feature-importance"),
        ("ignore", ("a.b", "w [kg]")),
    ],
)
def test_changing_a_setting_and_back_restores_every_other(draft, name, value):
    draft.set(name, value)
    draft.set(name, getattr(CHOSEN, name))
    assert draft.config() == CHOSEN and draft.applied.set_aside == []


def test_a_rule_outlasts_a_change_of_kind(draft):
    draft.correct("kinds", "a.b", "number")
    assert draft.config().rules == CHOSEN.rules
    draft.correct("kinds", "a.b", "category")
    assert draft.config().rules == {"a.b": ColumnRule(weight=2)}
    assert "the direction and range of 'a.b'" in draft.applied.set_aside[0]
    draft.correct("kinds", "a.b", None)
    assert draft.config() == CHOSEN


def test_a_gap_without_groups_is_named_and_not_replaced(draft):
    draft.set("objective", "worst-gap")
    draft.set("protected", None)
    with pytest.raises(InputError, match="worst-gap needs a protected attribute"):
        draft.config()
    assert "raise suspicion" in draft.applied.set_aside[0]


def test_an_address_brings_back_its_own_draft_and_only_for_its_owner(draft):
    drafts, later = Drafts(10**6), Draft.guessed(OTHER)
    drafts.keep("ada", draft)
    drafts.keep("ada", later)
    resumed = drafts.resume("ada", draft.token, None)
    assert resumed.config() == CHOSEN
    resumed.set("seed", 5)
    assert resumed.token != draft.token and draft.config() == CHOSEN
    assert drafts.resume("ada", "", None).table is OTHER
    assert drafts.resume("bob", draft.token, None) is drafts.resume("bob", "", None) is None


def test_drafts_of_one_table_count_once_against_the_memory(draft):
    drafts = Drafts(TABLE.cells.size)
    drafts.keep("ada", draft)
    drafts.keep("ada", draft.copy())
    assert drafts.resume("ada", draft.token, None)
    drafts.keep("bob", Draft.guessed(OTHER))
    assert drafts.resume("ada", draft.token, None) is None


@pytest.fixture
def store(tmp_path, monkeypatch, draft):
    monkeypatch.setenv("WHODUNIT_DATA_DIR", str(tmp_path))
    draft.upload = as_csv(loans())
    return services.start(Access("127.0.0.1"), Compute()).library.store


def test_a_saved_draft_comes_back_whole_and_only_for_its_owner(store, draft):
    draft.set("protected", None)
    draft.set("seed", Mistyped("seven", "Seed"))
    draft.model_file = ModelFile("card.csv", b"points")
    saved_drafts.save("ada", draft)
    (unrun,) = saved_drafts.waiting("ada")
    again = saved_drafts.load("ada", unrun)
    assert again.settings == draft.settings and again.table.cells.equals(TABLE.cells)
    assert again.model_file.data == b"points" and saved_drafts.waiting("bob") == []
    again.set("protected", "sex")
    again.set("seed", CHOSEN.seed)
    assert again.config() == CHOSEN

    for upload in store.folder.rglob("*.upload"):
        upload.write_bytes(b"a,b")
    with pytest.raises(InputError, match="damaged"):
        saved_drafts.load("ada", unrun)


def test_an_upload_is_kept_until_an_audit_holds_it_or_is_deleted(store, draft, audited_loans):
    saved_drafts.save("ada", draft.copy())
    draft.mark_run(audit_id := "a" * 32)
    saved_drafts.save("ada", draft)
    assert [each.was_run for each in saved_drafts.waiting("ada")] == [True]
    store.save(audited_loans, owner="ada", audit_id=audit_id)
    assert saved_drafts.waiting("ada") == list(store.folder.rglob("*.upload")) == []

    changed = Draft.of(TABLE, CHOSEN, audit_id)
    changed.set("seed", 7)
    saved_drafts.save("ada", changed)
    assert saved_drafts.load("ada", *saved_drafts.waiting("ada")).config().seed == 7
    store.delete(audit_id, owner="ada")
    assert saved_drafts.waiting("ada") == list(store.folder.rglob("*.json")) == []


@pytest.mark.parametrize("frame", [loans().head(19), loans()[["id", "outcome"]]])
def test_a_table_that_cannot_be_audited_is_not_kept(store, frame):
    data = as_csv(frame)
    saved_drafts.save("ada", Draft.guessed(read_table(data, "scrap.csv"), data))
    assert saved_drafts.waiting("ada") == []

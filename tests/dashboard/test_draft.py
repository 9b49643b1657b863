"""Nothing that the user set is dropped without a word."""

from dataclasses import replace

import pytest

from tests.dashboard.loans import CONFIG, GROUPS, as_csv, loans
from whodunit_core import ColumnRule, InputError, read_table
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.drafts import Drafts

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

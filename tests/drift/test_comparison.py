from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sample_data
from tests.drift.books import (
    EVERYONE,
    INVERSE,
    MONTH,
    NEW,
    OLD,
    REGION,
    RUN,
    SOME,
    book,
    damaged,
    numbers,
)
from tests.suspicion.borrowers import QUESTION
from whodunit_core import AuditConfig
from whodunit_core.drift.comparison import BatchComparison
from whodunit_core.drift.scan import excess, heaviest_run
from whodunit_core.reading.files import from_frame
from whodunit_core.slices.conditions import spell


def changes(frame, old=OLD):
    return BatchComparison(from_frame(frame.astype(str)), old, QUESTION).changes()


def faults(frame, old=OLD):
    return [change for change in changes(frame, old) if change.serious]


@pytest.mark.parametrize(
    ("rows", "cells", "kind", "sliced_by", "size"),
    [
        (REGION, {"income": NEW["income"] * 12}, "unit", ["region"], 12),
        (EVERYONE, {"rent": NEW["rent"] / 100}, "unit", [], 0.01),
        (REGION & MONTH, {"debt": -NEW["debt"]}, "unit", ["received", "region"], -1),
        (MONTH, {"age": NEW["age"] + 100}, "offset", ["received"], 100),
        (REGION & SOME, {"debt": -99}, "fill", ["region"], None),
        (RUN, {"rent": 900}, "fill", [None], None),
        (NEW["region"] <= "B", {"age": ""}, "blanks", ["region"], None),
        (REGION, {"received": ""}, "blanks", ["region"], None),
        (RUN, {"age": "ERR"}, "text", [None], None),
        (MONTH, {"job": "pilot"}, "new-category", ["received"], None),
        (REGION, {"debt": NEW["rent"], "rent": NEW["debt"]}, "swapped", ["region"], None),
        (RUN, {"age": "", "rent": NEW["age"], "region": NEW["rent"]}, "shifted", [None], None),
        (MONTH, {"outcome": NEW["outcome"].map(INVERSE)}, "inverted", ["received"], None),
    ],
)
def test_a_fault_is_named_with_its_columns_slice_and_rows(rows, cells, kind, sliced_by, size):
    [found] = faults(damaged(rows, **cells))
    assert (found.kind, set(found.columns)) == (kind, set(cells))
    assert sorted(each.column for each in found.where) == sliced_by
    assert found.members == numbers(rows)
    assert found.size == (size and pytest.approx(size, rel=0.03))


def test_a_column_that_slipped_a_row_no_longer_fits():
    [found] = faults(NEW.assign(spending=np.roll(NEW["spending"], 1)))
    assert found.kind == "mismatch" and "spending" in found.columns


def test_columns_and_categories_that_come_and_go():
    frame = NEW[NEW["job"] != "cook"].drop(columns="rent").assign(extra=1)
    found = {(each.kind, *each.columns, *each.lost_values) for each in faults(frame)}
    assert found == {
        ("missing-column", "rent"),
        ("new-column", "extra"),
        ("missing-category", "job", "cook"),
    }


@pytest.mark.slow
def test_drift_is_a_note_and_hides_no_fault():
    drifted = NEW.assign(limit=NEW["limit"] * 1.04, age=NEW["age"] + 3)
    assert {(each.columns, each.serious) for each in changes(drifted)} == {
        (("limit",), False),
        (("age",), False),
    }
    [found] = faults(damaged(RUN, drifted, limit=0))
    assert (found.kind, found.members) == ("fill", numbers(RUN))


@pytest.mark.slow
def test_order_time_and_rare_values_are_no_faults():
    def with_rate(frame, start):
        month = frame["received"].str[5:7].astype(int)
        return frame.assign(base_rate=start + month / 4, year=frame["received"].str[:4])

    old = from_frame(with_rate(book(1200, 1, 2024), 2))
    new = with_rate(damaged(NEW.index < 2, job="pilot"), 4)
    assert faults(new.sort_values("income"), old) == []
    assert faults(new.sort_values("outcome"), old) == []


def test_the_ratio_bounds_the_chance_of_a_false_alarm():
    rng = np.random.default_rng(0)
    for rate, rows, old_rows in [(0.01, 50, 2000), (0.3, 400, 100), (0.9, 20, 20)]:
        hits, old_hits = rng.binomial([rows, old_rows], rate, (50_000, 2)).T
        assert 0 < (excess(hits, rows, old_hits, old_rows) > 3).mean() <= np.exp(-3)


def test_the_heaviest_run_is_the_best_of_all():
    weights = np.random.default_rng(0).normal(-0.1, 1, 60)
    runs = [(start, stop) for stop in range(61) for start in range(stop)]
    assert heaviest_run(weights) == max(runs, key=lambda run: weights[slice(*run)].sum())


def test_a_damaged_category_casts_no_blame_on_what_depends_on_it():
    def paid_by_job(frame):
        return frame.assign(rent=frame["rent"] + 400 * (frame["job"] == "smith"))

    old = from_frame(paid_by_job(book(1200, 1, 2024)))
    found = faults(damaged(NEW["region"] <= "C", paid_by_job(NEW), job="smith"), old)
    assert [each.columns for each in found] == [("job",)]


def test_a_fault_in_every_row_is_not_narrowed_to_where_it_shows_most():
    [found] = faults(NEW.assign(income=NEW["income"] + 8))
    assert (found.kind, found.columns, found.where) == ("offset", ("income",), ())


def test_inverted_outcomes_are_not_narrowed_to_where_they_were_surest():
    def with_arrears(frame):
        rng = np.random.default_rng(7)
        late = rng.random(len(frame)) < 0.4
        approved = rng.random(len(frame)) < np.where(late, 0.45, 0.95)
        return frame.assign(late=late, outcome=np.where(approved, "approved", "denied"))

    new, rows = with_arrears(NEW), NEW["region"] <= "B"
    old = from_frame(with_arrears(book(1200, 1, 2024)).astype(str))
    [found] = faults(damaged(rows, new, outcome=new["outcome"].map(INVERSE)), old)
    assert spell(found.where) == "region = A or B"


def test_a_fault_may_follow_the_size_of_another_column():
    [found] = faults(damaged(NEW["rent"] >= 1000, age=""))
    [where] = found.where
    assert (where.column, where.high) == ("rent", None)
    assert 950 < where.low <= 1000


def test_a_new_branch_is_told_once_and_may_have_its_own_kinds_of_customer():
    [found] = faults(damaged(NEW.index % 5 == 0, region="Z", job="cook"))
    assert (found.kind, found.values) == ("new-category", ("Z",))


def test_a_new_branch_is_judged_by_the_whole_reference():
    rows = NEW.index % 5 == 0
    found = {each.kind: each for each in faults(damaged(rows, region="Z", rent=NEW["rent"] * 12))}
    assert found.keys() == {"new-category", "unit"}
    assert (spell(found["unit"].where), found["unit"].members) == ("region = Z", numbers(rows))


def test_rare_values_of_the_reference_say_how_many_new_ones_to_expect():
    def with_towns(frame, seed):
        chances = 1 / np.arange(1, 601)
        towns = np.random.default_rng(seed).choice(600, len(frame), p=chances / chances.sum())
        return frame.assign(job=[f"town {each}" for each in towns])

    old, new = with_towns(book(1200, 1, 2024), 0), with_towns(NEW, 1)
    assert (~new["job"].isin(old["job"])).mean() > 0.1
    assert faults(new, from_frame(old)) == []
    [found] = faults(damaged(NEW.index % 10 == 0, new, job="lost"), from_frame(old))
    assert (found.kind, found.values) == ("new-category", ("lost",))


@pytest.mark.parametrize("rows", [EVERYONE, REGION])
def test_dates_lost_to_the_epoch_are_a_fill(rows):
    [found] = faults(damaged(rows, received="1970-01-01"))
    assert (found.kind, found.values, found.members) == ("fill", ("1970-01",), numbers(rows))


def test_dates_of_birth_are_long_ago_and_no_fault():
    def born(frame):
        return frame.assign(born=[f"{2024 - age:.0f}-03-14" for age in frame["age"]])

    assert faults(born(NEW), from_frame(born(book(1200, 1, 2024)))) == []


def test_tiers_that_move_by_a_tick_are_a_note():
    def with_rate(frame, by):
        return frame.assign(rate=np.resize([3.5, 4.5, 6, 8.5], len(frame)) + by)

    [note] = changes(with_rate(NEW, 0.01), from_frame(with_rate(book(1200, 1, 2024), 0)))
    assert (note.kind, note.serious, note.size) == ("offset", False, pytest.approx(0.01))


def test_a_few_amounts_in_another_unit_fail_a_small_batch():
    rows = np.isin(NEW.index, [3, 17, 30])
    assert faults(NEW[:40]) == []
    [found] = faults(damaged(rows, income=NEW["income"] / 1000)[:40])
    assert (found.kind, found.size, found.members) == ("unit", 0.001, numbers(rows))


def test_a_fault_may_lie_wherever_another_column_is_filled():
    def rated(frame):
        return frame.assign(rent=frame["rent"].astype(str).where(SOME[frame.index % 900], ""))

    [found] = faults(damaged(SOME, rated(NEW), age=""), from_frame(rated(book(1200, 1, 2024))))
    assert (spell(found.where), found.members) == ("rent is filled", numbers(SOME))


def test_a_harsh_policy_is_not_called_an_inversion():
    [found] = faults(damaged(REGION & (SOME | (NEW["income"] < 62)), outcome="denied"))
    assert (found.kind, found.values) == ("outcome-rate", ("denied",))


def test_a_batch_that_is_all_inverted_is_not_narrowed():
    credit = pd.read_csv(Path(sample_data.__file__).with_name("german_credit.csv"))
    old, new = credit[:600], credit[600:].replace({"credit_risk": {"good": "bad", "bad": "good"}})
    config = AuditConfig(label="credit_risk", favourable="good")
    [found] = BatchComparison(from_frame(new), from_frame(old), config).changes()
    assert (found.kind, len(found.members)) == ("inverted", 400)


def test_only_a_batch_with_no_outcome_at_all_is_waiting_for_them():
    assert faults(NEW.assign(outcome="")) == faults(NEW.drop(columns="outcome")) == []
    assert [each.kind for each in faults(damaged(REGION, outcome=""))] == ["blanks"]

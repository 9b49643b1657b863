import json

import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core import AuditConfig, Compute, InputError, check
from whodunit_core.cli.main import main
from whodunit_core.reading.files import from_frame
from whodunit_core.suspicion.changes.comparison import Comparer, odd_slices
from whodunit_core.suspicion.changes.marks import excess
from whodunit_core.suspicion.changes.narrowing import heaviest_run

QUICK = AuditConfig(
    label="outcome", favourable="approved", protected="sex", folds=3, model="logistic"
)
INVERSE = {"approved": "denied", "denied": "approved"}


def book(rows, seed, year=2025):
    frame = borrowers(rows, seed=seed).drop(columns=["savings", "months"])
    rng = np.random.default_rng(seed + 100)
    return frame.assign(
        spending=(frame["income"] * 0.6 + rng.normal(0, 2, rows)).round(1),
        limit=rng.choice([500, 1000, 2000, 5000, 8000], rows),
        received=(np.datetime64(f"{year}-01-01") + rng.integers(0, 180, rows)).astype(str),
    )


OLD, NEW = from_frame(book(1200, 1, 2024)), book(900, 2)
EVERYONE, REGION = NEW.index >= 0, NEW["region"] == "B"
MONTH, RUN = NEW["received"].str.startswith("2025-03"), (NEW.index >= 400) & (NEW.index < 440)
SOME = np.random.default_rng(0).random(len(NEW)) < 0.4


def damaged(rows, frame=NEW, **cells):
    return frame.assign(**{n: frame[n].astype(object).mask(rows, to) for n, to in cells.items()})


def changes(frame, old=OLD):
    return Comparer(from_frame(frame.astype(str)), old, QUESTION).changes()


def faults(frame, old=OLD):
    return [change for change in changes(frame, old) if change.serious]


def numbers(rows):
    return tuple(NEW.index[rows] + 1)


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


def test_drift_is_a_note_and_hides_no_fault():
    drifted = NEW.assign(limit=NEW["limit"] * 1.04, age=NEW["age"] + 3)
    assert {(each.columns, each.serious) for each in changes(drifted)} == {
        (("limit",), False),
        (("age",), False),
    }
    [found] = faults(damaged(RUN, drifted, limit=0))
    assert (found.kind, found.members) == ("fill", numbers(RUN))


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


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        (MONTH, {"income": NEW["income"] * 1000}),
        (REGION & SOME, {"debt": -99}),
        (NEW.index >= 750, {"outcome": NEW["outcome"].map(INVERSE)}),
    ],
)
def test_one_table_shows_its_own_odd_slices(rows, cells):
    frame = damaged(rows, **cells).astype(str)
    [found] = odd_slices(from_frame(frame), dataset_of(frame), QUESTION)
    assert found.columns == tuple(cells)
    assert len(set(found.members) ^ set(numbers(rows))) <= 5


def test_one_table_may_be_sorted_and_its_kinds_of_row_may_differ():
    frame = damaged(NEW["job"] == "cook", rent=0, income=NEW["income"] - 15)
    frame = frame.sort_values("outcome").astype(str)
    assert odd_slices(from_frame(frame), dataset_of(frame), QUESTION) == []


def test_the_fault_that_moves_recourse_comes_before_a_larger_one_that_does_not():
    frame = damaged(NEW.index < 400, age=NEW["age"] + 30)
    frame = damaged(NEW.index >= 600, frame, income=NEW["income"] + 40)
    first, second = check(frame.astype(str), OLD, QUICK, compute=Compute(workers=1)).findings
    assert (first.columns, second.columns) == (("income",), ("age",))
    assert len(first.members) < len(second.members)
    assert abs(first.effect.cost.value) > 3 * abs(second.effect.cost.value)
    assert second.effect.cost.low < 0 < second.effect.cost.high


def test_forged_rows_are_found():
    sources = NEW[NEW["outcome"] == "denied"][:40]
    forged = pd.concat([sources.assign(debt=(sources["debt"] - by).round(1)) for by in (8, 12)])
    frame = pd.concat([NEW, forged], ignore_index=True)
    findings = check(frame, OLD, QUICK, compute=Compute(workers=1)).findings
    [found] = [each for each in findings if each.kind == "forged"]
    assert np.count_nonzero(np.array(found.members) > len(NEW)) >= 0.6 * len(forged)


def test_an_unrelated_table_is_refused():
    with pytest.raises(InputError, match="none of the columns"):
        check(NEW.add_prefix("other "), OLD, QUICK)


def test_the_command_exits_by_what_it_finds(tmp_path, capsys):
    def run(frame, label="outcome"):
        frame.to_csv(tmp_path / "new.csv", index=False)
        files = [str(tmp_path / "new.csv"), "--reference", str(tmp_path / "old.csv")]
        roles = ["--label", label, "--favourable", "approved", "--model", "logistic"]
        return main(["check", *files, *roles, "--folds", "3", "--out", str(tmp_path)])

    def written():
        return json.loads((tmp_path / "check.json").read_text())

    OLD.cells[:400].to_csv(tmp_path / "old.csv", index=False)
    assert (run(OLD.cells[:400]), written()["findings"]) == (0, [])
    assert [note["kind"] for note in written()["notes"]] == ["repeats-reference"]
    assert run(NEW[:300].assign(outcome="denied")) == 3
    [found] = written()["findings"]
    assert (found["columns"], found["members"]) == (["outcome"], list(range(1, 301)))
    assert found["message"] in capsys.readouterr().out
    assert run(NEW, label="verdict") == 2


def test_an_audit_prints_its_bad_batches(tmp_path, capsys):
    frame = damaged(MONTH, outcome=NEW["outcome"].map(INVERSE))
    damaged(REGION, frame, rent=NEW["rent"] * 12).to_csv(tmp_path / "book.csv", index=False)
    roles = ["--label", "outcome", "--favourable", "approved", "--model", "logistic"]
    quick = ["--folds", "3", "--effort", "quick", "--no-verify", "--out", str(tmp_path / "out")]
    assert main(["audit", str(tmp_path / "book.csv"), *roles, *quick]) == 0
    printed = capsys.readouterr().out
    assert "rows with received = 2025-03" in printed
    assert "“rent” seems multiplied by 12" in printed

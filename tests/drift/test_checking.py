import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from tests.drift.books import (
    INVERSE,
    MONTH,
    NEW,
    OLD,
    REGION,
    damaged,
)
from whodunit_core import AuditConfig, Compute, InputError, check
from whodunit_core.cli.main import main
from whodunit_core.drift.stack import dates_of, split_at
from whodunit_core.reading.files import from_frame

pytestmark = pytest.mark.slow

QUICK = AuditConfig(
    label="outcome", favourable="approved", protected="sex", folds=3, model="logistic"
)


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


def test_a_table_is_split_at_a_date():
    table = from_frame(damaged(NEW.index < 5, received=""))
    dates = dates_of(table, "received", QUICK)
    new, old = split_at(table, dates, date(2025, 3, 15))
    assert old.cells["received"].max() < "2025-03-15" == new.cells["received"].min()
    assert len(new.cells) + len(old.cells) == len(NEW) - 5
    with pytest.raises(InputError, match="no rows before"):
        split_at(table, dates, date(2020, 1, 1))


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
    assert written()["answer"][-1] in (tmp_path / "report.html").read_text()
    (tmp_path / "report.html").write_text("An audit's.")
    assert run(NEW[:300].drop(columns="outcome")) == 0
    assert (tmp_path / "report.html").read_text() == "An audit's."
    assert run(NEW, label="verdict") == 2


def test_an_audit_prints_its_bad_batches(tmp_path, capsys):
    frame = damaged(MONTH, outcome=NEW["outcome"].map(INVERSE))
    damaged(REGION, frame, rent=NEW["rent"] * 12).to_csv(tmp_path / "book.csv", index=False)
    roles = ["--label", "outcome", "--favourable", "approved", "--model", "logistic"]
    quick = ["--folds", "3", "--effort", "quick", "--no-verify", "--out", str(tmp_path / "out")]
    assert main(["audit", str(tmp_path / "book.csv"), *roles, *quick, "--details"]) == 0
    printed = capsys.readouterr().out
    assert "rows with received = 2025-03" in printed
    assert "“rent” seems multiplied by 12" in printed

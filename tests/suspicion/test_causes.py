from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import QUESTION, borrowers
from whodunit_core import audit
from whodunit_core.presentation.suspect_kinds import counted_suspects
from whodunit_core.records import diagnostics
from whodunit_core.storage.outputs import write_outputs
from whodunit_core.suspicion.causes import registry
from whodunit_core.suspicion.causes.cause import Cause, Reason, SuspectKind

KINDS = [kind for cause in registry.CAUSES for kind in cause.kinds]


class Overlong(Cause):
    kinds = (SuspectKind("overlong loan", "overlong loans", "It runs too long", "#112233", "star"),)

    def score(self):
        dataset = self.inquiry.dataset
        self.months = dataset.values[:, dataset.schema.position_of("months")]
        return 0.99 * (self.months > 58)

    def reasons(self, rows):
        for row in rows:
            yield Reason(f"No loan runs for {self.months[row]:g} months.", (1,), {"months": "58"})

    def notices(self):
        yield diagnostics.plain_notice("Loans were held to 58 months.")


@pytest.mark.slow
def test_a_new_cause_is_one_class_and_one_line(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "CAUSES", (*registry.CAUSES, Overlong))
    frame = borrowers(300)
    overlong = np.flatnonzero(frame["months"] > 58)
    result = audit(frame, replace(QUESTION, model="logistic", effort="quick", verify=False))
    write_outputs(result, tmp_path / "out")

    rows = pd.read_csv(tmp_path / "out" / "rows.csv")
    found = rows[rows["whodunit_kind"] == "overlong loan"]
    assert len(overlong) > 1
    assert found.index.tolist() == overlong.tolist()
    assert found["whodunit_flag"].all()
    assert set(found["whodunit_reason"]) == {"No loan runs for 59 months."}
    assert set(found["whodunit_cell"]) == {"months"}
    assert set(result.rows["cited"].iloc[overlong]) == {"1"}
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert f"{len(overlong)} overlong loans" in report
    assert "Loans were held to 58 months." in report
    [points] = result.plot("suspects").select_traces({"name": "Overlong loan"})
    assert points.marker.symbol == "star"
    assert "It runs too long" in points.hovertemplate


def test_each_kind_is_in_the_manual_and_drawn_in_its_own_way():
    manual = (Path(__file__).parents[2] / "docs" / "suspicion.md").read_text(encoding="utf-8")
    assert [kind for kind in KINDS if kind.name not in manual] == []
    assert len({kind.colour for kind in KINDS}) == len({k.symbol for k in KINDS}) == len(KINDS)


def test_a_kind_that_no_cause_has_is_still_counted():
    assert [counted_suspects(n, "duplicate") for n in (1, 2)] == ["1 duplicate", "2 duplicates"]
    assert counted_suspects(1200, "odd") == "1,200 odd"

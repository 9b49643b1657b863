"""Files that users have saved must keep opening.

`format_1.whodunit` is a verified audit of 200 synthetic loans, with decisions and a what-if. Never
write it again: a change that it fails needs a default for the new field, or a new format.
"""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.storage.helpers import as_stored, assert_same_audit, document, records_of, with_member
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.records.settings import AuditConfig, ColumnRule
from whodunit_core.storage import exports
from whodunit_core.storage.bundle import from_bytes
from whodunit_core.storage.store import AuditStore

FILE = Path(__file__).with_name("format_1.whodunit")


@pytest.fixture(scope="module")
def saved():
    return from_bytes(FILE.read_bytes())


def test_every_stored_setting_finding_and_step_is_loaded(saved):
    findings = document(FILE, "findings.json")
    stored = {name: findings[name] for name in ("config", "summary")} | document(
        FILE, "review.json"
    )
    loaded = {
        "config": saved.result.config,
        "summary": saved.result.summary,
        "steps": saved.decisions.steps,
        "what_if": saved.what_if,
    }
    assert all(stored["summary"][name] for name in ("removal", "groups", "without_flagged"))
    assert as_stored(loaded, stored) == stored


def test_the_rows_and_their_scores_are_loaded(saved):
    result = saved.result
    assert result.table.cells.shape == (200, 6)
    assert list(result.table.cells.loc[1]) == ["00017", "4632,74", "2", "smith", "m", "denied"]
    assert list(result.scores) == ["influence", "gradient-shapley", "data-shap"]
    assert list(result.influence.loc[1]) == pytest.approx([-0.013971, 0.006366, 195], abs=1e-6)
    assert list(result.review_queue()) == [27, 110, 125, 1, 180, 143, 49, 10]
    assert list(result.counterfactuals.iloc[1]) == pytest.approx(
        [4, True, 0.378617, "2858.93", "3", "smith"], abs=1e-6
    )
    assert result.config.rules == {"debts": ColumnRule(direction="down", weight=2)}
    assert result.dataset.values[0, 0] == 4632.74


def test_the_review_can_go_on_and_be_handed_over(saved, tmp_path):
    store = AuditStore(tmp_path)
    audit_id = store.add(saved, owner="me")
    result, decisions = store.open(audit_id, owner="me"), store.decisions(audit_id, owner="me")
    assert_same_audit(result, saved.result)
    assert (decisions.rows("remove"), decisions.rows("relabel")) == ([27, 110, 125], [180])
    assert decisions.of(27).time == datetime(2026, 12, 25, 20, 1, 25, tzinfo=UTC)
    assert store.log(audit_id, owner="me").what_if.matches(decisions)
    corrected = {row["id"]: row for row in records_of(exports.corrected_table(result, decisions))}
    assert (len(corrected), corrected["00196"]["outcome"]) == (197, "approved")
    assert "Approved on appeal; see § 4." in render_report(result, decisions, saved.what_if)
    assert store.undo(audit_id, owner="me").rows("relabel") == [1, 180]


def test_a_field_that_an_older_file_lacks_takes_its_default(saved):
    findings = document(FILE, "findings.json")
    findings["config"] = {"label": "outcome", "favourable": ["approved"]}
    del findings["summary"]["trust"], findings["summary"]["gap"]["reason"]
    older = with_member(FILE.read_bytes(), "findings.json", json.dumps(findings))
    result = from_bytes(older).result
    assert result.config == AuditConfig(label="outcome", favourable=("approved",), edition=1)
    assert (result.summary.trust, result.summary.gap) == ((), saved.result.summary.gap)

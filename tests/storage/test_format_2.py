"""Files that release 2 saved must keep opening. Never write them again.

`format_2.whodunit` is a verified audit of a DataFrame of 480 made-up loans, with a review.
`format_2_folder.zip` is a data folder with that audit, an unfinished one and a deleted one.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.storage.helpers import as_stored, assert_same_audit, content, document, records_of
from whodunit_core import ColumnRule, load, trace_person, try_remedies, what_if
from whodunit_core.model.folds import assign_folds
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.records.errors import InputError
from whodunit_core.storage import exports
from whodunit_core.storage.bundle import from_bytes, to_bytes
from whodunit_core.storage.json_files import summary_json
from whodunit_core.storage.store import AuditStore

FILE = Path(__file__).with_name("format_2.whodunit")
MINE, ADAS, DELETED = (letter * 32 for letter in "abc")


@pytest.fixture(scope="module")
def saved():
    return from_bytes(FILE.read_bytes())


@pytest.mark.parametrize("saved_again", [False, True])
def test_every_stored_setting_finding_and_step_is_read_through_its_field(saved, saved_again):
    opened = from_bytes(to_bytes(saved)) if saved_again else saved
    findings, review = document(FILE, "findings.json"), document(FILE, "review.json")
    exercised = ("by_group", "remedies", "codes", "links", "cautions", "groups", "without_flagged")
    assert all(findings["summary"][name] for name in exercised)
    assert any(point["refit"]["doubt"] for point in findings["summary"]["removal"])
    for loaded, stored in (
        (opened.result.config, findings["config"]),
        (opened.result.summary, findings["summary"]),
        (opened.decisions.steps, review["steps"]),
        (opened.what_if, review["what_if"]),
    ):
        assert as_stored(loaded, stored) == stored


@pytest.mark.parametrize(
    ("release", "folds"),
    [(1, "120222112000011001120011000001"), (2, "011121011111210112201102000222")],
)
def test_a_follow_up_draws_the_folds_that_release_2_drew(release, folds):
    result = load(FILE.with_name(f"format_{release}.whodunit"))
    drawn = assign_folds(result.dataset, result.config.folds, result.config.seed)
    assert "".join(map(str, drawn[:30])) == folds


def test_the_frame_and_its_scores_come_back():
    audit = load(FILE)
    frame = audit.to_frame()
    assert (frame.index.name, len(frame), frame["income"].dtype) == ("loan", 480, "int64")
    assert list(frame.loc["L0000"])[:7] == [2269, 6100, 1758, 73, "west", "m", "denied"]
    assert list(audit.scores) == ["influence", "gradient-shapley", "data-shap"]
    assert list(audit.influence.loc[1]) == pytest.approx([-6.94539e-6, 1.64051e-4, 215], rel=1e-5)
    assert list(audit.rows.loc[18, ["kind", "cell", "expected"]]) == ["bad cell", "income", "1680"]
    assert list(audit.review_queue()) == [10, 18]
    assert audit.config.rules == {"debt": ColumnRule(direction="down", weight=2)}
    assert (len(audit.plans()), audit.plans().loc["L0001", "income"]) == (276, 3942)
    assert len(audit.cleaned()) == 480 - 7


def test_the_review_is_handed_over(saved):
    result, decisions = saved.result, saved.decisions
    assert decisions.rows("remove") == [27, 40, 171, 206, 420]
    assert (decisions.rows("relabel"), decisions.rows("keep")) == ([188, 190], [])
    assert saved.complete and saved.what_if.matches(decisions)
    (referred,) = records_of(exports.referred_rows(result, decisions))
    assert (referred["whodunit_row"], referred["whodunit_note"]) == ("446", "Ask the branch.")
    assert len(exports.corrected_table(result, decisions)) == 475
    summary = json.loads(summary_json(result))
    assert summary["gap"]["value"] == pytest.approx(0.369242, abs=1e-6)
    assert summary["cautions"] == document(FILE, "findings.json")["summary"]["cautions"]


@pytest.mark.slow
def test_the_report_says_what_was_stored(saved):
    review, summary = (saved.decisions, saved.what_if), saved.result.summary
    full = content(render_report(saved.result, *review))
    bare = content(render_report(saved.result, *review, personal_rows=False))
    expected = [*summary.warnings, *summary.notices, "Typed in twice; see § 4.", "branch = quay"]
    assert [part for part in expected if part not in full] == []
    assert "extreme cells in 'income'" in bare
    assert [part for part in ("quay", "row 18", "First reviewer") if part in bare] == []


@pytest.mark.slow
def test_follow_ups_refit_the_model_that_was_audited(saved):
    audit, stored = load(FILE), saved.what_if
    again = what_if(audit, remove=stored.remove, relabel=stored.relabel)
    assert again.after.change.value == pytest.approx(stored.comparison.after.change.value, abs=1e-3)
    as_it_is, without = try_remedies(audit, leave_out=["income"])
    for found, remedy in zip((as_it_is, without), saved.result.summary.remedies[:2], strict=True):
        assert found.auc.value == pytest.approx(remedy.auc.value, abs=1e-3)
    assert trace_person(audit, [2]).cost_before.value == pytest.approx(1.1487, abs=1e-3)


def test_the_data_folder_opens_whole_and_says_nothing(saved, tmp_path):
    shutil.unpack_archive(FILE.with_name("format_2_folder.zip"), tmp_path)
    store = AuditStore(tmp_path)
    (mine,), (adas,) = store.list(owner="local"), store.list(owner="user:ada")
    assert (mine.id, mine.complete, adas.id, adas.complete) == (MINE, True, ADAS, False)
    assert (mine.rows, mine.label, mine.objective) == (480, "outcome", "mean-gap")
    assert_same_audit(store.open(MINE, owner="local"), saved.result)
    assert (mine.log.decisions, mine.log.what_if) == (saved.decisions, saved.what_if)
    assert store.open(ADAS, owner="user:ada").summary.removal == ()
    assert adas.log.decisions.of(10).note == "§ 4"
    assert store.undo(MINE, owner="local").rows("remove") == [27, 40, 171, 206, 366, 420]
    with pytest.raises(InputError, match="no such saved audit"):
        store.save(saved.result, owner="local", audit_id=DELETED)
    assert (store.repairs(), mine.log.losses, adas.log.losses) == ((), (), ())

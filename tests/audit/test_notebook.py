import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import whodunit_core as core
from tests.presentation.handmade import CONFIG, FLAGGED, applicants, handmade
from tests.storage.helpers import content, decided
from whodunit_core import AuditConfig, ColumnRule, Compute, InputError
from whodunit_core.auditing.notebook import as_audit
from whodunit_core.reading.files import from_frame
from whodunit_core.storage import bundle, exports

ROWS = 240
QUICK = AuditConfig(
    label="ok", favourable=True, model="logistic", effort="quick", folds=3, verify=False
)


@pytest.fixture(scope="module")
def frame():
    """The clearest approvals are recorded as denials. The index is shuffled, and repeats."""
    rng = np.random.default_rng(0)
    income, debts = rng.integers(1_000, 9_000, ROWS), rng.integers(0, 9, ROWS)
    grade = rng.choice([30, 10, 20], ROWS)
    merit = (income - 5_000) / 2_000 - (debts - 4) / 3 + (grade - 20) / 10
    ok = merit + 0.2 * rng.normal(size=ROWS) > 0
    ok[np.argsort(-merit)[:5]] = False
    columns = {
        "income": income.astype("float32"),
        "debts": pd.array(debts, "Int16"),
        "grade": pd.Categorical(grade, [30, 20, 10, 0], ordered=True),
        7: rng.choice(["<b>", "b"], ROWS),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 900, ROWS), "D"),
        "ok": ok,
    }
    return pd.DataFrame(columns).set_axis(pd.Index(rng.permutation(ROWS) // 2 + 500, name="loan"))


@pytest.fixture(scope="module")
def result(frame):
    return core.audit(frame, QUICK, compute=Compute(workers=1))


@pytest.mark.slow
def test_to_frame_is_the_frame_with_each_rows_own_scores(frame, result):
    scored = result.to_frame()
    assert_frame_equal(scored.iloc[:, :6], frame)
    assert list(scored.columns[6:]) == list(exports.all_rows(result).headers[6:])
    assert scored["whodunit_influence"].tolist() == result.influence["influence"].tolist()


@pytest.mark.slow
def test_cleaned_drops_the_flagged_rows_and_not_those_that_share_their_index(frame, result):
    flagged = result.rows["flag"].to_numpy()
    assert 0 < flagged.sum() < 20
    assert_frame_equal(result.cleaned(), frame[~flagged])


@pytest.mark.slow
def test_plans_have_the_frames_index_and_types(frame, result):
    plans, found = result.plans(), result.counterfactuals.query("whodunit_found")
    before = frame.iloc[found["whodunit_row"] - 1][plans.columns]
    assert len(plans) > 50
    assert plans.index.equals(before.index)
    assert plans.dtypes.equals(before.dtypes)
    assert plans["income"].tolist() == found["income"].astype(float).tolist()
    assert plans["grade"].tolist() == found["grade"].astype(int).tolist()
    assert (plans != before).any(axis=1).all()


@pytest.mark.slow
def test_a_saved_audit_loads_with_the_same_frames(result, tmp_path):
    result.save(str(tmp_path / "a.whodunit"))
    loaded = core.load(tmp_path / "a.whodunit")
    assert loaded.summary == result.summary
    for view in ("to_frame", "cleaned", "plans"):
        assert_frame_equal(getattr(loaded, view)(), getattr(result, view)())


def test_an_index_of_several_levels_is_saved(tmp_path):
    frame = (
        applicants()
        .replace("", None)
        .set_index([pd.date_range("2024", periods=40), pd.Index([*"ab"] * 20, name=3)])
    )
    as_audit(handmade(from_frame(frame))).save(tmp_path / "a")
    assert_frame_equal(
        core.load(tmp_path / "a").to_frame().iloc[:, :5],
        frame,
        check_freq=False,
        check_column_type=False,
    )


def test_a_reviewers_decisions_set_the_flags_and_are_saved_again(tmp_path):
    table = core.read_table(applicants().to_csv(index=False).encode(), "loans.csv")
    decisions = decided(("remove", [1]), ("keep", FLAGGED))
    (tmp_path / "a").write_bytes(bundle.to_bytes(bundle.Bundle(handmade(table), decisions)))
    core.load(tmp_path / "a").save(tmp_path / "b")
    cleaned = core.load(tmp_path / "b").cleaned()
    assert cleaned.index.tolist() == list(range(1, 40))
    assert cleaned["income"].dtype == np.int64


def test_it_shows_itself_briefly_and_escapes_the_users_text(tmp_path):
    result = as_audit(handmade(warnings=("<img src=x>",)))
    assert repr(result) == "<Audit of 'outcome' in 40 rows: 3 suspects, 2 flagged>"
    assert "&lt;img src=x&gt;" in result._repr_html_()
    assert sum(len(trace.x) for trace in result.plot().data) == 39
    result.report(tmp_path / "report.html")
    assert "Unlike its neighbours" in content((tmp_path / "report.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: core.audit("loans.csv", CONFIG), "data must be a DataFrame or a Table"),
        (lambda _: core.audit(np.eye(3), CONFIG), "got a ndarray"),
        (lambda _: core.audit(applicants(), {"label": "y"}), "config must be an AuditConfig"),
        (lambda _: core.audit(applicants(), CONFIG, compute=2), "compute must be a Compute"),
        (lambda _: core.audit(applicants(), CONFIG, progress=True), "progress must be a function"),
        (lambda _: core.what_if(applicants(), remove=[1]), "result must be an AuditResult"),
        (lambda result: core.what_if(result, remove=3), "remove must be a list; got 3"),
        (lambda result: core.trace_person(result, ["3"]), "Each of rows must be a whole number"),
        (lambda _: AuditConfig(label=["y"], favourable=1), "label must be a string; got a list"),
        (lambda _: AuditConfig(label="y", favourable=1, seed="1"), "seed must be a whole number"),
        (lambda _: AuditConfig(label="y", favourable=1, verify="no"), "verify must be True or"),
        (lambda _: AuditConfig(label="y", favourable=1, rules={"a": "up"}), "be a ColumnRule"),
        (lambda _: ColumnRule(low="0"), "low must be a number or None"),
        (lambda _: Compute(workers="2"), "workers must be a whole number"),
        (lambda _: core.load(None), "path must be a string or a PathLike"),
        (lambda _: core.load("absent.whodunit"), "Cannot read absent.whodunit"),
        (lambda result: result.save("absent/a.whodunit"), "Cannot write absent"),
        (lambda result: result.plot("pie"), "chart must be one of 'suspects'"),
        (lambda result: result.plot("removal"), "verify=True"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(as_audit(handmade(removal=())))

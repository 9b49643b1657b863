"""Advice: reasons against a scorecard's known answer, and plans against refits and limits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.applicants import applicants, question
from whodunit_core import ColumnRule, InputError, advise, audit
from whodunit_core.cli.main import main
from whodunit_core.presentation.headlines import by_topic
from whodunit_core.recourse.lasting import JUST_PASSED

pytestmark = pytest.mark.slow

NUMBERS = ["income", "debt", "years"]
REASONS = [f"whodunit_reason_{place}" for place in (1, 2, 3, 4)]


@pytest.fixture(scope="module")
def lender():
    frame = applicants(500)[[*NUMBERS, "outcome"]]
    model = LogisticRegression().fit(frame[NUMBERS], frame["outcome"])
    return frame, model, audit(frame, question(protected=None, verify=False), model=model)


def test_plans_outlive_refits_as_often_as_stated_and_hold_no_trifle(lender):
    frame, model, result = lender
    table = advise(result).table
    assert table["whodunit_row"].tolist() == result.rows.index[~result.rows["accepted"]].tolist()
    assert table["whodunit_found"].all()
    plans = table[NUMBERS].astype(float)
    assert (model.predict(plans) == "yes").all()
    kept = (frame.sample(frac=0.9, random_state=seed) for seed in range(60))
    refits = [LogisticRegression().fit(each[NUMBERS], each["outcome"]) for each in kept]
    lasting = np.mean([refit.predict(plans) == "yes" for refit in refits])
    assert lasting > 0.85
    assert table["whodunit_survival"].mean() == pytest.approx(lasting, abs=0.1)
    before = frame[NUMBERS].iloc[table["whodunit_row"] - 1].to_numpy()
    steps = np.abs(plans.to_numpy() - before) / frame[NUMBERS].std().to_numpy()
    assert not ((steps > 0) & (steps < 0.05 * steps.sum(1, keepdims=True))).any()


def test_a_verified_audit_says_how_many_of_each_groups_plans_last(verified_audit):
    everyone, *groups = verified_audit.summary.plan_survival
    found = verified_audit.counterfactuals.query("whodunit_found")["whodunit_row"]
    counts = verified_audit.rows.loc[found, "group"].value_counts().to_dict()
    assert {each.group: each.plans for each in groups} == counts
    pooled = np.average(
        [each.share.value for each in groups], weights=[each.plans for each in groups]
    )
    assert everyone.share.value == pytest.approx(pooled)
    # A plan on the edge is about as likely to fall on either side of the next one.
    assert 0.3 < everyone.share.value < 0.7
    assert "of the cheapest plans" in by_topic(verified_audit)["Lasting plans"]


def test_new_applicants_need_no_outcome_and_a_bad_cell_is_named(lender):
    _, model, result = lender
    new = applicants(40, seed=5)[NUMBERS].set_axis(range(100, 140))
    rejected = np.flatnonzero(model.predict(new) == "no") + 1
    assert advise(result, new).table["whodunit_row"].tolist() == rejected.tolist()
    assert advise(result, new[model.predict(new) == "yes"]).table.empty
    with pytest.raises(InputError, match="one column named 'debt'"):
        advise(result, new.drop(columns="debt"))
    with pytest.raises(InputError, match="Applicant 1 has 'lots' in 'debt'"):
        advise(result, new.assign(debt="lots"))


def test_on_a_scorecard_reasons_are_the_points_below_those_who_just_passed(tmp_path):
    frame = applicants(400)
    edges = {"income": range(30, 75, 5), "debt": range(10, 32, 3), "years": range(1, 10, 2)}
    worth = {"income": 10.37, "debt": -6.11, "years": 4.03}
    bins = [
        (name, low, high, "", worth[name] * place)
        for name, cuts in edges.items()
        for place, (low, high) in enumerate(zip(["", *cuts], [*cuts, ""], strict=True))
    ]
    card = pd.DataFrame(bins, columns=["column", "from", "to", "value", "points"])
    card.to_csv(tmp_path / "card.csv", index=False)
    points = pd.DataFrame({n: worth[n] * np.digitize(frame[n], edges[n]) for n in edges})
    total = points.sum(axis=1)
    config = question(verify=False, cut_off=30)
    table = advise(audit(frame, config, model=tmp_path / "card.csv")).table
    passed = total[total >= 30].nsmallest(JUST_PASSED).index
    shortfalls = points.loc[passed].mean() - points[total < 30]
    expected = [
        [*row[row > 0].sort_values(ascending=False).index, *[""] * 4][:4]
        for _, row in shortfalls.iterrows()
    ]
    assert table[REASONS].to_numpy().tolist() == expected


def test_plans_keep_limits_and_links_and_the_limit_in_the_way_is_named():
    frame = applicants(400, handicap=12).drop(columns="noise")
    frame["ratio"] = (frame["debt"] / frame["income"]).round(4)
    frame = pd.get_dummies(frame, columns=["housing"], dtype=int)
    config = question(
        model="logistic",
        verify=False,
        immutable=("debt", "years"),
        rules={"income": ColumnRule(max_change="10%")},
        links=("ratio = debt / income",),
        protected_is_feature=True,
    )
    advice = advise(audit(frame, config))
    table, found = advice.table, advice.table.query("whodunit_found")
    before = frame.iloc[found["whodunit_row"] - 1].set_axis(found.index)
    after = found[[*NUMBERS, "ratio"]].astype(float)
    assert 0 < len(found) < len(table)
    assert (abs(after["income"] / before["income"] - 1) <= 0.1 + 1e-9).all()
    assert (after[["debt", "years"]] == before[["debt", "years"]]).all(axis=None)
    assert np.allclose(after["ratio"], after["debt"] / after["income"], atol=2e-4)
    stuck = table.query("~whodunit_found")["whodunit_plan"]
    assert stuck.str.contains("without the limit on “income” (by at most 10%)", regex=False).any()
    cited = set(table[REASONS].to_numpy().ravel())
    assert cited == {"income, debt and ratio", "years", "housing", "group", ""}
    marked = table["whodunit_warning"].str.contains("'group' is among")
    assert marked.equals((table[REASONS] == "group").any(axis=1))
    assert f"{marked.sum()} rejected rows, and is a protected attribute" in " ".join(
        advice.warnings
    )


def test_the_command_writes_advice_and_a_run_without_it_takes_it_away(tmp_path, capsys):
    frame = applicants(200)
    frame.insert(0, "applicant_id", [f"A{number:05}" for number in range(200)])
    frame.to_csv(tmp_path / "loans.csv", index=False)
    command = ["audit", str(tmp_path / "loans.csv"), "--label=outcome", "--favourable=yes"]
    command += ["--no-verify", "--effort=quick", "--folds=3", f"--out={tmp_path}"]
    assert main([*command, "--advise"]) == 0
    assert "There is a lasting plan for" in capsys.readouterr().out
    table = pd.read_csv(tmp_path / "advice.csv")
    assert list(table)[:3] == ["whodunit_row", "applicant_id", "whodunit_reason_1"]
    assert table["applicant_id"].tolist() == [f"A{row - 1:05}" for row in table["whodunit_row"]]
    assert main(command) == 0
    assert not list(tmp_path.glob("advice*"))
    (tmp_path / "advice.csv").write_text("mine")
    assert main([*command, "--advise"]) != 0
    assert main(command) == 0
    assert (tmp_path / "advice.csv").read_text() == "mine"

from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from tests.applicants import applicants, question
from whodunit_core import InputError, audit, check_data, estimate_seconds, trace_person, what_if
from whodunit_core.choices import RANKINGS
from whodunit_core.config import EFFORTS, Effort
from whodunit_core.model import crossfit
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.runtime import Runner


@pytest.fixture(scope="module")
def run():
    updates, progress = [], []
    audit(
        applicants(400, handicap=12),
        question(orderings=4),
        on_update=updates.append,
        progress=lambda _text, share: progress.append(share),
    )
    return updates, progress


@pytest.fixture(scope="module")
def result(run):
    return run[0][-1]


def point(result, strategy, share):
    points = result.summary.removal
    return next(each.refit for each in points if (each.strategy, each.share) == (strategy, share))


def test_the_ranking_comes_first_and_the_curves_fill_in(run):
    updates, progress = run
    assert updates[0].influence["rank"].sort_values().tolist() == list(range(1, 401))
    sizes = [size for size, _ in groupby(len(update.summary.removal) for update in updates)]
    assert sizes[0] == 0
    assert len(sizes) > 2
    assert sizes == sorted(sizes)
    assert np.diff(progress).min() > -1e-9
    assert progress[-1] == pytest.approx(1)


def test_removing_the_top_rows_beats_every_baseline_on_held_out_rows(result):
    ours = point(result, "influence", 0.1)
    assert ours.change.low < ours.change.value < 0
    for baseline in ("same-labels", "random", "data-shap"):
        theirs = point(result, baseline, 0.1).figures.objective.value
        assert ours.figures.objective.value < 0.95 * theirs


def test_the_summary_agrees_with_the_counterfactuals(result):
    found = result.counterfactuals.set_index("whodunit_row")
    by_group = found["whodunit_cost"].groupby(result.rows["group"]).mean()
    first, second = (by_group[group.name] for group in result.summary.baseline.groups)
    assert result.summary.baseline.mean_cost.value == pytest.approx(found["whodunit_cost"].mean())
    gap = result.summary.gap  # It is a mean over several sets of models, of which one is shown.
    assert gap.value == pytest.approx(first - second, abs=0.15 * (gap.high - gap.low))
    assert gap.significant


def test_recourse_is_for_rows_that_the_model_rejects_whatever_their_label(result):
    rows = result.rows
    assert (rows["accepted"] & ~rows["label"]).any()
    assert list(result.counterfactuals["whodunit_row"]) == list(rows.index[~rows["accepted"]])


@pytest.mark.parametrize("name", ["influence", "gradient-shapley"])
def test_a_folds_ranking_never_sees_its_held_out_labels(result, name, monkeypatch):
    fit = cross_fit(result.dataset, result.config, Runner())
    before, held_out = RANKINGS[name].score(fit, Runner()).by_fold, fit.folds == 0
    monkeypatch.setattr(crossfit, "assign_folds", lambda *_: fit.folds)
    flipped = replace(result.dataset, labels=result.dataset.labels ^ held_out)
    after = RANKINGS[name].score(cross_fit(flipped, result.config, Runner()), Runner()).by_fold
    assert np.isnan(before[0, held_out]).all()
    assert np.array_equal(before[0], after[0], equal_nan=True)
    assert not np.array_equal(before[1], after[1], equal_nan=True)


def test_tracing_a_person_finds_rows_whose_removal_helps_them(result):
    costs = result.counterfactuals.set_index("whodunit_row")["whodunit_cost"]
    person = int(costs.sort_values().index[-10])
    trace = trace_person(result, [person])
    assert person not in trace.drivers.index
    assert len(trace.removed) == 10
    assert set(trace.removed) <= set(trace.drivers.index[:25])
    assert trace.cost_before.value == pytest.approx(costs[person], rel=1e-3)
    assert trace.cost_after.value < 0.9 * min(trace.cost_before.value, trace.cost_control.value)


def test_an_accepted_person_cannot_be_traced(result):
    with pytest.raises(InputError, match="need no recourse"):
        trace_person(result, result.rows.index[result.rows["accepted"]][:3])


def test_what_if_relabels_training_rows_but_not_held_out_ones(result):
    comparison = what_if(result, relabel=list(result.rows.index))
    assert comparison.after.figures.auc.value == pytest.approx(
        1 - comparison.before.auc.value, abs=0.02
    )
    assert comparison.after.collapsed


def test_what_if_sets_a_removal_beside_its_control(result):
    comparison = what_if(result, remove=list(result.influence["rank"].nsmallest(40).index))
    assert comparison.after.change.value < -0.1
    assert comparison.beyond_control.value < 0
    assert "with sight of" in comparison.notes[0]


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({}, "at least one"),
        ({"remove": [999]}, "no row 999"),
        ({"remove": [1], "relabel": [1]}, "both"),
    ],
)
def test_what_if_refuses_decisions_that_make_no_sense(result, decisions, message):
    with pytest.raises(InputError, match=message):
        what_if(result, **decisions)


def test_random_labels_stay_at_chance_after_any_removal():
    frame = applicants(600)
    frame["outcome"] = np.random.default_rng(1).permutation(frame["outcome"])
    summary = audit(frame, question(orderings=4, model="logistic")).summary
    assert "learned nothing" in summary.warnings[0]
    assert all(abs(each.refit.figures.accuracy.value - 0.5) < 0.08 for each in summary.removal)


@pytest.mark.parametrize("method", ["wachter", "nun", "proto"])
def test_an_immutable_cause_leaves_each_group_without_recourse(method):
    frame = applicants()[["noise", "group"]]
    frame["citizen"] = np.resize(["no", "yes"], len(frame))
    frame["outcome"] = frame["citizen"]
    result = audit(frame, question(method=method, immutable="citizen", orderings=2))
    figures = result.summary.baseline
    assert figures.mean_cost.value is None
    assert [group.no_recourse.value for group in figures.groups] == [1, 1]
    assert result.influence["influence"].isna().all()
    assert not result.counterfactuals["whodunit_found"].any()


def test_a_group_of_two_gives_an_undefined_gap_with_its_reason():
    frame = applicants().assign(group="a")
    frame.loc[:1, "group"] = "b"
    summary = audit(frame, question(objective="worst-gap", verify=False)).summary
    assert summary.gap.value is summary.baseline.objective.value is None
    assert summary.gap.reason in summary.warnings


def test_constant_and_sparse_columns_and_a_blank_outcome():
    frame = applicants().assign(constant=7, sparse=lambda f: (f.index % 25 == 0) * f["debt"])
    frame.loc[4, "outcome"] = None
    result = audit(frame, question(verify=False, flag_top=3))
    assert list(result.influence.index[result.influence["influence"].isna()]) == [5]
    assert "no outcome" in result.rows.loc[5, "reason"]
    assert sorted(result.influence["rank"][result.rows["flag"]]) == [1, 2, 3]


def test_a_sample_is_declared_and_every_row_is_still_scored(monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", Effort(100, 50, 50, 1, 2, 5))
    result = audit(applicants(900), question(verify=False))
    assert pd.concat([result.influence, result.rows["suspicion"]], axis=1).notna().all(axis=None)
    assert sum("a sample of" in notice for notice in result.summary.notices) >= 3


def test_a_leak_is_named_before_the_run():
    frame = applicants()
    frame["paid out"] = np.where(frame["outcome"] == "yes", frame["income"], 0)
    assert [leak.column for leak in check_data(frame, question()).leaks] == ["paid out"]


def test_the_estimate_grows_with_the_effort_and_the_table():
    by_effort = [estimate_seconds(5_000, 20, question(effort=effort)) for effort in EFFORTS]
    assert by_effort[0] < by_effort[1] < by_effort[2]
    assert estimate_seconds(500_000, 20, question()) > by_effort[0]


def test_a_cost_that_cannot_fall_has_no_causes():
    result = audit(applicants(), question(cost="changes", verify=False))
    assert result.summary.baseline.mean_cost.value == 1
    assert result.influence["influence"].abs().max() < 1e-9
    assert any("costs the same" in warning for warning in result.summary.warnings)


def test_a_wild_cell_is_named(result):
    frame = applicants()
    frame.loc[6, "income"] = 51_230
    (warning,) = (
        w for w in audit(frame, question(verify=False)).summary.warnings if "extreme" in w
    )
    assert "'income'" in warning
    assert "row 7." in warning
    assert not result.summary.warnings


def test_an_acceptance_rate_that_tied_rows_rule_out_is_named():
    frame = applicants()[["housing", "group", "outcome"]]
    summary = audit(frame, question(acceptance_rate=0.1, verify=False)).summary
    assert 0.5 < summary.baseline.rejected.value < 0.8
    assert any("not the 10%" in warning for warning in summary.warnings)


def test_scores_explain_the_size_of_the_gap_whichever_group_comes_first():
    frame = applicants(400, handicap=12)
    one, other = (
        audit(frame, question(objective="mean-gap", groups=groups, verify=False))
        for groups in (("a", "b"), ("b", "a"))
    )
    assert one.summary.gap.value == pytest.approx(-other.summary.gap.value)
    assert one.influence["influence"].corr(other.influence["influence"]) > 0.999
    top = list(one.influence["rank"].nsmallest(20).index)
    assert what_if(one, remove=top).beyond_control.value < 0

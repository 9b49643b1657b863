from dataclasses import replace
from itertools import groupby
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from tests.applicants import applicants, question
from whodunit_core import (
    CancelledError,
    InputError,
    audit,
    check_data,
    estimate_seconds,
    trace_person,
    what_if,
)
from whodunit_core.attribution.estimators import estimator_named
from whodunit_core.auditing import pipeline, schedule, starting_point
from whodunit_core.auditing.schedule import READING_SHARE
from whodunit_core.model import crossfit
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.records.settings import EFFORTS, Effort
from whodunit_core.runtime import Runner

pytestmark = pytest.mark.slow


@pytest.fixture
def result(verified_audit):
    return verified_audit


def point(result, strategy, share):
    points = result.summary.removal
    return next(each.refit for each in points if (each.strategy, each.share) == (strategy, share))


def test_the_ranking_comes_first_and_the_curves_fill_in(audit_run):
    updates, progress = audit_run
    assert updates[0].influence["rank"].sort_values().tolist() == list(range(1, 401))
    sizes = [size for size, _ in groupby(len(update.summary.removal) for update in updates)]
    # Six points a curve: two rankings with their controls, then Data-SHAP, then random rows.
    assert sizes == [0, 12, 24, 30, 36]
    assert np.diff(progress).min() > -1e-9
    assert progress[-1] == pytest.approx(1)
    assert 0 == progress[1] < progress[2] < progress[3] < READING_SHARE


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


def test_the_gap_of_one_set_of_models_is_exactly_that_of_their_counterfactuals(result, monkeypatch):
    monkeypatch.setattr(starting_point, "run_repeats", lambda *_, skip: [])
    fit = cross_fit(result.dataset, result.config, Runner())
    start = starting_point.starting_point(fit, Runner())
    pd.testing.assert_frame_equal(start.counterfactuals, result.counterfactuals)
    costs = start.counterfactuals.set_index("whodunit_row")["whodunit_cost"]
    by_group = costs.groupby(result.rows["group"]).mean()
    first, second = (by_group[group.name] for group in start.summary.baseline.groups)
    assert start.summary.gap.value == pytest.approx(first - second)


def test_recourse_is_for_rows_that_the_model_rejects_whatever_their_label(result):
    rows = result.rows
    assert (rows["accepted"] & ~rows["label"]).any()
    assert list(result.counterfactuals["whodunit_row"]) == list(rows.index[~rows["accepted"]])


@pytest.mark.parametrize("name", ["influence", "gradient-shapley"])
def test_a_folds_ranking_never_sees_its_held_out_labels(result, name, monkeypatch):
    fit = cross_fit(result.dataset, result.config, Runner())
    before, held_out = estimator_named(name).score(fit, Runner()).by_fold, fit.folds == 0
    monkeypatch.setattr(crossfit, "assign_folds", lambda *_: fit.folds)
    flipped = replace(result.dataset, labels=result.dataset.labels ^ held_out)
    after = (
        estimator_named(name).score(cross_fit(flipped, result.config, Runner()), Runner()).by_fold
    )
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
    comparison = what_if(result, remove=list(result.influence["rank"].nsmallest(80).index))
    change, control = comparison.after.change.value, comparison.control.change.value
    assert change < -0.1
    assert comparison.beyond_control.value < -0.1
    assert comparison.beyond_control.value == pytest.approx(change - control)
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


def test_an_obstacle_is_announced_before_any_model_is_fitted(monkeypatch):
    said, fixed = [], ("income", "debt", "years", "housing", "noise")
    monkeypatch.setattr(pipeline, "cross_fit", Mock(side_effect=CancelledError))
    with pytest.raises(CancelledError):
        audit(applicants(), question(immutable=fixed), on_obstacle=said.append)
    assert said == list(check_data(applicants(), question(immutable=fixed)).obstacles)
    assert "nobody has any recourse" in said[0]


def test_the_estimate_grows_with_the_effort_and_the_table():
    by_effort = [estimate_seconds(5_000, 20, question(effort=effort)) for effort in EFFORTS]
    assert by_effort[0] < by_effort[1] < by_effort[2]
    assert estimate_seconds(500_000, 20, question()) > by_effort[0]


def test_the_estimate_follows_the_processor(monkeypatch):
    def estimate_with(seconds):
        monkeypatch.setattr(schedule, "repeat", lambda *_, **__: [9 * seconds, seconds])
        monkeypatch.setattr(schedule, "slowness", uncached)
        return estimate_seconds(1_000, 20, question())

    uncached = schedule.slowness.__wrapped__
    assert estimate_with(0.004) == pytest.approx(2 * estimate_with(0.002))


def test_a_cost_that_cannot_fall_has_no_causes():
    result = audit(applicants(), question(cost="changes", verify=False))
    assert result.summary.baseline.mean_cost.value == 1
    assert result.influence["influence"].abs().max() < 1e-9
    assert any("costs the same" in warning for warning in result.summary.warnings)
    assert result.summary.has("nothing-to-rank")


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

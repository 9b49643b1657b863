import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from tests.applicants import applicants, fitted
from whodunit_core.attribution.row_scores import RowScores
from whodunit_core.auditing.starting_point import starting_point
from whodunit_core.records.diagnostics import levelled_down
from whodunit_core.records.estimates import Convergence
from whodunit_core.runtime import Runner
from whodunit_core.verification.judgement import judge
from whodunit_core.verification.measurement import Measurement, Observation
from whodunit_core.verification.refitting import Start, compare, measure_start, same_label_shuffle
from whodunit_core.verification.removal import overlaps, top_of_each_fold


@pytest.fixture(scope="module")
def audit():
    return fitted(applicants(), objective="mean-gap", model="logistic")


def invented(audit, *, costs=(3.0, 1.0), shift=0.0, stuck=0):
    """A perfect model whose rejected rows cost `costs` by group; `stuck` rows a fold have none."""
    observed = []
    for split in audit.splits:
        rows = split.held_out
        margins = np.where(rows.labels, 1.0, -1.0) + shift
        cost = np.where(margins > 0, np.nan, np.take(costs, rows.sides))
        cost[np.flatnonzero(~rows.labels & (rows.sides == 0))[:stuck]] = np.nan
        observed.append([Observation(margins, cost)])
    return Measurement.of(audit.splits, observed)


def test_the_figures_equal_scikit_learns(audit):
    figures = measure_start(audit, Runner()).figures()
    labels = np.concatenate([split.held_out.labels for split in audit.splits])
    margins = np.concatenate(
        [audit.reported(split.fold).margins(split.held_out.values) for split in audit.splits]
    )
    assert figures.auc.value == pytest.approx(roc_auc_score(labels, margins))
    assert figures.f1.value == pytest.approx(f1_score(labels, margins > 0))
    assert figures.accuracy.value == pytest.approx(accuracy_score(labels, margins > 0))
    assert figures.rejected_rows == np.sum(margins <= 0)


def test_helping_the_worse_off_group_is_a_gain(audit):
    refit = judge(invented(audit, costs=(1.5, 1.0)), invented(audit))
    assert (refit.change.value, refit.doubt) == (pytest.approx(-1.5), None)


def test_hurting_the_better_off_group_is_not(audit):
    refit = judge(invented(audit, costs=(3.0, 2.5)), invented(audit))
    assert refit.doubt == levelled_down(highest=False)
    assert "better-off group's mean cost rose" in refit.caveat


def test_a_fall_with_more_rows_stuck_is_not(audit):
    refit = judge(invented(audit, costs=(1.5, 1.0), stuck=5), invented(audit))
    assert "hard cases" in refit.caveat


def test_a_model_that_accepts_everyone_has_collapsed_and_has_no_cost(audit):
    refit = judge(invented(audit, shift=5), invented(audit))
    assert refit.collapsed
    assert refit.figures.mean_cost.value is None
    assert refit.change.value is None


def test_a_refit_is_the_headline_plus_its_paired_change(audit):
    start = Start.at(invented(audit), invented(audit, costs=(3.5, 1.2)).figures())
    figures = start.followed_by(invented(audit, costs=(2.0, 1.0))).figures()
    assert figures.objective.value == pytest.approx(1.3)
    assert [group.mean_cost.value for group in figures.groups] == pytest.approx([2.5, 1.2])
    assert figures.no_recourse.value == 0


def test_removing_a_whole_class_is_a_collapse(audit):
    before = measure_start(audit, Runner())
    assert compare(audit, Runner(), before, ~audit.dataset.labels).after.collapsed


def test_refits_are_paired_so_that_no_change_changes_nothing(audit):
    nothing = np.zeros(len(audit.dataset), bool)
    comparison = compare(audit, Runner(), measure_start(audit, Runner()), nothing)
    change = comparison.after.change
    assert (change.low, change.high) == pytest.approx((0, 0), abs=1e-3)


def test_refits_start_at_the_headline_and_keep_their_paired_change(audit):
    headline = starting_point(audit, Runner()).summary.baseline
    plain, anchored = measure_start(audit, Runner()), measure_start(audit, Runner(), headline)
    assert plain.figures().objective.value != pytest.approx(headline.objective.value)
    found = compare(audit, Runner(), anchored, np.zeros(len(audit.dataset), bool))
    assert found.before == headline
    for side, unchanged in zip(headline.groups, found.after.figures.groups, strict=True):
        assert unchanged.mean_cost.value == pytest.approx(side.mean_cost.value, abs=1e-3)
    worse = anchored.followed_by(invented(audit))
    change = invented(audit).figures().objective.value - plain.figures().objective.value
    assert worse.figures().objective.value == pytest.approx(headline.objective.value + change)


def test_each_fold_checks_the_top_of_a_ranking_that_never_saw_its_held_out_rows():
    by_fold = np.array([[np.nan, np.nan, 1, 2, 3, 4], [9, 8, np.nan, np.nan, 0, 7]])
    top = top_of_each_fold(RowScores(by_fold, Convergence("influence", "settled", 1, None)), 3)
    assert [np.flatnonzero(fold).tolist() for fold in top] == [[4, 5], [0, 1]]


def test_the_control_moves_rows_within_their_label(audit):
    split = audit.splits[0]
    shuffled = same_label_shuffle(split, 0)
    assert np.array_equal(split.train.labels[shuffled], split.train.labels)
    assert np.array_equal(np.sort(shuffled), np.arange(len(split.train)))
    assert np.mean(shuffled == np.arange(len(shuffled))) < 0.1


def test_overlap_with_data_shap():
    ranks = np.arange(1.0, 101)
    found = overlaps({"data-shap": ranks, "influence": np.roll(ranks, 5)})
    assert {each.share: each.overlap for each in found if each.share in (0.05, 0.1, 0.2)} == {
        0.05: 0,
        0.1: 0.5,
        0.2: 0.75,
    }

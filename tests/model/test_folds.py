import numpy as np
import pandas as pd
import pytest

from tests.table.loans import loans, prepared, repeated
from whodunit_core.model.folds import assign_folds, fold_notice

FOLDS = 5


def spread(folds, units):
    """The most folds that the rows of one unit lie in."""
    return pd.Series(folds).groupby(np.asarray(units)).nunique().max()


def label_counts(dataset, folds):
    return pd.crosstab(folds, dataset.labels).to_numpy()


@pytest.mark.parametrize("favourable", [10, 103, 490])
def test_folds_are_stratified(favourable):
    outcome = ["approved"] * favourable + ["denied"] * (503 - favourable)
    dataset = prepared(loans(503, outcome=outcome)).dataset
    counts = label_counts(dataset, assign_folds(dataset, FOLDS, seed=0))
    assert counts.shape == (FOLDS, 2)
    assert np.ptp(counts, axis=0).max() <= 1
    assert fold_notice(dataset, FOLDS) is None


def test_folds_follow_the_seed_and_not_the_order_of_rows():
    frame = pd.concat([loans(200), loans(200)[:50]])
    order = np.random.default_rng(1).permutation(len(frame))
    dataset = prepared(frame).dataset
    folds = assign_folds(dataset, FOLDS, seed=3)
    shuffled = assign_folds(prepared(frame.iloc[order]).dataset, FOLDS, seed=3)
    np.testing.assert_array_equal(shuffled, folds[order])
    assert (assign_folds(dataset, FOLDS, seed=4) != folds).mean() > 0.6


def test_copies_share_a_fold_whatever_their_label():
    first = loans(100, age=repeated(30, 41, None, rows=100))
    dataset = prepared(pd.concat([first, first.assign(outcome="denied")])).dataset
    folds = assign_folds(dataset, FOLDS, seed=0)
    np.testing.assert_array_equal(folds[:100], folds[100:])
    assert np.ptp(label_counts(dataset, folds), axis=0).max() <= 2


def test_people_who_share_a_copy_share_a_fold():
    frame = loans(400, who=np.arange(400) // 2)
    features = ["income", "age", "city"]
    frame.loc[2::4, features] = frame.loc[1::4, features].to_numpy()
    dataset = prepared(frame, person="who").dataset
    folds = assign_folds(dataset, FOLDS, seed=0)
    assert spread(folds, np.arange(400) // 4) == 1
    assert np.bincount(folds).tolist() == [80] * FOLDS


def test_a_coarse_table_is_split_by_rows_with_a_notice():
    dataset = prepared(loans(300), ignore=("income", "age")).dataset
    assert (label_counts(dataset, assign_folds(dataset, FOLDS, seed=0)) == 30).all()
    assert "too few different rows" in str(fold_notice(dataset, FOLDS))


def test_a_coarse_table_still_keeps_each_person_in_one_fold():
    frame = loans(300, who=np.arange(300) // 3)
    dataset = prepared(frame, ignore=("income", "age"), person="who").dataset
    assert spread(assign_folds(dataset, FOLDS, seed=0), frame.who) == 1
    assert "Each person is kept in one fold" in str(fold_notice(dataset, FOLDS))


def test_no_training_side_is_left_with_one_class():
    frame = loans(
        200, outcome=["approved"] * 10 + ["denied"] * 190, who=[0] * 10 + [*range(1, 191)]
    )
    dataset = prepared(frame, person="who").dataset
    assert label_counts(dataset, assign_folds(dataset, FOLDS, seed=0)).min() == 2
    assert "too few different people" in str(fold_notice(dataset, FOLDS))


def test_a_small_table_keeps_its_copies_together():
    dataset = prepared(pd.concat([loans(24), loans(24)[:6]])).dataset
    folds = assign_folds(dataset, FOLDS, seed=0)
    np.testing.assert_array_equal(folds[:6], folds[24:])
    assert fold_notice(dataset, FOLDS) is None

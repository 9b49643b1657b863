import numpy as np

from whodunit_core.model.learners.boosted import BINS, ENTRY, binned


def points(rows=2_000):
    rng = np.random.default_rng(0)
    columns = [rng.lognormal(size=rows), np.arange(rows) % BINS, np.arange(rows) == 7]
    return np.column_stack(columns).astype(np.float32)


def test_only_a_column_with_more_values_than_bins_is_moved():
    before = points()
    after = binned(before)
    assert np.array_equal(before, points())
    assert len(np.unique(after[:, 0])) == BINS
    assert np.array_equal(after[:, 1:], before[:, 1:])


def test_trees_fitted_on_binned_rows_give_the_rows_themselves_the_same_chances():
    rows = points()
    labels = np.random.default_rng(1).random(len(rows)) < 1 / (1 + rows[:, 0])
    trees = ENTRY.build(len(rows)).set_params(class_weight="balanced").fit(binned(rows), labels)
    chances = trees.predict_proba(rows)
    assert len(np.unique(chances)) > 20
    assert np.array_equal(chances, trees.predict_proba(binned(rows)))

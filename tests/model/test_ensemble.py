from dataclasses import replace

import numpy as np
import pytest

from whodunit_core.model.ensemble import LEAF, Ensemble, Tree, single_precision
from whodunit_core.records.errors import InputError

# Up to 2 or blank: 1. Above it, categories 0 and 3 of the second column: 10. Otherwise 20.
TREE = Tree(
    feature=[0, LEAF, 1, LEAF, LEAF],
    threshold=[2, 0, -np.inf, 0, 0],
    left=[1, -1, 3, -1, -1],
    right=[2, -1, 4, -1, -1],
    blank_left=[True, False, False, False, False],
    value=[0, 1, 0, 10, 20],
    exceptions={2: [0, 3]},
)
ROWS = np.array([[2, 0], [np.nan, 1], [2.5, 3], [2.5, 1], [9, np.nan]])


def test_leaves_are_added_to_the_base():
    ensemble = Ensemble.of([TREE, TREE], inputs=2, base=0.5)
    assert ensemble.log_odds(ROWS).tolist() == [2.5, 2.5, 20.5, 40.5, 40.5]
    assert ensemble.leaves(ROWS).tolist() == [[1, 1, 3, 4, 4], [6, 6, 8, 9, 9]]


def test_a_forest_averages_chances():
    trees = [replace(TREE, value=[0, chance, 0, 1, 1]) for chance in (0.5, 1.0)]
    forest = Ensemble.of(trees, inputs=2, averages_chances=True)
    assert forest.log_odds(ROWS[:1]) == pytest.approx(np.log(3))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"left": [1, -1, 2, -1, -1]}, "two parents"),
        ({"left": [1, -1, 0, -1, -1]}, "returns to the root"),
        ({"right": [2, -1, 5, -1, -1]}, "leaves its tree"),
        ({"feature": [2, LEAF, 1, LEAF, LEAF]}, "none of the 2 columns"),
        ({"threshold": [np.nan, 0, 0, 0, 0]}, "threshold"),
        ({"value": [0, np.inf, 0, 0, 0]}, "leaf's value"),
        ({"value": [0]}, "differ in length"),
        ({"exceptions": {5: [1]}}, "not there"),
    ],
)
def test_damaged_trees_are_refused(damage, cause):
    with pytest.raises(InputError, match=cause):
        Ensemble.of([replace(TREE, **damage), TREE], inputs=2)


@pytest.mark.parametrize("strictly", [False, True])
def test_a_single_precision_threshold_is_the_last_value_to_go_left(strictly):
    thresholds = np.append(np.random.default_rng(0).normal(size=500) * 100, [0, 1, 0.5])
    edges = single_precision(thresholds, strictly=strictly)
    for values, expected in [(edges, True), (np.nextafter(edges, np.inf), False)]:
        rounded = values.astype(np.float32)
        left = rounded < thresholds.astype(np.float32) if strictly else rounded <= thresholds
        assert (left == expected).all()

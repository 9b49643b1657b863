from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tests.applicants import applicants, fitted
from tests.recourse.test_probing import hidden, problem_and_rejected
from whodunit_core import ColumnRule
from whodunit_core.model.ensemble import LEAF, Ensemble, Tree
from whodunit_core.model.trees import Trees
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.thresholds import find_edges

CHEAPEST = method_named("wachter")


def chain(*splits, value=1.0):
    """A tree that gives `value` to a row that is above each (input, threshold), and else 0."""
    count = len(splits)
    feature, threshold = zip(*splits, *[(LEAF, 0)] * (count + 1), strict=True)
    nodes = np.arange(2 * count + 1)
    return Tree(
        feature=feature,
        threshold=threshold,
        left=nodes + count + 1,
        right=nodes + 1,
        blank_left=nodes >= 0,
        value=value * (nodes == count),
    )


def with_trees(trees, inputs, base, **settings):
    problem, _ = problem_and_rejected(fitted(applicants(), model="logistic", **settings))
    ensemble = Ensemble.of(trees, inputs(problem.training_values).shape[1], base)
    problem = replace(problem, model=Trees(ensemble, inputs, examples=problem.model.examples))
    return problem, problem.training_values[problem.training_margins <= 0]


def bent(values):
    income, debt, years, housing, _ = values.T
    return np.column_stack([np.log(income), -debt / 3, years, housing == 0])


STEPS = [
    chain((0, np.log(48.495))),
    chain((0, np.log(57.305))),
    chain((1, -14.075 / 3)),
    chain((2, 6.5), (1, -14.075 / 3)),
    chain((3, 0.5)),
]


def test_stops_lie_on_both_sides_of_each_threshold_in_the_tables_units():
    problem, _ = with_trees(STEPS, bent, -2.5)
    edges = find_edges(problem, problem.model)
    income, debt, years, housing, noise = (edges.values[edges.columns == j] for j in range(5))
    assert income[1:-1].tolist() == [48.49, 48.5, 57.3, 57.31]
    assert (debt[1:-1].tolist(), years[1:-1].tolist()) == ([14.07, 14.08], [6, 7])
    assert (len(housing), len(noise)) == (3, 0)


@pytest.mark.parametrize(
    "settings",
    [
        {"cost": "l1"},
        {"cost": "l2"},
        {"cost": "changes"},
        {"rules": {"debt": ColumnRule(direction="up"), "income": ColumnRule(weight=3, high=60)}},
    ],
)
def test_climbing_nearly_always_finds_the_plan_that_trying_every_threshold_finds(settings):
    problem, start = with_trees(STEPS, bent, -2.5, **settings)
    best = np.full(len(start), np.inf)
    choices = [(48.5, 57.31), (14.07,), (7,), (0,), ()]
    for wanted in product(*[(np.nan, *each) for each in choices]):
        plans = problem.space.move(start, np.where(np.isnan(wanted), start, wanted))
        best = np.fmin(
            best, np.where(problem.accepts(plans), problem.space.cost(start, plans), best)
        )
    assert np.isfinite(best).sum() > 100
    cost = CHEAPEST.recourse(problem, start).cost
    assert np.isclose(cost, best).mean() > 0.98
    assert cost == pytest.approx(best, rel=0.1)


def test_a_ratio_has_no_edges_and_is_probed():
    problem, start = with_trees([chain((0, 3.0))], lambda rows: rows[:, :1] / rows[:, 1:2], -0.5)
    assert find_edges(problem, problem.model) is None
    assert CHEAPEST.recourse(problem, start).found.all()


@pytest.mark.parametrize("model", ["boosted", "forest"])
def test_climbing_is_no_dearer_than_probing_the_same_trees(model):
    problem, start = problem_and_rejected(fitted(applicants(), model=model))
    climbed = CHEAPEST.recourse(problem, start)
    probed = CHEAPEST.recourse(hidden(problem, problem.model.margins), start)
    assert climbed.found.all()
    assert climbed.cost.mean() <= probed.cost.mean()

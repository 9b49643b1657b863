"""The cheapest change, where it can be worked out: for a plane, and on a grid of few points."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import Bounds, LinearConstraint, brentq, milp

from tests.applicants import applicants, fitted
from whodunit_core import ColumnRule
from whodunit_core.recourse.methods import find_recourse

NAMES = ["income", "debt", "years", "noise"]
FRAME = applicants()[[*NAMES, "group", "outcome"]]
SPREAD = FRAME[NAMES].std(ddof=0).to_numpy()
SLOPES, INTERCEPT = np.array([0.2, -0.25, 0.4, 0.1]), -7.0
"""Of the margin, in the table's own units."""
WEIGHTS = np.array([2.0, 1.0, 0.5, 1.5])
LOW, HIGH = np.array([30.0, 15.0, 0.0, -1.0]), np.array([56.0, 30.0, 7.0, 1.0])
RULES = {
    name: ColumnRule(low=low, high=high, weight=weight)
    for name, low, high, weight in zip(NAMES, LOW, HIGH, WEIGHTS, strict=True)
}


def on_the_plane(start, **settings):
    """The recourse of rows under the margin `SLOPES @ row + INTERCEPT`."""
    audit = fitted(FRAME, model="logistic", **settings)
    at_centre = SLOPES @ FRAME[NAMES].mean().to_numpy() + INTERCEPT
    plane = replace(audit.reported(0), parameters=np.float32([*SLOPES * SPREAD, at_centre]))
    recourse = find_recourse(audit.splits[0], plane, start)
    assert recourse.margins == pytest.approx(start @ SLOPES + INTERCEPT, abs=1e-4)
    return recourse


@pytest.fixture(scope="module")
def rejected():
    """Rows within the ranges, the margin that each lacks, and how far each column may help."""
    rows = FRAME[NAMES].to_numpy(float)
    rows = rows[((rows >= LOW) & (rows <= HIGH)).all(1) & (rows @ SLOPES + INTERCEPT < 0)]
    assert len(rows) > 40
    return rows, -(rows @ SLOPES + INTERCEPT), np.abs(np.where(SLOPES > 0, HIGH, LOW) - rows)


def test_in_l1_only_the_column_of_best_value_for_money_moves():
    start = np.array([[45.0, 20.0, 5.0, 0.0]])  # It lacks a margin of 1.
    plain = on_the_plane(start, continuous=True)
    assert plain.values[0] == pytest.approx([50, 20, 5, 0], abs=0.01)
    assert plain.cost[0] == pytest.approx(5 / SPREAD[0], abs=1e-3)
    dear = on_the_plane(start, continuous=True, rules={"income": ColumnRule(weight=3)})
    assert dear.values[0] == pytest.approx([45, 16, 5, 0], abs=0.01)
    assert dear.cost[0] == pytest.approx(4 / SPREAD[1], abs=1e-3)


def test_in_l1_columns_are_used_up_in_order_of_value_for_money(rejected):
    start, lacking, room = rejected
    owed, best, prices = lacking, 0, WEIGHTS / SPREAD
    for column in np.argsort(prices / np.abs(SLOPES)):
        step = np.minimum(room[:, column], owed / abs(SLOPES[column]))
        owed, best = owed - step * abs(SLOPES[column]), best + step * prices[column]
    recourse = on_the_plane(start, continuous=True, rules=RULES)
    assert ((recourse.values != start).sum(1) > 2).any()
    assert recourse.cost == pytest.approx(best, abs=0.003)


def test_in_l2_each_column_moves_by_its_slope_over_its_squared_price_until_it_is_stopped(rejected):
    start, lacking, room = rejected
    prices = WEIGHTS / SPREAD

    def steps(multiplier, row):
        return np.minimum(multiplier * np.abs(SLOPES) / prices**2, room[row])

    def shortfall(multiplier, row):
        return lacking[row] - steps(multiplier, row) @ np.abs(SLOPES)

    best = np.array([steps(brentq(shortfall, 0, 1e4, (row,)), row) for row in range(len(start))])
    recourse = on_the_plane(start, continuous=True, rules=RULES, cost="l2")
    assert 0.1 < np.mean(best == room) < 0.9
    assert recourse.cost == pytest.approx(
        np.linalg.norm(best * prices, axis=1), rel=0.005, abs=1e-3
    )


def test_a_count_of_changes_is_that_of_the_lightest_set_of_columns_that_suffices(rejected):
    start, lacking, room = rejected
    sets = np.array(list(product([0, 1], repeat=4)))
    suffices = (room * np.abs(SLOPES)) @ sets.T > lacking[:, None]
    best = np.where(suffices, sets @ WEIGHTS, np.inf).min(1)
    assert len(set(best)) > 3
    assert on_the_plane(start, rules=RULES, cost="changes").cost == pytest.approx(best)


def test_with_whole_numbers_the_cost_is_the_integer_programmes(rejected):
    start, lacking, room = (each[:25] for each in rejected)
    tick = np.array([0.01, 0.01, 1, 0.001])
    best = [
        milp(
            tick * WEIGHTS / SPREAD,
            constraints=LinearConstraint(tick * np.abs(SLOPES), lb=owed + 1e-4),
            integrality=np.ones(4),
            bounds=Bounds(0, np.round(limits / tick)),
        ).fun
        for owed, limits in zip(lacking, room, strict=True)
    ]
    recourse = on_the_plane(start, rules=RULES)
    assert recourse.cost == pytest.approx(best, abs=0.005)
    assert (recourse.cost > on_the_plane(start, rules=RULES, continuous=True).cost + 0.02).any()


@pytest.mark.parametrize("cost", ["l1", "l2", "changes"])
def test_there_is_a_plan_exactly_where_the_furthest_permitted_change_is_accepted(rejected, cost):
    start, lacking, room = rejected
    rules = RULES | {"income": ColumnRule(direction="fixed"), "debt": ColumnRule(direction="up")}
    possible = room[:, 2:] @ SLOPES[2:] > lacking
    assert 0.2 < possible.mean() < 0.8
    assert np.array_equal(on_the_plane(start, rules=rules, cost=cost).found, possible)


@pytest.mark.parametrize("cost", ["l1", "l2", "changes"])
def test_a_columns_unit_changes_no_cost(cost):
    audit = fitted(FRAME, model="logistic", continuous=True, cost=cost)
    other = fitted(
        FRAME.assign(income=FRAME["income"] * 12 + 7), model="logistic", continuous=True, cost=cost
    )
    model = replace(other.reported(0), parameters=audit.reported(0).parameters)
    one = find_recourse(audit.splits[0], audit.reported(0), audit.dataset.values).cost
    two = find_recourse(other.splits[0], model, other.dataset.values).cost
    assert np.isfinite(one).sum() > 100
    assert two == pytest.approx(one, abs=1e-3, nan_ok=True)


@pytest.fixture(scope="module", params=["boosted", "forest"])
def trees(request):
    """A split and its model, on a table that has only 6 × 6 × 6 × 3 possible rows."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 6, (400, 3)), columns=["cards", "loans", "years"])
    frame["housing"] = rng.choice(["own", "rent", "shared"], 400)
    score = frame.eval("years * cards / 3 - loans + 2 * (housing == 'own') - 1", engine="python")
    frame["outcome"] = np.where(score + rng.logistic(size=400) > 0, "yes", "no")
    rules = {"years": ColumnRule(direction="up"), "loans": ColumnRule(weight=2)}
    audit = fitted(frame, protected=None, model=request.param, rules=rules)
    return audit.splits[0], audit.reported(0), frame.iloc[:, :3].std(ddof=0).to_numpy()


@pytest.mark.parametrize("cost", ["l1", "l2", "changes"])
def test_for_trees_the_cost_is_nearly_always_the_least_on_the_whole_grid(trees, cost):
    split, model, spread = trees
    grid = np.array(list(product(range(6), range(6), range(6), range(3))), float)
    accepted = model.margins(grid) > 0
    start = grid[~accepted][::4]
    steps = grid[accepted] - start[:, None]
    sizes = np.dstack([np.abs(steps[..., :3]) / spread, steps[..., 3] != 0])
    priced = [1, 2, 1, 1] * (sizes > 0 if cost == "changes" else sizes)
    costs = np.linalg.norm(priced, 2 if cost == "l2" else 1, axis=2)
    best = np.where(steps[..., 2] >= 0, costs, np.inf).min(1)
    found = find_recourse(
        replace(split, config=replace(split.config, cost=cost)), model, start
    ).cost
    assert len(start) > 50
    assert (found > best - 1e-9).all()
    # The search takes the columns' gains to add up, which for a few rows they do not.
    assert np.isclose(found, best).mean() > 0.9
    assert found.mean() < 1.03 * best.mean()

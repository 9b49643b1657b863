from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from tests.applicants import applicants, fitted
from whodunit_core import ColumnRule
from whodunit_core.records.choices import METHODS
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.objectives import objective_named
from whodunit_core.recourse.problem import Problem

INCOME, DEBT, YEARS, HOUSING, NOISE = range(5)
NUMBERS = {"model": "logistic", "continuous": True, "ignore": "housing"}


def problem_of(audit):
    return Problem.of(audit.splits[0], audit.reported(0))


def recourse_of(audit, method="wachter"):
    """The first fold's problem, the held-out rows that it rejects, and their recourse."""
    problem, values = problem_of(audit), audit.splits[0].held_out.values
    start = values[problem.model.margins(values) <= 0]
    assert len(start) > 10
    return problem, start, method_named(method).recourse(problem, start)


@pytest.mark.parametrize("cost", ["l1", "l2", "changes"])
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("model", ["network", "boosted"])
def test_a_counterfactual_keeps_every_rule_and_is_accepted_as_shown(model, method, cost):
    rules = {
        "income": ColumnRule(high=60),
        "debt": ColumnRule(direction="down"),
        "years": ColumnRule(direction="up"),
    }
    frame = applicants()
    frame.loc[::9, "debt"] = np.nan
    audit = fitted(frame, model=model, cost=cost, rules=rules, immutable="noise")
    problem, start, recourse = recourse_of(audit, method)
    assert recourse.found.mean() > 0.9
    start, end = start[recourse.found], recourse.values[recourse.found]

    assert np.array_equal(end[:, NOISE], start[:, NOISE])
    assert np.array_equal(np.isnan(end), np.isnan(start))
    assert (end[:, INCOME] <= np.maximum(60, start[:, INCOME])).all()
    assert not (end[:, DEBT] > start[:, DEBT]).any()
    assert not (end[:, DEBT] < frame["debt"].min()).any()
    assert (end[:, YEARS] >= start[:, YEARS]).all()
    assert set(end[:, YEARS]) <= set(range(10))
    assert set(end[:, HOUSING]) <= {0, 1, 2}

    shown = end.copy()
    for column in (INCOME, DEBT, YEARS):
        feature = audit.dataset.features[column]
        shown[:, column] = [float(feature.show(value) or "nan") for value in end[:, column]]
    assert (problem.model.margins(shown) > 0).all()


def test_wachters_l1_cost_is_the_linear_programmes():
    problem, start, recourse = recourse_of(fitted(applicants(), **NUMBERS))
    space, weights = problem.space, problem.model.parameters[:-1]
    room = np.abs(np.where(weights > 0, space.high, space.low) - start) / space.scale
    best = [
        linprog(np.ones(4), [-np.abs(weights)], [margin], bounds=[(0, r) for r in limits]).fun
        for margin, limits in zip(recourse.margins, room, strict=True)
    ]
    assert recourse.cost == pytest.approx(best, abs=0.005)


def test_wachters_l2_cost_is_the_distance_to_the_plane():
    problem, _, recourse = recourse_of(fitted(applicants(), cost="l2", **NUMBERS))
    distance = -recourse.margins / np.linalg.norm(problem.model.parameters[:-1])
    inside = ((recourse.values > problem.space.low) & (recourse.values < problem.space.high)).all(1)
    assert inside.sum() > 10
    assert recourse.cost[inside] == pytest.approx(distance[inside], abs=0.005)


def test_wachters_l2_cost_with_a_category_is_that_of_the_best_level():
    frame = applicants(600)
    frame.loc[frame["housing"] == "shared", "outcome"] = "no"
    audit = fitted(frame, cost="l2", model="logistic", continuous=True)
    problem, start, recourse = recourse_of(audit)
    slope = np.linalg.norm(problem.model.parameters[[0, 1, 2, 6]])
    by_level = []
    for level in range(3):
        moved = np.where(np.arange(5) == HOUSING, level, start)
        distance = np.maximum(-problem.model.margins(moved), 0) / slope
        by_level.append(np.hypot(distance, start[:, HOUSING] != level))
    assert 0.1 < np.mean(recourse.values[:, HOUSING] != start[:, HOUSING]) < 0.9
    assert np.quantile(recourse.cost / np.min(by_level, axis=0), 0.9) < 1.02


def test_the_nearest_unlike_neighbour_is_the_one_that_a_full_search_finds():
    problem, start, recourse = recourse_of(fitted(applicants()), "nun")
    known = problem.training_values
    unlike = known[problem.model.examples & (problem.model.margins(known) > 0)]
    steps = np.abs(start[:, None] - unlike) / problem.space.scale
    steps[..., HOUSING] = steps[..., HOUSING] > 0
    nearest = unlike[steps.sum(2).argmin(1)]
    assert np.array_equal(method_named("nun").search(problem, start)[0], nearest)
    assert ((recourse.values == nearest) | (recourse.values == start)).all()


def test_a_prototype_costs_more_than_wachter_and_ends_nearer_to_accepted_rows():
    audit = fitted(applicants(), continuous=True, ignore="housing")
    problem, _, wachter = recourse_of(audit)
    proto = recourse_of(audit, "proto")[2]
    accepted = problem.training_values[problem.model.examples]

    def strangeness(recourse):
        steps = (recourse.values[:, None] - accepted) / problem.space.scale
        return np.sort((steps**2).sum(2), axis=1)[:, :10].mean()

    assert (proto.cost > wachter.cost - 0.01).all()
    assert strangeness(proto) < 0.95 * strangeness(wachter)


@pytest.mark.parametrize("method", METHODS)
def test_a_boundary_at_3_point_4_asks_for_4(method):
    years = np.resize(np.arange(8), 160)
    frame = pd.DataFrame({"years": years, "outcome": np.where(years > 3, "yes", "no")})
    problem = problem_of(fitted(frame, protected=None, model="logistic"))
    model = problem.model
    at_boundary = (3.4 - model.encoder.centre[0]) / model.encoder.scale[0]
    problem = replace(problem, model=replace(model, parameters=np.float32([1, -at_boundary])))
    recourse = method_named(method).recourse(problem, np.array([[0.0], [3.0], [6.0]]))
    assert recourse.values[:, 0].tolist() == [4, 4, 6]
    assert recourse.found.tolist() == [True, True, False]


@pytest.mark.parametrize("method", ["wachter", "proto"])
def test_a_cost_weight_steers_the_change_to_other_columns(method):
    def income_moved(**settings):
        _, start, recourse = recourse_of(fitted(applicants(), **settings), method)
        return np.mean(recourse.values[:, INCOME] - start[:, INCOME])

    assert income_moved(rules={"income": ColumnRule(weight=20)}) < income_moved() / 2


def test_the_objectives_on_costs_worked_by_hand():
    costs, groups = np.array([1, 3, np.nan, 2, 10, 7]), np.array([0, 0, 0, 1, 1, -1])
    expected = {"mean-recourse": 4.6, "mean-gap": -4, "worst-gap": -7}
    assert {name: objective_named(name).value(costs, groups) for name in expected} == expected
    assert np.isnan(objective_named("mean-gap").value(costs[:3], groups[:3]))


@pytest.mark.parametrize(("model", "excess"), [("logistic", 0.001), ("network", 0.05)])
def test_a_fixed_column_does_not_hide_the_neighbours_that_would_serve(model, excess):
    audit = fitted(applicants(3_000), model=model, immutable="income")
    problem, start, recourse = recourse_of(audit, "nun")
    known = problem.training_values
    offers = known[problem.model.examples & (problem.model.margins(known) > 0)]
    best = []
    for row in start[:100]:
        offers[:, INCOME] = row[INCOME]
        best.append(min(problem.space.cost(row, offers[problem.accepts(offers)]), default=np.nan))
    assert np.array_equal(recourse.found[:100], ~np.isnan(best))
    plans, found = method_named("nun").search(problem, start[:100])
    costs = problem.space.cost(start[:100], plans)[found]
    assert costs.mean() == pytest.approx(np.nanmean(best), rel=excess)

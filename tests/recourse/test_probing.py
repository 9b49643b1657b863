from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from tests.applicants import applicants, fitted
from whodunit_core.model.black_box import BlackBox
from whodunit_core.records.choices import METHODS
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.probing import cheapest_moves
from whodunit_core.recourse.problem import Problem


def problem_and_rejected(audit):
    problem, values = (
        Problem.of(audit.splits[0], audit.reported(0)),
        audit.splits[0].held_out.values,
    )
    return problem, values[problem.model.margins(values) <= 0]


def hidden(problem, margins):
    """The same rules, for a model that gives nothing but these margins."""
    chances = lambda values: expit(margins(values))  # noqa: E731
    return replace(problem, model=BlackBox(chances, examples=problem.model.examples))


@pytest.mark.parametrize(("cost", "excess"), [("l1", 1.02), ("l2", 1.05), ("changes", 1.02)])
def test_probing_costs_little_more_than_the_exact_answer_for_a_plane(cost, excess):
    audit = fitted(applicants(), model="logistic", continuous=True, ignore="housing", cost=cost)
    problem, start = problem_and_rejected(audit)
    exact = method_named("wachter").recourse(problem, start)
    probed = method_named("wachter").recourse(hidden(problem, problem.model.margins), start)
    assert probed.found.all()
    assert 0.99 < probed.cost.mean() / exact.cost.mean() < excess


def test_probing_finds_the_plans_that_trying_every_threshold_finds():
    problem, start = problem_and_rejected(fitted(applicants(), model="logistic"))

    def steps(values):
        income, debt, years, housing, _ = values.T
        rich, frugal = income >= 57.31, debt <= 14.07
        return 1.0 * (income >= 48.5) + rich + frugal + (years >= 7) * frugal + (housing == 0) - 2.5

    start = start[steps(start) < 0]
    choices = [(48.5, 57.31), (14.07,), (7,), (0,), ()]
    best = np.full(len(start), np.inf)
    for wanted in product(*[(np.nan, *each) for each in choices]):
        plans = np.where(np.isnan(wanted), start, wanted)
        best = np.minimum(
            best, np.where(steps(plans) > 0, problem.space.cost(start, plans), np.inf)
        )
    recourse = method_named("wachter").recourse(hidden(problem, steps), start)
    assert len(start) > 30
    assert recourse.cost == pytest.approx(best, abs=0.005)


@pytest.mark.parametrize("method", METHODS)
def test_with_every_column_fixed_there_is_no_plan(method):
    fixed = ("income", "debt", "years", "housing", "noise")
    problem, start = problem_and_rejected(fitted(applicants(), model="logistic", immutable=fixed))
    assert (
        not method_named(method).recourse(hidden(problem, problem.model.margins), start).found.any()
    )


def test_the_knapsack_equals_enumeration():
    random, columns = np.random.default_rng(0), np.array([0, 0, 1, 1, 3, 3])
    prices, gains = random.random((1, 6)), random.integers(1, 5, (1, 6)).astype(float)
    moves, totals, reached = cheapest_moves(columns, prices, gains, np.array([16.0]), 17, 4)
    best = np.full(17, np.inf)
    for chosen in product([[], [0], [1]], [[], [2], [3]], [[], [4], [5]]):
        taken = [move for each in chosen for move in each]
        gain = int(gains[0, taken].sum())
        best[gain] = min(best[gain], prices[0, taken].sum())
    assert totals[0] == pytest.approx(best)
    for rung in np.flatnonzero(np.isfinite(best)):
        taken = moves[0, rung][moves[0, rung] >= 0]
        assert (prices[0, taken].sum(), reached[0, rung]) == pytest.approx((best[rung], rung))


@pytest.mark.parametrize("model", ["network", "boosted"])
def test_no_plan_holds_a_change_that_it_can_do_without(model):
    problem, start = problem_and_rejected(fitted(applicants(), model=model))
    for method in map(method_named, METHODS):
        plans = method.recourse(problem, start).values
        row, column = np.nonzero(plans != start)
        undone = np.where(np.arange(5) == column[:, None], start[row], plans[row])
        assert len(row) > len(start) or method is method_named("wachter")
        assert problem.accepts(plans).all()
        assert not problem.accepts(undone).any()

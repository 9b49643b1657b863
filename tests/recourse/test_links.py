from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from tests.applicants import applicants, fitted, in_table_order, question
from whodunit_core import ColumnRule
from whodunit_core.model.encoding import Encoder
from whodunit_core.reading.files import from_frame
from whodunit_core.records.choices import METHODS
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.problem import Problem
from whodunit_core.recourse.space import Space
from whodunit_core.table.preparation import prepare

HOMES = ["home_own", "home_rent", "home_shared"]


@cache
def tied():
    """`wage` never exceeds `income`, `burden` is a ratio, and `years` has a code."""
    frame, rng = applicants(), np.random.default_rng(1)
    frame["wage"] = (
        (frame["income"] * rng.uniform(0.6, 1, len(frame))).round(1).clip(upper=frame["income"])
    )
    frame["burden"] = (frame["debt"] / frame["income"]).round(3)
    for name in HOMES:
        frame[name] = (frame["housing"] == name.removeprefix("home_")).astype(int)
    frame.loc[::11, "years"] = -9
    score = (frame["wage"] - 40) / 5 - (frame["burden"] - 0.4) * 12 + frame["home_own"]
    outcome = np.where(score + rng.logistic(size=len(frame)) > 0, "yes", "no")
    return frame.drop(columns="housing").assign(outcome=outcome)


def space_of(frame, **settings):
    prepared = prepare(from_frame(frame), question(**settings))
    dataset = in_table_order(prepared.dataset)
    return dataset, Space.of(dataset, Encoder.of(dataset), prepared.config)


def assert_possible(start, end):
    assert ((end["burden"] - end["debt"] / end["income"]).abs() <= 0.000501).all()
    assert end["burden"].between(tied()["burden"].min(), tied()["burden"].max()).all()
    assert (end["wage"] <= end["income"]).all()
    assert (end[HOMES].sum(axis=1) == 1).all()
    assert ((end["years"] < 0) == (start["years"] == -9)).all()
    assert set(end["years"]) <= {-9, *range(10)}


def moved(dataset, space, **wanted):
    start = dataset.schema.frame(dataset.values)
    end = space.move(dataset.values, dataset.schema.values(start.assign(**wanted)))
    return start, dataset.schema.frame(end), space.cost(dataset.values, end)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["network", "boosted"])
@pytest.mark.parametrize("cost", ["l1", "l2"])
def test_every_method_keeps_every_link_and_code(model, cost):
    audit = fitted(tied(), model=model, cost=cost)
    problem, values = Problem.of(audit.splits[0], audit.reported(0)), audit.dataset.values
    start = values[problem.model.margins(values) <= 0]
    for method in map(method_named, METHODS):
        recourse = method.recourse(problem, start)
        assert recourse.found.mean() > 0.98
        assert problem.accepts(recourse.values[recourse.found]).all()
        assert_possible(*map(audit.dataset.schema.frame, (start, recourse.values)))


@pytest.mark.parametrize("seed", range(8))
def test_any_wish_gives_a_possible_plan_that_keeps_the_rules(seed):
    rng = np.random.default_rng(seed)
    names = ["income", "debt", "wage", "burden"]
    directions = dict(
        zip(names, rng.choice(["any", "any", "up", "down", "fixed"], 4).tolist(), strict=True)
    )
    rules = {name: ColumnRule(direction=way) for name, way in directions.items()}
    dataset, space = space_of(tied(), rules=rules)
    wishes = dataset.values[rng.integers(len(dataset), size=(3, len(dataset)))]
    wishes = wishes + rng.normal(size=wishes.shape) * space.scale * ~space.is_category
    for plans in space.move(dataset.values, wishes):
        start, end = map(dataset.schema.frame, (dataset.values, plans))
        assert_possible(start, end)
        assert (start != end).any(axis=None)
        for name, way in directions.items():
            assert way in ("any", "up") or (end[name] <= start[name]).all()
            assert way in ("any", "down") or (end[name] >= start[name]).all()
        np.testing.assert_array_equal(space.move(dataset.values, plans), plans)


def test_a_derived_column_follows_for_nothing_and_cannot_be_moved_by_itself():
    dataset, space = space_of(tied())
    start, end, cost = moved(dataset, space, debt=18.0)
    np.testing.assert_allclose(
        cost, (end["debt"] - start["debt"]).abs() / start["debt"].std(ddof=0)
    )
    assert (end["debt"] == 18).mean() > 0.95
    assert moved(dataset, space, burden=0.3)[1].equals(start)


def test_a_column_pushes_its_bound_along_or_stops_at_it():
    start, end, _ = moved(*space_of(tied()), wage=55.0)
    assert (end["wage"] == 55).mean() > 0.95
    assert end["income"].equals(np.maximum(start["income"], end["wage"]))
    _, end, _ = moved(*space_of(tied(), immutable="income"), wage=55.0)
    # Wages have one decimal and incomes two, so a wage stops at the last tenth that is allowed.
    tenths = np.floor((10 * start["income"].clip(upper=55)).round(6))
    np.testing.assert_array_equal(end["wage"], tenths / 10)


def test_a_row_that_breaks_a_formula_gains_nothing_by_mending_it():
    frame = tied().copy()
    frame.loc[0, "burden"] += 0.2
    start, end, _ = moved(*space_of(frame), debt=lambda rows: rows["debt"] - 1)
    assert end["burden"][0] == pytest.approx(start["burden"][0] - 1 / start["income"][0], abs=1e-3)


def test_a_rule_on_one_dummy_holds():
    start, end, cost = moved(
        *space_of(tied(), immutable="home_own"), **dict(zip(HOMES, (0, 1, 0), strict=True))
    )
    assert end["home_rent"].equals(1 - start["home_own"])
    np.testing.assert_array_equal(cost, start["home_shared"])


def test_wachter_comes_close_to_the_linear_programme_with_a_sum_and_a_bound():
    frame = tied().drop(columns=["burden", "years", *HOMES])
    frame["net"] = (frame["income"] - frame["debt"]).round(2)
    audit = fitted(frame, model="logistic", continuous=True)
    problem, values = Problem.of(audit.splits[0], audit.reported(0)), audit.dataset.values
    assert [str(link) for link in audit.dataset.links] == ["net = income - debt", "wage <= income"]
    space, margins = problem.space, problem.model.margins
    start = values[margins(values) <= 0][:40]
    slopes = margins(start[:1] + np.eye(5)) - margins(start[:1])
    income, debt, _, wage, net = np.eye(5)
    both = lambda *rows: [np.concatenate([row, -row]) for row in rows]  # noqa: E731
    least = [
        linprog(
            np.tile((1 - net) / space.scale, 2),
            both(-slopes, wage - income),
            [margins(row[None])[0], row @ (income - wage)],
            both(income - debt - net),
            [0],
            [(0, room) for room in (*space.high - row, *row - space.low)],
        ).fun
        for row in start
    ]
    ratio = method_named("wachter").recourse(problem, start).cost.sum() / sum(least)
    assert 0.999 < ratio < 1.05


@pytest.mark.parametrize("continuous", [False, True])
def test_a_column_of_0_and_1_costs_what_yes_and_no_costs(continuous):
    owner = np.resize([1] + [0] * 10, 300)
    for cells, wanted in ((owner, 0.8), (np.where(owner, "yes", "no"), "yes")):
        _, end, cost = moved(
            *space_of(applicants().assign(owner=cells), continuous=continuous), owner=wanted
        )
        assert set(end["owner"]) == {cells[0]}
        np.testing.assert_array_equal(cost, 1 - owner)


def test_a_range_beyond_the_table_is_used():
    rules = {"income": ColumnRule(low=200, high=300)}
    assert set(moved(*space_of(applicants(), rules=rules), income=100.0)[1]["income"]) == {200}


@pytest.mark.parametrize("spell", [int, bool])
def test_plans_cross_a_threshold_to_set_its_flag(spell):
    rng = np.random.default_rng(0)
    reports, income = rng.integers(0, 6, 300), rng.normal(50, 10, 300).round(1)
    margin = 5 * (reports > 2) + (income - 50) / 10 - 2.5 + rng.logistic(size=300)
    frame = pd.DataFrame({"income": income, "reports": reports, "thick": reports > 2})
    frame = frame.assign(thick=frame["thick"].map(spell), outcome=np.where(margin > 0, "yes", "no"))
    audit = fitted(frame, model="logistic", protected=None)
    problem, values = Problem.of(audit.splits[0], audit.reported(0)), audit.dataset.values
    start = values[(problem.model.margins(values) <= 0) & (reports == 2)]
    for method in map(method_named, METHODS):
        recourse = method.recourse(problem, start)
        assert recourse.found.all()
        np.testing.assert_array_equal(recourse.values[:, 2], recourse.values[:, 1] > 2)
        assert recourse.values[:, 2].mean() > 0.9

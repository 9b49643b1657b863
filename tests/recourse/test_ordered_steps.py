from functools import cache

import numpy as np
import pytest

from tests.applicants import applicants, fitted
from tests.recourse.test_links import moved, space_of
from whodunit_core import ColumnRule
from whodunit_core.records.choices import METHODS
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.problem import Problem

GRADES = {"none": 0, "basic": 1, "good": 2, "best": 3}
AGES = {"<25": 0, "25-34": 1, "35-44": 2, ">44": 3}
ORDERS = {"grade": tuple(GRADES)}


@cache
def banded():
    """Youth, 8888 and an unknown home all help, so plans would ask for them if they could."""
    frame, rng = applicants(400), np.random.default_rng(2)
    frame["grade"] = rng.choice(list(GRADES), len(frame))
    frame["applicant_age"] = rng.choice([*AGES, "8888"], len(frame))
    frame.loc[::5, "housing"] = "Unknown"
    score = (frame["income"] - 55) / 10 + 1.5 * frame["grade"].map(GRADES) - 1
    score += 3 * (frame["housing"] == "Unknown") - frame["applicant_age"].map(AGES).fillna(-2)
    return frame.assign(outcome=np.where(score + rng.logistic(size=len(frame)) > 0, "yes", "no"))


def assert_in_order(start, end, steps=range(-3, 4)):
    assert (end["grade"].map(GRADES) - start["grade"].map(GRADES)).isin(steps).all()
    assert (end["applicant_age"] == "8888").equals(start["applicant_age"] == "8888")
    assert not (end["applicant_age"].map(AGES) < start["applicant_age"].map(AGES)).any()
    assert not ((end["housing"] == "Unknown") & (start["housing"] != "Unknown")).any()


def test_a_step_costs_by_its_distance():
    start, end, cost = moved(*space_of(banded(), orders=ORDERS), grade="best")
    ranks = start["grade"].map(GRADES)
    assert (end["grade"] == "best").all()
    np.testing.assert_allclose(cost, (3 - ranks) / ranks.std(ddof=0))


@pytest.mark.parametrize(
    ("rule", "steps"),
    [
        (ColumnRule(direction="up"), {0, 1, 2, 3}),
        (ColumnRule(direction="down", max_change=2), {0, -1, -2}),
        (ColumnRule(max_change=1), {-1, 0, 1}),
        (ColumnRule(direction="fixed"), {0}),
    ],
)
def test_no_wish_breaks_an_order_and_every_permitted_step_can_be_taken(rule, steps):
    dataset, space = space_of(banded(), orders=ORDERS, rules={"grade": rule})
    wishes = np.random.default_rng(0).permutation(dataset.values)
    start, end = map(dataset.schema.frame, (dataset.values, space.move(dataset.values, wishes)))
    assert_in_order(start, end, steps)
    assert set(end["grade"].map(GRADES) - start["grade"].map(GRADES)) == steps


def test_a_state_outside_the_order_can_be_left_unless_the_column_has_a_direction():
    orders = {"grade": ("basic", "good", "best")}
    start, end, cost = moved(*space_of(banded(), orders=orders), grade="best")
    assert (end["grade"] == "best").all()
    by_start = {grade: cost[start["grade"] == grade][0] for grade in GRADES}
    assert by_start["none"] == pytest.approx(by_start["good"])  # The mean of 2, 1 and 0 steps.
    assert moved(*space_of(banded(), orders=orders), grade="none")[1].equals(start)
    rules = {"grade": ColumnRule(direction="up")}
    _, end, _ = moved(*space_of(banded(), orders=orders, rules=rules), grade="best")
    assert (end["grade"] == "none").equals(start["grade"] == "none")


def test_the_user_can_let_an_age_fall_and_release_2_kept_no_order():
    _, end, _ = moved(*space_of(banded(), allow_change="applicant_age"), applicant_age="<25")
    assert set(end["applicant_age"]) == {"<25", "8888"}
    start, end, cost = moved(
        *space_of(banded(), edition=2), applicant_age="8888", housing="Unknown"
    )
    assert (end["applicant_age"] == "8888").all()
    np.testing.assert_array_equal(cost, (start != end).sum(axis=1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "cost"), [("logistic", "l1"), ("network", "l2"), ("boosted", "l1")]
)
def test_every_method_keeps_the_orders_and_wachter_takes_no_needless_step(model, cost):
    rules = {"grade": ColumnRule(direction="up")}
    fit = fitted(banded(), model=model, cost=cost, orders=ORDERS, rules=rules)
    problem, schema = Problem.of(fit.splits[0], fit.reported(0)), fit.dataset.schema
    start = fit.dataset.values[problem.model.margins(fit.dataset.values) <= 0]
    found = {name: method_named(name).recourse(problem, start) for name in METHODS}
    for recourse in found.values():
        assert recourse.found.mean() > 0.95
        assert_in_order(*map(schema.frame, (start, recourse.values)), range(4))
    for grade in list(GRADES)[1:]:
        plans = problem.space.move(start, schema.values(schema.frame(start).assign(grade=grade)))
        enough = problem.accepts(plans)
        excess = found["wachter"].cost[enough] - problem.space.cost(start, plans)[enough]
        assert (excess > 0.01).sum() <= 0.03 * len(start)

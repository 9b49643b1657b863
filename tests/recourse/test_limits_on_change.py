import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from tests.applicants import applicants, fitted, question
from tests.recourse.test_links import assert_possible, moved, space_of, tied
from whodunit_core import ColumnRule, InputError
from whodunit_core.auditing.starting_point import starting_point
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.model.user_code import take_in
from whodunit_core.reading.files import from_frame
from whodunit_core.records.choices import METHODS
from whodunit_core.recourse.methods import method_named
from whodunit_core.recourse.problem import Problem
from whodunit_core.runtime import Runner

LIMITED = {
    "rules": {"income": ColumnRule(max_change="10%"), "debt": ColumnRule(max_change=2)},
    "immutable": ("years", "housing", "noise"),
}


def assert_within(rules, start, end):
    for name, rule in rules.items():
        most = np.fmin(rule.most[0], rule.most[1] * start[name].abs())
        assert ((end[name] - start[name]).abs() <= most + 1e-9).all(), name


def test_a_limit_is_an_amount_or_a_share():
    assert ColumnRule(max_change=" 12.5 %").most == (np.inf, 0.125)
    assert ColumnRule(max_change="5000") == ColumnRule(max_change=5000)
    for wrong in (0, -1, "0%", "a fifth", "%", np.nan, np.inf):
        with pytest.raises(InputError, match="an amount above 0, or a share"):
            ColumnRule(max_change=wrong)
    with pytest.raises(InputError, match="'housing' is a category"):
        space_of(applicants(), rules={"housing": ColumnRule(max_change=1)})


def test_a_person_can_use_all_of_a_limit_and_no_more():
    rules = {"years": ColumnRule(max_change="50%"), "debt": ColumnRule(max_change=0.5, high=15)}
    start, end, _ = moved(*space_of(applicants(), rules=rules), years=9, debt=0.0)
    assert end["years"].equals((start["years"] * 3 // 2).clip(upper=9))
    lowered = (start["debt"] - 0.5).round(2).clip(lower=start["debt"].min())
    np.testing.assert_allclose(end["debt"], lowered.where(lowered <= 15, start["debt"]))


@pytest.mark.parametrize("seed", range(6))
def test_no_wish_breaks_a_limit_or_a_link(seed):
    rng = np.random.default_rng(seed)
    names = ["income", "debt", "wage", "burden", "years"]
    limits = ["5%", "30%", "150%", 0.07, 1, 6.5]
    rules = {name: ColumnRule(max_change=limits[rng.integers(6)]) for name in names}
    dataset, space = space_of(tied(), rules=rules)
    wishes = dataset.values[rng.integers(len(dataset), size=(3, len(dataset)))]
    for plans in space.move(dataset.values, wishes):
        start, end = map(dataset.schema.frame, (dataset.values, plans))
        assert (start[names] != end[names]).any(axis=None)
        assert_possible(start, end)
        assert_within(rules, start, end)
        np.testing.assert_array_equal(space.move(dataset.values, plans), plans)


def fit_of(model, **settings):
    if model != "own":
        return fitted(applicants(), model=model, **settings)
    table, config = from_frame(applicants()), question(ignore="housing", **settings)
    prepared, own = take_in(table, config, LogisticRegression(max_iter=1000))
    return cross_fit(prepared.dataset, prepared.config, Runner(), own)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "cost"), [("logistic", "l1"), ("network", "l2"), ("boosted", "l1"), ("own", "l1")]
)
def test_every_method_keeps_the_limits_and_finds_the_plans_that_they_leave(model, cost):
    fit = fit_of(model, cost=cost, **LIMITED)
    problem, schema = Problem.of(fit.splits[0], fit.reported(0)), fit.dataset.schema
    start = fit.dataset.values[problem.model.margins(fit.dataset.values) <= 0]
    furthest = schema.values(schema.frame(start).assign(income=1e6, debt=0.0))
    possible = problem.accepts(problem.space.move(start, furthest))
    assert 0.2 < possible.mean() < 0.8
    for name in METHODS:
        recourse = method_named(name).recourse(problem, start)
        assert_within(LIMITED["rules"], *map(schema.frame, (start, recourse.values)))
        assert problem.accepts(recourse.values[recourse.found]).all()
        assert recourse.found[possible].mean() >= (1 if name == "wachter" else 0.95), name


def warnings_of(fit):
    start = starting_point(fit, Runner())
    return start.summary, {each.kind: each for each in start.on_plans}


@pytest.mark.slow
def test_those_whom_a_limit_leaves_with_no_plan_are_counted_by_group():
    free, said = warnings_of(fit_of("logistic", immutable=LIMITED["immutable"]))
    assert not said
    limited, said = warnings_of(fit_of("logistic", **LIMITED))
    assert said["limits-leave-no-plan"].groups == tuple(
        (now.name, now.no_recourse_rows - before.no_recourse_rows, now.rejected_rows)
        for before, now in zip(free.baseline.groups, limited.baseline.groups, strict=True)
    )


@pytest.mark.slow
def test_a_limit_is_offered_where_many_plans_double_a_value():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"income": rng.lognormal(4, 0.6, 400).round(), "late": rng.normal(size=400).round(2)}
    )
    score = frame["income"] / 60 - 2 * frame["late"] + rng.logistic(size=400)
    frame["outcome"] = np.where(score > 1.5, "yes", "no")
    asked = {"protected": None, "model": "logistic", "immutable": "late"}
    offer = warnings_of(fitted(frame, **asked))[1]["plans-ask-too-much"]
    assert (offer.column, offer.limit) == ("income", "20%")
    rules = {"income": ColumnRule(max_change=offer.limit)}
    assert list(warnings_of(fitted(frame, rules=rules, **asked))[1]) == ["limits-leave-no-plan"]

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from whodunit_core import AuditConfig, Compute, InputError, check
from whodunit_core.presentation import check_answer
from whodunit_core.presentation.charts import waterfall

pytestmark = pytest.mark.slow

QUICK = AuditConfig(
    label="approved",
    favourable="True",
    protected="sex",
    groups=("f", "m"),
    ignore=("branch",),
    folds=3,
    model="logistic",
)


def book(seed, weaker=0.0, harsher=0.0, rows=900):
    rng = np.random.default_rng(seed)
    income, debt = rng.normal((-weaker, 0), size=(rows, 2)).T
    branch = rng.choice(["East", "North", "West"], rows)
    margin = 1 + 2.5 * income - debt - harsher * (branch == "East") + rng.logistic(size=rows)
    cells = {"income": 60 + 12 * income, "debt": 20 + 4 * debt, "approved": margin > 0}
    return pd.DataFrame(cells).round(2).assign(branch=branch, sex=rng.choice(["f", "m"], rows))


OLD = book(0)


def checked(new, **models):
    return check(new, OLD, QUICK, compute=Compute(workers=1), **models)


def rule(intercept, **slopes):
    model = LogisticRegression().fit(OLD[list(slopes)], OLD["approved"])
    model.coef_, model.intercept_ = np.array([[*slopes.values()]]), np.array([intercept])
    return model


def test_the_parts_of_two_given_models_match_a_direct_calculation():
    """The models read different columns, and income is the cheapest way past either."""
    new = book(1, weaker=0.4, rows=200)
    models = rule(-11.0, income=0.2), rule(-11.0, debt=-0.05, income=0.2)
    change = checked(new, model=models[0], new_model=models[1]).change

    def shortfall(model, people):
        return -model.decision_function(people[model.feature_names_in_]) / 0.2

    def cost(model, people):
        short = shortfall(model, people)
        return short[short >= 0].mean() / OLD["income"].std(ddof=0)

    direct = {
        "rejected": lambda model, people: np.mean(shortfall(model, people) >= 0),
        "cost": cost,
        "gap": lambda m, p: cost(m, p[p["sex"] == "f"]) - cost(m, p[p["sex"] == "m"]),
    }
    for name, figure in direct.items():
        (a, b), (c, d) = ([figure(model, people) for people in (OLD, new)] for model in models)
        found = getattr(change, name)
        parts = [each.value for each in (found.before, found.after, found.applicants, found.model)]
        assert parts == pytest.approx([a, d, (b - a + d - c) / 2, (c - a + d - b) / 2], abs=0.01)
    women = next(group for group in change.by_group if group.name == "f")
    assert women.cost.after.value == pytest.approx(cost(models[1], new[new.sex == "f"]), abs=0.01)
    assert change.plans_kept.value == women.plans_kept.value == 0
    assert (change.importance[0].column, change.importance[0].before) == ("debt", 0)
    assert "leans more on “debt”" in check_answer.leaning(change)


def test_a_sound_batch_like_the_reference_has_nothing_to_explain():
    result = checked(book(1))
    assert result.passed and not result.culprits
    assert result.answer[0].startswith("Neither")


def test_weaker_applicants_are_no_fault_and_not_the_model():
    result = checked(book(1, weaker=0.5))
    assert result.passed and not result.culprits
    assert result.answer[0] == "It is the applicants, not the model."
    assert result.change.rejected.model.direction() == 0


def test_a_harsher_source_is_the_model_and_accounts_for_it():
    new = book(1, harsher=5)
    result = checked(new)
    assert result.answer[0] == "It is the model, not the applicants."
    [culprit], rejected = result.culprits, result.change.rejected
    assert culprit.members == tuple(new.index[new["branch"] == "East"] + 1)
    assert culprit.conduct == "stricter" and "a stricter policy" in result.answer[2]
    assert (rejected.culprits[0].direction(), rejected.left.direction()) == (1, 0)
    assert culprit.effect.value == -result.change.cost.culprits[0].value
    assert result.change.plans_kept.value < 0.2
    steps = waterfall(check_answer.measures(result.change)[1], result.culprits).data[0].x
    assert len(steps) == 5 and sum(steps[:-1]) == pytest.approx(rejected.after.value)


def test_both_causes_are_named():
    result = checked(book(1, weaker=0.5, harsher=5))
    rejected = result.change.rejected
    assert rejected.model.direction() == rejected.applicants.direction() == 1
    assert "both" in result.answer[0] or "partly" in result.answer[0]
    assert len(result.answer) == 5


def test_a_batch_with_no_outcomes_gets_the_applicants_part():
    result = checked(book(1, weaker=0.5).drop(columns="approved"))
    rejected = result.change.rejected
    assert result.passed and rejected.model.value is None
    assert rejected.applicants.low > 0.1
    assert rejected.before.value + rejected.applicants.value == pytest.approx(rejected.after.value)


def test_a_new_model_that_cannot_be_used_is_refused():
    with pytest.raises(InputError, match="classifier"):
        checked(book(1, rows=100), new_model=object())

"""Groups' figures from verdicts and plans that are made by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_ratio, selection_rate
from scipy import stats

from tests.applicants import applicants, fitted
from whodunit_core import ColumnRule
from whodunit_core.fairness.cohorts import Repeat, Repeats
from whodunit_core.fairness.standings import count_comparisons, group_standings
from whodunit_core.fairness.unexplained import unexplained_gap
from whodunit_core.recourse.methods import Recourse
from whodunit_core.recourse.space import Space

FRAME = applicants(450, handicap=6).assign(
    group=lambda rows: rows["group"].mask(rows.index % 5 == 0, "c")
)
SPREAD = FRAME[["income", "debt"]].std(ddof=0).to_numpy()
REJECTED = (FRAME["income"] < 50).to_numpy()


@pytest.fixture(scope="module")
def fit():
    return fitted(FRAME, model="logistic", groups=("b", "a"))


def standings(fit, steps, **settings):
    """Each group's, if a model rejects incomes under 50 and asks them for these `steps`."""
    dataset = fit.dataset
    space = Space.of(dataset, fit.splits[0].encoder, replace(fit.config, **settings))
    plans = dataset.values + steps * REJECTED[:, None]
    margins = np.where(REJECTED, -1.0, 1.0)
    costs = np.where(REJECTED, space.cost(dataset.values, plans), np.nan)
    repeat = Repeat(Recourse(margins, plans, costs), margins[None], 1.0 * REJECTED[None])
    chances = np.full((len(dataset), 1), 0.5)
    groups = group_standings(dataset, Repeats(dataset, [repeat], 1.0), space, chances)
    return {group.name: group for group in groups}


def steps_of(income=0.0, debt=0.0, years=0.0):
    return np.column_stack(np.broadcast_arrays(income, debt, years, 0.0, np.zeros(len(FRAME))))


def test_the_rates_and_ratios_are_fairlearns(fit):
    groups = standings(fit, steps_of(income=50 - FRAME["income"]))
    for kind, verdicts in (("recorded", FRAME["outcome"] == "yes"), ("modelled", ~REJECTED)):
        asked = {"y_true": verdicts, "y_pred": verdicts, "sensitive_features": FRAME["group"]}
        rates = MetricFrame(metrics=selection_rate, **asked).by_group
        ours = {name: getattr(each, f"{kind}_acceptance").value for name, each in groups.items()}
        ratios = [getattr(groups[name], f"{kind}_ratio").value for name in rates.index]
        assert ours == pytest.approx(rates.to_dict())
        assert ratios == pytest.approx(list(rates / rates["a"]))
        assert min(ratios) / max(ratios) == pytest.approx(demographic_parity_ratio(**asked))


def test_a_gap_is_welchs_with_the_chance_of_a_false_alarm_shared_among_all_comparisons(fit):
    raises = (50 - FRAME["income"]) * np.where(FRAME["group"] == "c", 2, 1)
    gap = standings(fit, steps_of(income=raises))["c"].cost_gap
    costs = (raises / SPREAD[0])[REJECTED].groupby(FRAME["group"])
    mine, theirs = costs.get_group("c"), costs.get_group("a")
    welch = stats.ttest_ind(mine, theirs, equal_var=False).confidence_interval(1 - 0.05 / 12)
    assert count_comparisons(fit.dataset) == 2 * 3 + 3 * 2
    assert gap.value == pytest.approx(mine.mean() - theirs.mean())
    assert (gap.low, gap.high) == pytest.approx(tuple(welch))


def test_a_gap_is_laid_at_the_door_of_the_column_that_makes_it(fit):
    b = FRAME["group"] == "b"
    group = standings(fit, steps_of(income=4 + 3 * b, debt=-2 + 1.0 * b, years=1))["b"]
    parts = {part.column: part for part in group.cost_gap_by_column}
    assert list(parts) == ["income", "debt"]
    assert [part.cost_gap.value for part in parts.values()] == pytest.approx([3, -1] / SPREAD)
    assert (parts["income"].change, parts["income"].reference_change) == pytest.approx((7, 4))
    assert parts["debt"].extra_change.value == pytest.approx(1)


@pytest.mark.parametrize("cost", ["l1", "l2", "changes"])
def test_the_columns_parts_add_up_to_the_gap(fit, cost):
    rng, b = np.random.default_rng(1), (FRAME["group"] == "b").to_numpy()
    used = rng.random((2, len(FRAME))) < 0.3 + 0.4 * b
    steps = steps_of(rng.gamma(2 + 2 * b), -3.0 * used[0], 1.0 * used[1])
    group = standings(fit, steps, cost=cost, rules={"debt": ColumnRule(weight=2)})["b"]
    parts = [part.cost_gap.value for part in group.cost_gap_by_column]
    assert len(parts) > 1
    assert group.cost_gap.low > 0
    assert sum(parts) == pytest.approx(group.cost_gap.value)


@pytest.mark.parametrize("penalty", [0.0, 0.1])
def test_the_unexplained_gap_is_the_one_within_like_applicants(penalty):
    """Simpson's table: one group mostly rents, and renters are approved less often."""
    rows = []
    for group, housing, count in [
        ("a", "own", 300),
        ("a", "rent", 100),
        ("b", "own", 100),
        ("b", "rent", 300),
    ]:
        rate = {"own": 0.8, "rent": 0.3}[housing] - penalty * (group == "b")
        rows += [
            (group, housing, "yes" if row < round(rate * count) else "no") for row in range(count)
        ]
    frame = pd.DataFrame(rows, columns=["group", "housing", "outcome"])
    dataset = fitted(frame, model="logistic", groups=("b", "a")).dataset
    raw = dataset.labels[dataset.sides == 0].mean() - dataset.labels[dataset.sides == 1].mean()
    gap = unexplained_gap(dataset, np.full((len(frame), 1), 0.5), dataset.sides).gap
    assert raw == pytest.approx(-0.25 - penalty)
    assert gap.value == pytest.approx(-penalty, abs=1e-6)
    assert gap.direction() == -np.sign(penalty)

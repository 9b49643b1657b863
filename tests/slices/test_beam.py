from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from whodunit_core.slices import beam
from whodunit_core.slices.beam import SliceStatistic, search
from whodunit_core.slices.conditions import EVERY_LEVEL, Axis, Condition, covered, spell

ROWS = 600


def show(cell):
    return "" if np.isnan(cell) else f"{cell:g}"


def levels(name, count, rng):
    return Axis.of_levels(name, rng.integers(count, size=ROWS) * 1.0, np.arange(1.0 * count), show)


def columns(rng):
    month, income = rng.integers(12, size=ROWS) * 1.0, rng.uniform(0, 100, ROWS)
    return [
        levels("branch", 6, rng),
        Axis.of_bins("month", month, np.arange(12.0), "range", show),
        Axis.of_bins("income", income, np.arange(0.0, 100, 20), "tail", show),
    ]


def half_squared_z(sums):
    return sums[1].clip(0) ** 2 / (2 * sums[0].clip(1))


def test_the_beam_finds_the_best_of_all_pairs_of_conditions():
    rng = np.random.default_rng(0)
    _, month, income = axes = columns(rng)
    weight = rng.normal(size=ROWS) + 3 * (income.codes - 2).clip(-1, 1) - 9 * (month.codes > 8)
    each = [Condition(axis, np.arange(*span)) for axis in axes for span in axis.spans]
    pairs = [p for p in combinations(each, 2) if p[0].axis is not p[1].axis or p[0].axis is income]
    scores = [
        weight @ inside - sum(np.log(len(axes) * len(c.axis.spans)) for c in rule)
        for rule in [*zip(each), *pairs]
        if 8 <= (inside := covered(rule, ROWS)).sum() <= 0.25 * ROWS
    ]
    statistic = SliceStatistic(lambda sums: sums[1], [weight])
    best = search(axes, statistic, depth=2, width=24, fewest=8, largest=0.25)[0]
    assert best.score == pytest.approx(max(scores))
    assert best.score + best.price == pytest.approx(weight @ covered(best.rule, ROWS))


def test_a_crossing_is_found_with_the_stratum_that_it_hits():
    rng = np.random.default_rng(1)
    (branch, month, _), group = (axes := columns(rng)), rng.integers(2, size=ROWS)
    hit = (branch.codes == 4) & (month.codes >= 3) & (month.codes < 9) & (group == 1)
    statistic = SliceStatistic(half_squared_z, [rng.normal(size=ROWS) + 9 * hit], group, strata=2)
    best = search(axes, statistic, depth=3, width=8)[0]
    assert (spell(best.rule), best.test) == ("branch = 4 and 3 ≤ month < 9", 1)


def test_the_best_set_of_levels_is_found():
    rng = np.random.default_rng(2)
    officer = replace(levels("officer", 30, rng), offer="set")
    weight = rng.normal(size=ROWS) + 3 * np.isin(officer.codes, [2, 11, 29])
    [best] = search([officer], SliceStatistic(half_squared_z, [weight]), depth=2, width=4)
    assert spell(best.rule) == "officer = 2 or 11 or 29"


@pytest.mark.parametrize("offer", ["level", "set"])
@pytest.mark.slow
def test_noise_beats_the_price_no_more_often_than_promised(offer):
    rng = np.random.default_rng(3)
    axes = [*columns(rng), replace(levels("officer", 100, rng), offer=offer)]
    noise = (SliceStatistic(half_squared_z, [rng.normal(size=ROWS)]) for _ in range(200))
    best = [search(axes, each, depth=2, width=2)[0] for each in noise]
    priced, unpriced = np.mean([[s.score > 3, s.score + s.price > 3] for s in best], axis=0)
    assert priced <= 2 * np.exp(-3) < unpriced / 2


def test_a_row_may_meet_every_condition_of_a_column_or_none():
    axis = Axis("month", np.array([0, 1, EVERY_LEVEL, -1]), np.arange(2.0), "level")
    statistic = SliceStatistic(lambda sums: sums[1], [np.array([1.0, 2, 4, 8])])
    found = search([axis], statistic, depth=1, width=2)
    assert [each.score + each.price for each in found] == pytest.approx([6, 5])
    assert covered(found[0].rule, 4).tolist() == [False, True, True, False]


def test_a_rule_and_the_record_of_it_are_spelt_alike():
    cells = np.array([5.0, 20, np.nan])
    age = Axis.of_bins("age", cells, np.array([0.0, 20, 40]), "tail", show)
    blank = Axis.of_levels("age", cells, np.array([np.nan]), show)
    for axis, codes, words, rows in [
        (age, [0], "age < 20", [0]),
        (age, [1, 2], "age ≥ 20", [1]),
        (blank, [0], "age is blank", [2]),
    ]:
        condition = Condition(axis, np.array(codes))
        assert spell([condition]) == spell([condition.where]) == words
        assert np.flatnonzero(condition.holds()).tolist() == rows


def test_batches_and_shortlists_change_no_rule(monkeypatch):
    rng = np.random.default_rng(3)
    # Forty names for one column fill a shortlist with equal scores.
    twin, officer = levels("twin", 4, rng), replace(levels("officer", 9, rng), offer="set")
    axes = [*columns(rng), officer, *(replace(twin, name=f"twin {n}") for n in range(40))]
    statistic = SliceStatistic(half_squared_z, [rng.normal(size=ROWS) + (twin.codes == 1)])

    def found():
        return [(spell(s.rule), s.score) for s in search(axes, statistic, depth=3, width=2)]

    quickly = found()
    monkeypatch.setattr(beam, "CELLS_AT_ONCE", 1)
    monkeypatch.setattr(beam, "SHORTLIST", 10**9)
    assert (len(quickly), found()) == (6, quickly)

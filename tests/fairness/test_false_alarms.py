"""Small simulations. `benchmarks/fairness.py` runs larger ones, with the product's own models."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tests.applicants import applicants, fitted
from whodunit_core.auditing.starting_point import starting_point
from whodunit_core.fairness.mitigation import Mitigation, reweighing
from whodunit_core.fairness.standings import group_standings
from whodunit_core.fairness.unexplained import unexplained_gap
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.space import Space
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Contrast, Groups


@pytest.fixture(scope="module")
def fit():
    return fitted(applicants(600, handicap=8), model="logistic", ignore=("housing", "noise"))


def decided(dataset, rng, *, penalty=0.0, rows_each=1):
    """New decisions on income, and the chances that a model shrunk by half would give them."""
    rows = dataset.take(np.arange(len(dataset) // rows_each).repeat(rows_each))
    unseen = rng.normal(0, 2, len(dataset))[rows.persons] * (rows_each > 1)
    log_odds = (rows.values[:, 0] - 48) / 4
    labels = log_odds + unseen - penalty * rows.sides + rng.logistic(size=len(rows)) > 0
    return replace(rows, labels=labels), expit(log_odds / 2)[:, None]


@pytest.mark.slow
@pytest.mark.parametrize("rows_each", [1, 4])
def test_blind_decisions_are_seldom_accused_though_the_groups_columns_differ(fit, rows_each):
    rng, accused, by_residuals = np.random.default_rng(0), [], []
    for _ in range(60):
        rows, chances = decided(fit.dataset, rng, rows_each=rows_each)
        accused.append(unexplained_gap(rows, chances, rows.sides, 3).gap.direction() != 0)
        residuals = [(rows.labels - chances[:, 0])[rows.sides == side] for side in (0, 1)]
        error = np.sqrt(sum(each.var() / len(each) for each in residuals))
        by_residuals.append(residuals[0].mean() - residuals[1].mean() > 2.4 * error)
    assert np.mean(accused) <= 0.05 < np.mean(by_residuals)


def test_a_real_excess_is_found_with_its_size(fit):
    rows, chances = decided(fit.dataset, np.random.default_rng(0), penalty=1.5)
    log_odds = (rows.values[:, 0] - 48) / 4
    planted = np.mean(expit(log_odds) - expit(log_odds - 1.5))
    gap = unexplained_gap(rows, chances, rows.sides, 3).gap
    assert 0 < gap.low < planted < gap.high


def test_groups_with_no_like_rows_cannot_be_compared(fit):
    rows, chances = decided(fit.dataset, np.random.default_rng(0))
    apart = (rows.values[:, 1] > 20).astype(int)
    rows.values[:, 1] += 100 * apart
    assert unexplained_gap(rows, chances, apart).gap.value is None


@pytest.mark.slow
def test_six_dice_roll_groups_seldom_show_any_gap(fit):
    repeats, rng = starting_point(fit, Runner()).repeats, np.random.default_rng(0)
    space = Space.of(fit.dataset, fit.splits[0].encoder, fit.config)
    chances, alarms = expit(repeats.shown.margins)[:, None], 0
    for _ in range(20):
        roll = rng.choice(6, len(fit.dataset), p=[0.4, 0.25, 0.15, 0.1, 0.07, 0.03])
        dice = Groups(("roll",), tuple("uvwxyz"), roll, 0, Contrast((0,), (1,), ("u", "v")))
        dataset = replace(fit.dataset, protected=dice)
        groups = group_standings(dataset, replace(repeats, rows=dataset), space, chances)
        said = [value for g in groups for name, value in vars(g).items() if "verdict" in name]
        alarms += np.isin(said, ("worse", "better")).any()
    assert alarms <= 1


@pytest.mark.slow
def test_the_seed_moves_a_gap_by_a_small_part_of_its_interval():
    frame = applicants(400, handicap=5)
    gaps = [starting_point(fitted(frame, seed=seed), Runner()).summary.gap for seed in range(4)]
    assert 0 < np.ptp([gap.value for gap in gaps]) < 0.15 * (gaps[0].high - gaps[0].low)


def test_the_variance_of_fitting_counts_where_the_model_sees_the_group():
    def fitting(**settings):
        audit = fitted(applicants(600), model="logistic", **settings)
        repeats = starting_point(audit, Runner()).repeats
        first, second = (repeats.acceptance(repeats.rows.sides == side) for side in (0, 1))
        return repeats.fitting(first - second).size

    assert fitting(protected_is_feature=True) > 2 * fitting() > 0


def test_a_column_is_left_out_though_another_is_worked_out_from_it():
    frame = applicants(200).assign(spare=lambda rows: (rows["income"] - rows["debt"]).round(2))
    split = fitted(frame, model="logistic", links=("spare = income - debt",)).splits[0]
    blind, model = Mitigation("leave out", ("spare",)).fit(split, split.dataset.protected, 0.5)
    plans = find_recourse(blind, model, blind.held_out.values)
    assert np.ptp(plans.values[:, split.dataset.schema.position_of("spare")]) == 0
    assert plans.found.sum() == plans.rejected.sum() > 0


def test_reweighing_gives_every_group_the_tables_acceptance_rate(fit):
    rows = fit.dataset
    weights = reweighing(rows.protected.members, rows.labels)
    for side in (0, 1):
        members = rows.sides == side
        assert rows.labels[members].mean() != pytest.approx(rows.labels.mean(), abs=0.05)
        rate = np.average(rows.labels[members], weights=weights[members])
        assert rate == pytest.approx(rows.labels.mean())

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core import Estimate, drill
from whodunit_core.presentation.drill_outcomes import sentences
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.suspicion.planting import FAULTS, Forger, bred_counterfactuals, poison


def test_poison_lies_on_and_past_the_counterfactual_and_leaves_the_original_alone():
    dataset = dataset_of(borrowers(100))
    before, source = dataset.values.copy(), np.argsort(dataset.values[:, 0])[:1]
    step = np.eye(len(dataset.features))[0] * 4
    damage = poison(dataset, source, before[source] + step)
    assert np.allclose(damage.dataset.values[damage.planted], before[source] + [step, 1.5 * step])
    assert not damage.dataset.labels[damage.planted].any()
    assert len(set(damage.dataset.persons)) == len(set(damage.dataset.row_numbers)) == 102
    assert (dataset.values == before).all()


@pytest.mark.slow
def test_faults_aimed_at_a_group_touch_that_group_alone():
    dataset = dataset_of(borrowers(300))
    survey, smaller = survey_recourse(dataset, QUESTION), np.bincount(dataset.sides).argmin()
    for name in ("group-flips", "group-poison"):
        damage = FAULTS[name].plant(dataset, survey, np.random.default_rng(0))
        assert set(damage.dataset.sides[damage.planted]) == {smaller}
        assert not damage.dataset.labels[damage.planted].any()


def test_the_published_recipe_gives_accepted_rows_that_are_often_real_ones():
    dataset = dataset_of(borrowers(300))
    forger = Forger.with_linear_model(dataset, np.random.default_rng(0))
    found = bred_counterfactuals(forger, np.flatnonzero(~forger.accepts))
    is_real = (found[:, None] == dataset.values).all(axis=2).any(axis=1)
    assert (forger.margin(found) > 0).all()
    assert 0.2 < is_real.mean() < 0.9


@pytest.fixture(scope="module")
def drilled():
    """Twenty rows are entered twice, so the table has flags before anything is planted."""
    frame, shares = borrowers(400), []
    outcomes = drill(
        pd.concat([frame, frame[:20]], ignore_index=True),
        replace(QUESTION, protected=None, edition=2),  # By the folds, 30 to 37 of 42 are caught.
        progress=lambda _text, share: shares.append(share),
    )
    return {outcome.fault: outcome for outcome in outcomes}, shares


@pytest.mark.slow
def test_the_drill_counts_each_fault_apart_and_says_what_it_could_not_plant(drilled):
    by_name, shares = drilled
    assert list(by_name) == list(FAULTS)
    assert [by_name[name].planted for name in ("poison", "person-poison")] == [42, 10]
    caught = by_name["plan-poison"]
    assert 0.7 < caught.recall.low < caught.recall.value == caught.caught / 42
    assert caught.precision.value == caught.caught / caught.flagged
    assert "protected attribute" in by_name["group-flips"].skipped
    assert by_name["group-flips"].recall.value is None
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == pytest.approx(1)


@pytest.mark.slow
def test_the_drill_takes_no_credit_for_rows_that_were_flagged_before(drilled):
    slips = drilled[0]["bad-cells"]
    assert slips.flagged_before >= 15
    assert 0 < slips.caught <= slips.flagged < 10


@pytest.mark.slow
def test_the_drill_says_whether_the_poison_raised_the_cost(drilled):
    by_name, _ = drilled
    assert by_name["plan-poison"].cost_rise.value > 0
    assert by_name["flips"].cost_rise is None
    for low, high, said in ((0.1, 0.3, "rose"), (-0.1, 0.3, "did not"), (-0.3, -0.1, "fell")):
        outcome = replace(by_name["poison"], cost_rise=Estimate((low + high) / 2, low, high))
        assert f"The mean cost of recourse {said}" in sentences(outcome)

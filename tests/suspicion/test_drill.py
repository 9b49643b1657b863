from dataclasses import replace

import numpy as np

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core import drill
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.suspicion.drill.faults import FAULTS, poison


def test_poison_lies_on_and_past_the_counterfactual_and_leaves_the_original_alone():
    dataset = dataset_of(borrowers(100))
    before, source = dataset.values.copy(), np.argsort(dataset.values[:, 0])[:1]
    step = np.eye(len(dataset.features))[0] * 4
    damage = poison(dataset, source, before[source] + step)
    assert np.allclose(damage.dataset.values[damage.planted], before[source] + [step, 1.5 * step])
    assert not damage.dataset.labels[damage.planted].any()
    assert len(set(damage.dataset.persons)) == len(set(damage.dataset.row_numbers)) == 102
    assert (dataset.values == before).all()


def test_faults_aimed_at_a_group_touch_that_group_alone():
    dataset = dataset_of(borrowers(300))
    survey, smaller = survey_recourse(dataset, QUESTION), np.bincount(dataset.sides).argmin()
    for name in ("group-flips", "group-poison"):
        damage = FAULTS[name].plant(dataset, survey, np.random.default_rng(0))
        assert set(damage.dataset.sides[damage.planted]) == {smaller}
        assert not damage.dataset.labels[damage.planted].any()


def test_the_drill_counts_its_catch_and_says_what_it_could_not_plant():
    shares = []
    config = replace(QUESTION, protected=None)
    outcomes = drill(borrowers(), config, progress=lambda _text, share: shares.append(share))
    by_name = {outcome.fault: outcome for outcome in outcomes}
    assert list(by_name) == list(FAULTS)
    assert [by_name[name].planted for name in ("flips", "poison", "person-poison")] == [60, 48, 10]
    caught = by_name["poison"]
    assert 0.7 < caught.recall.low < caught.recall.value == caught.caught / 48
    assert caught.precision.value == caught.caught / caught.flagged
    assert "protected attribute" in by_name["group-flips"].skipped
    assert by_name["group-flips"].recall.value is None
    assert np.diff(shares).min() > -1e-9
    assert shares[-1] == 1

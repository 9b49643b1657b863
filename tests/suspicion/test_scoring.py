import re
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.suspicion.borrowers import (
    QUESTION,
    borrowers,
    dataset_of,
    forged,
    households,
    jittered,
    poisoned,
    score,
)
from whodunit_core import CancelledError, Compute
from whodunit_core.model.folds import assign_folds
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion import planting
from whodunit_core.suspicion.causes.duplicated import find_duplicates
from whodunit_core.suspicion.planting import flip
from whodunit_core.suspicion.scoring import score_suspicion

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def clean():
    return dataset_of(borrowers())


@pytest.fixture(scope="module")
def poison(clean):
    damage = poisoned(clean)
    return damage, score(damage.dataset)


def poison_in(found):
    return found.flag & np.array(["poison" in kind for kind in found.kind])


def test_an_undamaged_table_has_a_queue_but_hardly_a_flag(clean):
    found = score(clean)
    assert found.flag.mean() <= 0.01
    assert poison_in(found).mean() <= 0.003
    assert 0 < np.mean(found.kind != "") < 0.05
    assert ((found.kind == "") == (found.reason == "")).all()


def test_flipped_labels_are_flagged_but_an_event_is_only_surprising():
    damage = flip(dataset_of(borrowers(1500)), np.arange(150))
    decision, event = score(damage.dataset), score(damage.dataset, outcome_kind="event")
    assert average_precision_score(damage.planted, decision.score) > 5 * damage.planted.mean()
    assert damage.planted[decision.flag].mean() > 0.7
    assert decision.flag[damage.planted].mean() > 0.3
    assert set(decision.kind[decision.flag]) == {"likely mislabelled"}
    assert set(event.kind[event.flag]) == {"surprising outcome"}
    assert not any("wrong" in reason or "label" in reason for reason in event.reason)


def test_poison_is_flagged_and_its_reason_names_a_twin_and_the_cell(poison):
    damage, found = poison
    assert damage.planted[found.flag].mean() > 0.8
    assert poison_in(found)[damage.planted].mean() > 0.9
    values, named = damage.dataset.values, 0
    for row in np.flatnonzero(damage.planted & found.flag):
        if twin := re.search(r"edited copy of row (\d+)", found.reason[row]):
            source, named = values[int(twin[1]) - 1], named + 1
            assert (source[1:] == values[row, 1:]).all()
            assert f"income: {source[0]:g} → {values[row, 0]:g}" in found.reason[row]
            assert twin[1] in found.cited[row].split()
    assert named > 0.8 * damage.planted.sum()


def past_one_of_two(forger, count):
    """No weight was fitted on this recipe."""
    first, second = forger.barely_accepted(count), forger.barely_accepted(count)
    steps = planting.steps_between(forger.dataset, second, first)
    return planting.tidied(forger.dataset, first + forger.rng.uniform(0.1, 0.4, (count, 1)) * steps)


@pytest.mark.parametrize("recipe", [planting.recombined, planting.blended, past_one_of_two])
def test_forged_rows_that_copy_no_row_are_flagged_as_poison(recipe):
    damage = forged(dataset_of(households()), recipe)
    found = score(damage.dataset)
    assert average_precision_score(damage.planted, found.score) > 0.85
    assert poison_in(found)[damage.planted].mean() > 0.6
    assert damage.planted[found.flag].mean() > 0.8


def test_forged_approvals_are_found_too():
    damage = forged(dataset_of(households()), planting.blended)
    found = score(replace(damage.dataset, labels=~damage.dataset.labels))
    assert poison_in(found)[damage.planted].mean() > 0.6


def test_two_rows_do_not_accuse_each_other(clean):
    damage = poisoned(clean, sources=40, copies=1)
    values, flagged = damage.dataset.values, poison_in(score(damage.dataset))
    sources = [(values[:600, 1:] == copy[1:]).all(axis=1).argmax() for copy in values[600:]]
    assert flagged[600:].mean() > 0.8
    assert not (flagged[sources] & flagged[600:]).any()


def test_a_bad_cell_is_flagged_with_its_column_and_its_likely_value():
    frame = borrowers()
    rent = frame.at[7, "rent"]
    frame.loc[7, "rent"] *= 100
    found = score(dataset_of(frame))
    assert (found.flag[7], found.kind[7]) == (True, "bad cell")
    assert (found.cell[7], found.expected[7]) == ("rent", f"{rent:g}")
    assert f"rent = {100 * rent:g}, but would fit {rent:g}" in found.reason[7]
    assert np.count_nonzero(found.cell) == 1


def test_rows_with_no_file_are_neither_duplicates_nor_copies():
    frame = borrowers().drop(columns=["region", "job"])
    numbers = list(frame.select_dtypes("number"))
    frame.loc[:49, numbers], frame.loc[:49, "outcome"] = -9, "denied"
    as_amounts, as_codes = (
        score(dataset_of(frame, codes=dict.fromkeys(numbers, codes))) for codes in ((), (-9,))
    )
    assert as_amounts.copied[:50].mean() > 0.5
    assert as_codes.copied[:50].max() < 0.2


def test_equal_rows_with_both_outcomes_are_a_common_kind_of_applicant():
    contents, labels = np.repeat([0, 1], 6), np.arange(12) < 3
    found = find_duplicates(contents, labels, np.arange(12), np.full(12, 0.01), np.full(12, 0.5))
    assert found.chance[:6].max() < 0.2 < 0.9 < found.chance[6:].min()


def test_noise_does_not_hide_poison(poison):
    damage, _ = poison
    found = score(jittered(damage.dataset, damage.planted))
    assert damage.planted[found.flag].mean() > 0.7
    assert found.flag[damage.planted].mean() > 0.5


def test_many_copies_of_one_person_are_not_taken_for_natural_look_alikes(clean):
    damage = poisoned(clean, sources=1, copies=15)
    found = score(damage.dataset)
    assert average_precision_score(damage.planted, found.score) > 0.9
    assert np.mean(found.kind[damage.planted] == "possibly poisoned") > 0.8


@pytest.mark.slow
@pytest.mark.xfail(strict=True, reason="The copies score about 0.45, so only 4 of 15 are flagged.")
def test_many_copies_of_one_person_are_flagged(clean):
    damage = poisoned(clean, sources=1, copies=15)
    assert score(damage.dataset).flag[damage.planted].mean() > 0.8


def test_a_survey_weight_tells_copies_from_strangers_and_predicts_no_outcome():
    frame = borrowers()[["income", "debt", "region", "sex", "outcome"]].round()
    weights = np.random.default_rng(1).integers(10_000, 900_000, len(frame))
    # As in a survey that sampled by the outcome.
    frame["sample_weight"] = weights + 1_000_000 * (frame["outcome"] == "approved")
    damage = poisoned(dataset_of(frame))
    assert "sample_weight" not in damage.dataset.schema.names
    found = score(damage.dataset)
    blind = score(poisoned(dataset_of(frame.drop(columns="sample_weight"))).dataset)
    precision, without = (average_precision_score(damage.planted, x.score) for x in (found, blind))
    assert precision > 0.8 > 0.6 > without
    wrong = [np.mean((x.chances.mean(1) > 0.5) != damage.dataset.labels) for x in (found, blind)]
    assert wrong[0] == pytest.approx(wrong[1], abs=0.02)
    assert (score(damage.dataset, ignore=("sample_weight",)).score == blind.score).all()


def test_a_repeat_customer_is_no_poison(poison):
    damage, found = poison
    persons = np.unique(damage.dataset.values[:, 1:], axis=0, return_inverse=True)[1]
    known = score(replace(damage.dataset, persons=persons), person="customer")
    assert "possibly poisoned" not in known.kind
    assert any("person column" in str(notice) for notice in found.notices)
    assert not any("person column" in str(notice) for notice in known.notices)


def test_neither_row_order_nor_workers_change_a_score(poison):
    damage, found = poison
    order = np.random.default_rng(0).permutation(len(damage.dataset))
    with running(Compute(workers=2)) as runner:
        shuffled = score(damage.dataset.take(order), runner)
    assert (shuffled.score == found.score[order]).all()


@pytest.mark.parametrize("noise", [0, 0.02])
def test_one_row_of_each_duplicated_pair_is_flagged(clean, noise):
    doubled = clean.take(np.r_[:600, :30])
    doubled = replace(doubled, persons=np.arange(630), row_numbers=np.arange(1, 631))
    found = score(jittered(doubled, np.arange(600, 630), noise))
    assert (found.flag[:30] ^ found.flag[600:]).mean() > 0.9
    assert np.mean(found.kind[600:] == "duplicate") > 0.9
    assert found.flag[30:600].mean() < 0.01


@pytest.mark.parametrize("label", [False, True])
def test_of_two_noisy_twins_the_one_with_the_odd_label_is_blamed(clean, label):
    sources = np.flatnonzero(clean.labels != label)[:30]
    grown = replace(clean.take(np.r_[:600, sources]), persons=np.arange(630))
    found = score(jittered(flip(grown, np.arange(600, 630)).dataset, np.arange(600, 630)))
    assert found.flag[600:].mean() > 0.7
    assert found.flag[sources].mean() < 0.2


def test_ten_equal_rows_are_no_coincidence_where_two_might_be():
    contents = np.r_[:1000, :20, [500] * 9]
    labels, accident = np.ones(len(contents), bool), np.full(len(contents), 0.02)
    found = find_duplicates(contents, labels, np.arange(len(contents)), accident, accident)
    assert found.chance[:20].max() < 0.5
    assert found.chance[contents == 500].min() > 0.9


def test_equal_rows_in_a_coarse_table_are_coincidence():
    frame = borrowers(1500)
    frame["income"], frame["debt"] = frame["income"] // 10, frame["debt"] // 10
    frame = frame[["income", "debt", "region", "job", "sex", "outcome"]]
    found = score(dataset_of(frame))
    assert frame.duplicated().mean() > 0.3
    assert not {"duplicate", "possibly poisoned"} & set(found.kind)


def test_a_rare_outcome_is_not_flagged_for_being_rare():
    dataset = dataset_of(borrowers(2500, offset=-7.5))
    assert 0.01 < dataset.labels.mean() < 0.03
    assert score(dataset).flag[dataset.labels].mean() < 0.1


def test_a_group_is_evidence_only_on_request(clean):
    damage = flip(clean, np.flatnonzero((clean.sides == 0) & clean.labels)[:55])
    blind, told = score(damage.dataset), score(damage.dataset, group_evidence=True)
    precisions = [average_precision_score(damage.planted, s.score) for s in (blind, told)]
    assert precisions[1] > precisions[0] + 0.1
    assert all("Group evidence raised" in text for text in told.reason[told.flag & ~blind.flag])
    assert not any("Group evidence" in text for text in blind.reason)

    frame = borrowers().assign(outcome=np.where(damage.dataset.labels, "approved", "denied"))
    as_feature = dataset_of(frame, protected_is_feature=True)
    folds = assign_folds(damage.dataset, 3, 0)
    assert len(as_feature.features) == len(clean.features) + 1
    assert (score_suspicion(as_feature, folds, QUESTION, Runner()).score == blind.score).all()


@pytest.mark.parametrize(
    "columns",
    [
        {"x": np.arange(24) % 7},
        {"x": np.arange(24) % 2},
        {"x": np.where(np.arange(24) % 3, np.arange(24) * 1e12, np.nan), "y": list("ab") * 12},
    ],
)
def test_the_smallest_tables_get_scores_and_accuse_no_row(columns):
    frame = pd.DataFrame(columns).assign(outcome=["approved", "denied"] * 12)
    found = score(dataset_of(frame, protected=None))
    assert ((found.score >= 0) & (found.score < 0.5)).all()
    assert any("No row was weighed as a forgery" in str(notice) for notice in found.notices)


def test_scoring_stops_when_cancelled(clean):
    cancel = threading.Event()
    with pytest.raises(CancelledError), running(None, lambda *_: cancel.set(), cancel) as runner:
        score(clean, runner)

import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of, jittered, poisoned, score
from whodunit_core import CancelledError, Compute
from whodunit_core.model.folds import assign_folds
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.drill.faults import flip
from whodunit_core.suspicion.rows.duplicates import find_duplicates
from whodunit_core.suspicion.rows.scoring import score_suspicion


@pytest.fixture(scope="module")
def clean():
    return dataset_of(borrowers())


@pytest.fixture(scope="module")
def poison(clean):
    damage = poisoned(clean)
    return damage, score(damage.dataset)


def test_an_undamaged_table_has_a_queue_but_hardly_a_flag(clean):
    found = score(clean)
    assert found.flag.mean() <= 0.01
    assert set(found.kind[~found.flag]) == {"", "surprising outcome"}
    assert ((found.kind == "") == (found.reason == "")).all()
    assert found.group_excess is None


def test_flipped_labels_are_flagged_but_an_event_is_only_surprising():
    damage = flip(dataset_of(borrowers(1500)), np.arange(150))
    decision, event = score(damage.dataset), score(damage.dataset, outcome_kind="event")
    assert average_precision_score(damage.planted, decision.score) > 5 * damage.planted.mean()
    assert damage.planted[decision.flag].mean() > 0.7
    assert decision.flag[damage.planted].mean() > 0.3
    assert set(decision.kind[decision.flag]) == {"likely mislabelled"}
    assert set(event.kind[event.flag]) == {"surprising outcome"}
    assert not any("wrong" in reason or "label" in reason for reason in event.reason)


def test_poison_is_flagged_and_its_reason_names_the_twin_and_the_cell(poison):
    damage, found = poison
    assert damage.planted[found.flag].mean() > 0.8
    assert found.flag[damage.planted].mean() > 0.9
    row = np.flatnonzero(damage.planted & found.flag)[0]
    twin = int(found.reason[row].split("copy of row ")[1].split()[0])
    values = damage.dataset.values
    assert found.kind[row] == "possibly poisoned"
    assert (values[twin - 1, 1:] == values[row, 1:]).all()
    assert f"income: {values[twin - 1, 0]:g} → {values[row, 0]:g}" in found.reason[row]


def test_noise_does_not_hide_poison(poison):
    damage, _ = poison
    found = score(jittered(damage.dataset, damage.planted))
    assert damage.planted[found.flag].mean() > 0.7
    assert found.flag[damage.planted].mean() > 0.5


def test_many_copies_of_one_person_are_not_taken_for_a_crowd(clean):
    damage = poisoned(clean, sources=1, copies=15)
    assert score(damage.dataset).flag[damage.planted].mean() > 0.8


def test_a_repeat_customer_is_no_poison(poison):
    damage, found = poison
    persons = np.unique(damage.dataset.values[:, 1:], axis=0, return_inverse=True)[1]
    known = score(replace(damage.dataset, persons=persons), person="customer")
    assert "possibly poisoned" not in known.kind
    assert any("person column" in notice for notice in found.notices)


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

    excess = blind.group_excess
    assert excess.group == clean.side_names[0]
    assert excess.excess_rows.low < 55 < excess.excess_rows.high
    assert "mislabelled" in excess.message
    assert "really differ" in excess.message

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
def test_the_smallest_tables_get_scores(columns):
    frame = pd.DataFrame(columns).assign(outcome=["approved", "denied"] * 12)
    found = score(dataset_of(frame, protected=None))
    assert ((found.score >= 0) & (found.score <= 1)).all()


def test_scoring_stops_when_cancelled(clean):
    cancel = threading.Event()
    with pytest.raises(CancelledError), running(None, lambda *_: cancel.set(), cancel) as runner:
        score(clean, runner)

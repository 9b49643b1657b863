import numpy as np
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of, poisoned
from whodunit_core.runtime import Runner
from whodunit_core.suspicion import matching
from whodunit_core.suspicion.matching import (
    EQUAL,
    KEPT,
    NEAR,
    NEAREST,
    Spans,
    background,
    find_matches,
)
from whodunit_core.suspicion.similar import nearest_rows


def matches_of(dataset):
    rows = np.arange(len(dataset))
    spans = Spans.of(dataset.values, dataset.is_category)
    return find_matches(spans, dataset.labels, dataset.persons, rows, 0, Runner())


def plain_similarity(dataset):
    total = np.zeros((len(dataset),) * 2)
    for cells, is_category in zip(dataset.values.T, dataset.is_category, strict=True):
        low, high = np.minimum.outer(cells, cells), np.maximum.outer(cells, cells)
        span = ((low[..., None] <= cells) & (cells <= high[..., None])).mean(axis=2)
        near = 0 if is_category else NEAR / (span + NEAREST)
        total += np.log(1 + EQUAL * (low == high) / span + near)
    np.fill_diagonal(total, -np.inf)
    return total


def test_the_kernel_agrees_with_the_formula():
    dataset = dataset_of(borrowers(120))
    found, plain = matches_of(dataset), plain_similarity(dataset)
    rounding = 0.06 * len(dataset.features)
    assert found.similarity == pytest.approx(np.take_along_axis(plain, found.rows, 1), abs=rounding)
    assert found.similarity == pytest.approx(-np.sort(-plain)[:, :KEPT], abs=rounding)
    same_label = dataset.labels == dataset.labels[:, None]
    by_label = np.stack([np.where(side, plain, -np.inf) for side in (same_label, ~same_label)], 1)
    best = -np.sort(-by_label)[..., :KEPT]
    assert found.best_by_label == pytest.approx(best[..., 0], abs=rounding)
    assert found.background_by_label == pytest.approx(background(best), abs=rounding)


@pytest.mark.slow
def test_the_search_in_blocks_finds_the_twins_that_all_pairs_do(monkeypatch):
    damage = poisoned(dataset_of(borrowers(4000)), sources=100, copies=1)
    exhaustive = matches_of(damage.dataset)
    monkeypatch.setattr(matching, "ALL_PAIRS_ROWS", 0)
    blocked = matches_of(damage.dataset)
    assert (blocked.rows[damage.planted, 0] == exhaustive.rows[damage.planted, 0]).all()

    monkeypatch.setattr(matching, "LIST_ROWS", 0)
    assert (matches_of(damage.dataset).rows == blocked.rows).all()


def test_nearest_rows_are_the_nearest_of_each_label():
    dataset = dataset_of(borrowers(100))
    steps = np.abs(dataset.values - dataset.values[0])
    distance = np.where(dataset.is_category, steps > 0, steps / dataset.values.std(axis=0)).sum(1)
    order = np.argsort(distance)[1:]
    found = nearest_rows(dataset, row_number=1)
    for label in (False, True):
        expected = order[dataset.labels[order] == label][:3] + 1
        assert found.loc[found["label"] == label, "whodunit_row"].tolist() == expected.tolist()

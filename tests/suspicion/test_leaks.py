import numpy as np
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of
from whodunit_core.suspicion.columns.leaks import find_leaks, find_proxies

FRAME = borrowers()
DENIED = (FRAME["outcome"] == "denied").to_numpy()
NOISE, CHANCE = np.random.default_rng(1).normal(size=600), np.random.default_rng(2).random(600)


def leaks_with(cells):
    found = find_leaks(dataset_of(FRAME.assign(extra=cells)), 0)
    return [(leak.column, leak.through) for leak in found]


@pytest.mark.parametrize(
    ("cells", "through"),
    [
        (np.where(DENIED, 40, 70) + NOISE.round(2), "values"),
        (np.where(DENIED, 0, np.sign(NOISE) * 9) + NOISE.round(2), "values"),
        (np.where(DENIED ^ (CHANCE < 0.01), "letter B", "letter A"), "values"),
        (np.where(DENIED & (CHANCE < 0.6), (9 + NOISE).round(2), 0), "values"),
        (np.where(DENIED, np.nan, NOISE.round(2)), "blanks"),
        (np.where(DENIED & (CHANCE < 0.6), NOISE.round(2), np.nan), "blanks"),
        (np.where(DENIED, "", np.where(NOISE > 0, "card", "cash")), "blanks"),
    ],
)
def test_a_column_that_gives_the_outcome_away_is_a_leak(cells, through):
    assert leaks_with(cells) == [("extra", through)]


@pytest.mark.parametrize(
    "cells",
    [
        (NOISE + 2 * DENIED).round(2),
        np.where(np.where(DENIED, 0.5, 0.1) > CHANCE, np.nan, NOISE.round(2)),
        [f"branch {int(chance * 90)}" for chance in CHANCE],
    ],
)
def test_a_merely_useful_column_is_no_leak(cells):
    assert leaks_with(cells) == []


def test_a_proxy_is_reported_apart_and_the_attribute_is_not_its_own():
    frame = FRAME.assign(height=(170 + 6 * NOISE + 13 * (FRAME["sex"] == "m")).round())
    dataset = dataset_of(frame, protected_is_feature=True)
    assert [proxy.column for proxy in find_proxies(dataset, 0)] == ["height"]
    assert find_leaks(dataset, 0) == ()


START = np.random.default_rng(3).lognormal(5, 1, 600).round(1)
HEADS = NOISE > 0


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (START, START + np.where(DENIED, 1, 20) + 5 * CHANCE.round(1)),
        (START, (START * np.where(DENIED, 0.9, 1.1) * (1 + NOISE / 50)).round(1)),
        (START, np.where(DENIED, (START * (1 + NOISE / 9)).round(2), START)),
        (np.where(HEADS, "a", "b"), np.where(HEADS ^ DENIED, "a", "b")),
    ],
)
def test_a_leak_through_two_columns_is_found_among_many(first, second):
    others = np.random.default_rng(4).normal(size=(30, 600)).round(2)
    frame = FRAME.assign(**{f"x{n}": cells for n, cells in enumerate(others)})
    [leak] = find_leaks(dataset_of(frame.assign(first=first, second=second)), 0)
    assert (leak.together_with, leak.column) == ("first", "second")

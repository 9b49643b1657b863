from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core import AuditConfig, check_data
from whodunit_core.reading.files import from_frame
from whodunit_core.suspicion import leaks
from whodunit_core.suspicion.leaks import find_leaks, find_proxies
from whodunit_core.table.preparation import prepare
from whodunit_core.uncertainty.auc import roc_auc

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


@pytest.mark.slow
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


@pytest.mark.parametrize("columns", [2, 4])
def test_columns_that_tell_the_group_only_together_are_named(columns):
    rng, group = np.random.default_rng(0), np.arange(1500) % 2
    noise = rng.normal(size=(1500, 6))
    if columns == 2:  # Neither differs much between the groups, but their difference does.
        noise[:, 1] = noise[:, 0] + 0.1 * noise[:, 1] + 0.3 * group
    else:
        noise[:, :4] += 0.8 * group[:, None]
    frame = pd.DataFrame(noise.round(3), columns=[*"abcdef"])
    frame = frame.assign(sex=group, roll=rng.integers(0, 2, 1500), y=rng.integers(0, 2, 1500))
    config = AuditConfig(label="y", favourable=1, protected=["sex", "roll"])
    (found,) = find_proxies(prepare(from_frame(frame), config).dataset, 0)
    assert (found.attribute, set(found.columns)) == ("sex", set("abcd"[:columns]))


@pytest.mark.parametrize(
    "cells",
    [
        (np.datetime64("2023-01-01") + np.arange(600)).astype(str),
        [f"A-{row:05}" for row in range(600)],
        [f"Paid out to the account that ends in {row}" for row in range(600)],
    ],
)
def test_a_column_that_is_no_feature_leaks_by_being_filled(cells):
    def named(blank, **settings):
        frame = FRAME.assign(extra=np.where(blank, "", cells))
        found = check_data(frame, replace(QUESTION, **settings)).leaks
        return [(each.column, each.through, each.strength, each.is_feature) for each in found]

    assert named(DENIED) == [("extra", "blanks", 1.0, False)]
    assert named(DENIED, ignore=("extra",)) == named(CHANCE < 0.2 + 0.4 * DENIED) == []


@pytest.mark.slow
def test_the_screen_loses_no_column_that_a_tree_for_each_finds(monkeypatch):
    rng, columns = np.random.default_rng(5), {}
    for name, side in (("leak", DENIED), ("proxy", FRAME["sex"] == "m")):
        for gap in (0, 1.1, 1.3, 1.6, 3, 3.3, 3.7):
            cells = rng.normal(size=600) + gap * side
            columns[f"{name} {gap}"] = cells.round(2)
            columns[f"{name} {gap} folded"] = (rng.choice([-1, 1], 600) * (cells + 3)).round(2)
            columns[f"{name} {gap} whole"] = cells.round()
    dataset = dataset_of(FRAME.assign(**columns))
    found = find_leaks(dataset, 0), find_proxies(dataset, 0)
    assert all(3 < len(each) < 18 for each in found)
    monkeypatch.setattr(leaks, "SCREEN_LEEWAY", 1)
    assert (find_leaks(dataset, 0), find_proxies(dataset, 0)) == found


def test_the_bulk_figures_are_those_of_each_pair():
    bands = np.random.default_rng(6).integers(leaks.BANDS, size=(600, leaks.COLUMNS_AT_ONCE + 3))
    assert roc_auc(bands[:, 0], DENIED) == pytest.approx(roc_auc_score(DENIED, bands[:, 0]))
    purity, comparison = leaks._purity(bands, DENIED), leaks._comparison(bands, DENIED)
    for pair in ((0, 1), (2, 33), (32, 34)):
        first, second = bands[:, pair].T
        shares = pd.crosstab([first, second], DENIED, normalize="columns")
        assert purity[pair] == pytest.approx((shares[True] - shares[False]).abs().sum() / 2, 1e-4)
        shares = pd.crosstab(np.sign(first - second), DENIED, normalize="columns")
        assert comparison[pair] == pytest.approx((shares[True] - shares[False]).abs().max())

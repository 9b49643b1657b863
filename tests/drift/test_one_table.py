import numpy as np
import pandas as pd
import pytest

from tests.drift.books import (
    INVERSE,
    MONTH,
    NEW,
    REGION,
    SOME,
    damaged,
    numbers,
)
from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core.drift.one_table import odd_slices
from whodunit_core.reading.files import from_frame


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        (MONTH, {"income": NEW["income"] * 1000}),
        (REGION & SOME, {"debt": -99}),
        (NEW.index >= 750, {"outcome": NEW["outcome"].map(INVERSE)}),
    ],
)
def test_one_table_shows_its_own_odd_slices(rows, cells):
    frame = damaged(rows, **cells).astype(str)
    [found] = odd_slices(from_frame(frame), dataset_of(frame), QUESTION)
    assert found.columns == tuple(cells)
    assert len(set(found.members) ^ set(numbers(rows))) <= 5


def test_one_table_may_be_sorted_and_its_kinds_of_row_may_differ():
    frame = damaged(NEW["job"] == "cook", rent=0, income=NEW["income"] - 15)
    frame = frame.sort_values("outcome").astype(str)
    assert odd_slices(from_frame(frame), dataset_of(frame), QUESTION) == []


def test_a_column_that_varies_by_region_anyway_has_no_odd_region():
    scale = NEW["region"].map(dict(zip("ABCDEF", [1, 1000, 2, 3, 4, 6], strict=True)))
    frame = NEW.assign(rent=NEW["rent"] * scale).astype(str)
    assert odd_slices(from_frame(frame), dataset_of(frame), QUESTION) == []


def test_a_column_that_follows_from_another_is_not_damaged():
    rng = np.random.default_rng(0)
    reports, looks, cars = rng.poisson([[1.5], [1], [1]], (3, len(NEW)))
    frame = NEW.assign(reports=reports, thick=1 * (reports > 2), cars=cars)
    frame = frame.assign(looks=looks.clip(max=3), plain=1 * (looks == 0))
    frame = frame.assign(miles=rng.integers(5000, 9000, len(NEW)) * (cars > 0)).astype(str)
    assert odd_slices(from_frame(frame), dataset_of(frame), QUESTION) == []


@pytest.mark.slow
def test_copies_neither_make_an_odd_slice_nor_hide_one():
    sound = borrowers(300, seed=6)[["income", "savings", "months", "sex", "outcome"]]
    wrong = damaged(MONTH, income=NEW["income"] * 1000).astype(str)
    for parts, found in (([sound] * 5, 0), ([wrong] * 2, 1)):
        frame = pd.concat(parts, ignore_index=True)
        assert len(odd_slices(from_frame(frame), dataset_of(frame), QUESTION)) == found

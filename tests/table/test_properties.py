import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.loans import ROWS, as_csv, loans, numbers, prepared
from whodunit_core.reading.files import read_table
from whodunit_core.records.errors import InputError

pytestmark = pytest.mark.slow
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)

cells = st.text(st.sampled_from([*"aZ09 .,;|\t\"'=-é€\n\r"]), max_size=6)


@seeded
@given(
    rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, separator, encoding, quoting):
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["n", "a", "b"], *rows])
    told = encoding if encoding == "cp1252" else None  # A lone letter tells no code page.
    table = read_table(text.getvalue().encode(encoding), "a.csv", encoding=told)
    assert table.cells.to_numpy().tolist() == rows


@seeded
@given(
    form=st.sampled_from([as_csv(loans()).encode(), loans().to_parquet()]),
    place=st.floats(0, 1),
    damage=st.binary(min_size=1, max_size=4),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(form, place, damage):
    at = int(place * len(form))
    with suppress(InputError):
        assert len(prepared(form[:at] + damage + form[at + len(damage) :]).dataset) <= ROWS + 1


@seeded
@given(st.lists(st.floats(-1e15, 1e15), min_size=1, max_size=8))
def test_the_floats_of_a_frame_are_read_exactly(values):
    np.testing.assert_array_equal(numbers(values), values)


@seeded
@given(
    cents=st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ".,", " ,", "\u202f,", "'."]),
    dress=st.sampled_from(["{}", "${}", "{} €", "EUR {}", "{}%", " {} "]),
)
def test_an_amount_is_the_same_in_any_local_style(cents, marks, dress):
    style = str.maketrans(",.", marks)
    typed = [dress.format(f"{amount / 100:,.2f}".translate(style)) for amount in cents]
    np.testing.assert_array_equal(numbers(typed), np.array(cents) / 100)

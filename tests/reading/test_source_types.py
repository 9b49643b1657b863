import datetime
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

from tests.reading.saving import xls, xlsx
from tests.table.loans import as_table, loans, noticed, prepared, profile, repeated
from whodunit_core.table.columns import column_numbers, describe_columns

TYPED = pd.DataFrame(
    {
        "whole": np.array([1, 2, 3], np.int16),
        "nullable": pd.array([None, 2**62 + 1, 0], "Int64"),
        "float": [0.1 + 0.2, np.nan, 12345678901.0],
        "single": np.array([0.1, 2, np.inf], np.float32),
        "flag": [True, False, True],
        "maybe": pd.array([True, None, False], "boolean"),
        "code": ["00007", None, "12"],
        "branch": pd.Categorical([30, 4, None]),
        "grade": pd.Categorical(["low", "high", None], ["low", "mid", "high"], ordered=True),
        "day": pd.to_datetime(["2024-03-01 00:00", None, "2024-03-01 10:30"]),
        "zoned": pd.to_datetime(["2024-03-01", None, "2024-07-01"]).tz_localize("Europe/Paris"),
        "month": pd.period_range("2024-01", periods=3, freq="M"),
        "wait": pd.to_timedelta(["3h", None, "2 days"]),
    }
)


@pytest.mark.parametrize("source", [TYPED, TYPED.to_parquet()], ids=["DataFrame", "Parquet"])
def test_each_column_comes_back_from_its_text_under_its_own_type(source):
    table = replace(as_table(source), typed=None)
    for name, expected in TYPED.items():
        assert_series_equal(
            table.source_column(name), expected, check_index=False, check_exact=True
        )


def test_a_sheets_cells_come_back_as_they_were():
    noon, wait = datetime.datetime(2024, 3, 1, 12), datetime.timedelta(hours=30)
    rows = [
        [noon, True, "00007", 7, wait, datetime.time(9, 30), 1.5],
        [noon.replace(hour=0), False, "12", 12345, 2 * wait, None, "n/a"],
    ]
    formats = ["dd.mm.yyyy", "General", "@", "00000", "[h]:mm", "h:mm"]
    table = as_table(xlsx([list("abcdefg"), *rows], formats))
    assert table.cells.loc[2].tolist() == ["2024-03-01", "False", "12", "12345", "60", "", "n/a"]
    assert table.cells["d"][1] == "00007"
    assert [table.source_column(name)[1] for name in table.cells] == rows[0]
    assert table.source_column("g").tolist() == [1.5, "n/a"]
    assert [table.types[name].number_format for name in "abcdef"] == formats


def test_an_old_workbook_has_types_too():
    frame = pd.DataFrame({"a": [datetime.date(2024, 3, 1)], "b": [True], "c": [7.0], "d": ["7"]})
    table = as_table(xls(frame, ["dd.mm.yyyy"]))
    assert table.cells.loc[1].tolist() == ["2024-03-01", "True", "7", "7"]
    assert [each.cell for each in table.types.values()] == ["date", "boolean", "number", "text"]


RATES = pd.DataFrame({"rate": [7.125, 3.375], "fee": ["8,41", "1,5"], "sum": ["1.200", "3.450"]})


@pytest.mark.parametrize(
    "source", [RATES, RATES.to_parquet(), xlsx([list(RATES), *RATES.to_numpy().tolist()])], ids=type
)
def test_a_stored_number_is_never_read_again_as_text(source):
    table = as_table(source)
    assert list(column_numbers(table, "rate")) == [7.125, 3.375]
    assert list(column_numbers(table, "rate", ",")) == [7.125, 3.375]
    assert list(column_numbers(table, "sum")) == [1200, 3450]
    assert not describe_columns(table)[0].ambiguous


@pytest.mark.parametrize("save", [xlsx, lambda rows: pd.DataFrame(rows[1:], columns=rows[0])])
def test_a_number_and_the_same_text_in_one_column_are_told_apart(save):
    table = as_table(save([["x", "y"], [7.125, 1], ["7.125", 1], ["0,5", 1]]))
    assert list(column_numbers(table, "x")) == [7.125, 7125, 0.5]


@pytest.mark.parametrize("save", [lambda frame: frame, pd.DataFrame.to_parquet])
def test_a_categorical_of_numbers_is_a_category(save):
    frame = loans(
        branch=pd.Categorical(repeated(30, 4, 17)), grade=pd.Categorical(repeated("1", "2"))
    )
    branch, grade = describe_columns(as_table(save(frame)))[-2:]
    assert (branch.kind, grade.kind) == ("category", "category")
    assert [level for level, _ in branch.commonest] == ["4", "17", "30"]


def test_durations_are_numbers_of_their_largest_whole_unit():
    table = as_table(loans(wait=pd.to_timedelta(repeated("90min", "2 days"))))
    assert list(column_numbers(table, "wait")[:2]) == [90, 2880]
    assert noticed(table, "'wait'", "minutes")


@pytest.mark.parametrize("cells", [[b"good", b"bad"], ["b'good'", 'b"bad"']])
def test_bytes_are_their_text(cells):
    assert dict(profile(cells).commonest) == {"good": 1, "bad": 1}


def test_printed_bytes_may_still_be_named_as_printed():
    frame = loans(outcome=repeated("b'good'", "b'bad'"))
    assert prepared(frame, favourable="b'good'").dataset.labels[:2].tolist() == [True, False]


def test_an_escaped_line_break_in_a_sheet_is_decoded():
    assert as_table(xlsx([["a", "b"], ["x\r\ny", 1]])).cells["a"][1] == "x\r\ny"


def test_formulas_that_were_never_calculated_are_named():
    rows = [["a", "twice"], [1, "=2*A2"], [2, "=2*A3"]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    assert noticed(as_table(file.getvalue()), "'twice'", "no calculated value")
    assert noticed(as_table(xlsx(rows)), "'twice'", "never have been calculated")


@pytest.mark.parametrize("save", [lambda frame: frame, pd.DataFrame.to_parquet])
def test_a_model_is_given_each_column_under_its_own_type(save):
    own = TYPED.drop(columns=["nullable", "single", "day", "zoned", "month"])
    own = own.iloc[repeated(0, 1, 2)].reset_index(drop=True)
    dataset = prepared(save(loans().join(own)), features=tuple(own)).dataset
    assert_frame_equal(dataset.schema.frame(dataset.values), own)
    np.testing.assert_array_equal(dataset.schema.values(own), dataset.values)

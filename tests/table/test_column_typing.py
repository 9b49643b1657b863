import numpy as np
import pandas as pd
import pytest

from tests.table.loans import SIX_DIGITS, as_table, numbers, profile, repeated
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.columns import describe_columns
from whodunit_core.table.numbers import precision

RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("2023-11-20", periods=70)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.50", "7"], [1234.5, 7]),
        (["1.234,50", "7"], [1234.5, 7]),
        (["$1,200", "-$5", "$-6", "($7.50)"], [1200, -5, -6, -7.5]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["1 234,5", "−3", "4-", "+5"], [1234.5, -3, -4, 5]),
        (["12,34,567", "1e3", ".5"], [1234567, 1000, 0.5]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.200", "950"], [1200, 950]),
        (["1,5", "2.5"], [1.5, 2.5]),
        (["\uff11\uff12", "3\u200b"], [12, 3]),
        (["1", "", "?", "N/A", "NA", "null", "-", "#DIV/0!"], [1, *[np.nan] * 7]),
        (["1", "inf", "1e400", "3.4e38", "1,2,3", "1 2"], [1, *[np.nan] * 5]),
    ],
)
def test_numbers_are_read_as_they_were_meant(cells, expected):
    np.testing.assert_array_equal(numbers(cells), expected)


def test_an_ambiguous_column_shows_its_reading_and_can_be_changed():
    cells = ["1,200", "3,450"]
    shown = profile(cells)
    assert (shown.ambiguous, shown.decimal_mark) == (True, ".")
    assert "'1,200' is read as 1200" in shown.note
    assert "'1,200' is read as 1.2" in profile(cells, decimal_marks={"x": ","}).note
    assert list(numbers(cells, ",")) == [1.2, 3.45]
    assert not profile(["1,200.5", "3,450"]).ambiguous


@pytest.mark.parametrize(
    ("text", "first_row", "formerly"),
    [
        ("debt|income\n5.930|68.800\n950|71.200\n", ["5930", "68800"], ["5930", "68.8"]),
        ("debt;income\n5.930;68.800\n6.100;71.200\n", ["5930", "68800"], ["5.93", "68.8"]),
        ("debt,income\n5.930,68.800\n6.100,71.200\n", ["5.93", "68.8"], ["5.93", "68.8"]),
        ("a;b;c\n5.930;68.800;0.5\n6.100;71.200;1\n", ["5.93", "68.8"], ["5.93", "68.8"]),
    ],
)
def test_a_file_has_one_decimal_mark_and_says_which(text, first_row, formerly):
    for edition, expected in (({}, first_row), ({"edition": 2}, formerly)):
        config = AuditConfig(label="y", favourable=1, **edition)
        for column, value in zip(describe_columns(as_table(text), config), expected, strict=False):
            assert value in dict(column.commonest)
            assert "if that is wrong, change the column's decimal mark" in column.note


def test_an_ambiguous_column_follows_the_other_columns():
    amount = describe_columns(as_table("amount;rate\n1.234;0,5\n2.345;0,25\n"))[0]
    assert (amount.ambiguous, amount.commonest[0][0]) == (True, "1234")


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", repeated("1.5", "2", "?"), "number"),
        ("x", repeated("1.0", "2.0", "3.0"), "integer"),
        ("x", repeated(True, False), "category"),
        ("x", repeated("0", "1", "2", "3+"), "category"),
        ("x", repeated("1", ""), "category"),
        ("x", [*np.arange(99) / 2, "twelve"], "number"),
        ("x", [f"{i:05}" for i in range(7, 700, 9)], "id"),
        ("x", RANDOM.permutation(40), "id"),
        ("x", RANDOM.choice(5_000, 1_000, replace=False), "id"),
        ("x", [*range(200), *range(20)], "id"),
        ("x", RANDOM.integers(10**11, 10**12, 50), "id"),
        ("x", [f"C-{i}" for i in range(50)], "id"),
        ("customerID", RANDOM.integers(0, 10**6, 200).repeat(5), "id"),
        ("account no", RANDOM.integers(0, 10**6, 200), "id"),
        ("branch_id", repeated(4, 9, 17), "category"),
        ("zip", repeated(10115, 50667, 80331), "category"),
        ("amount paid", RANDOM.integers(250, 20_000, 1_000), "integer"),
        ("weight", RANDOM.integers(10_000, 1_500_000, 300), "integer"),
        ("number of visits", RANDOM.integers(0, 400, 1_000), "integer"),
        ("x", [f"Called about the {i}th time" for i in range(50)], "text"),
        ("x", [f"town {i}" for i in range(2_000)] * 3, "text"),
        ("x", [f"Marketing {i:02}" for i in range(1, 9)] * 5, "category"),
        ("x", repeated("jan", "feb", "may"), "category"),
        ("x", repeated("10-20", "20-30"), "category"),
        ("x", repeated(2019, 2020), "integer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_taken_for_what_it_is(name, cells, kind):
    assert profile(cells, name).kind == kind


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d-%b-%y",
        "%B %d, %Y", "%A, %d %B %Y", "%Y-%m-%dT%H:%M:%S.%fZ", "%m/%d/%Y %I:%M %p", "%Y-%m",
        "%b %Y", "%Y-%m-%d %H:%M:%S+02:00",
    ],
)  # fmt: skip
def test_dates_are_recognised_in_any_usual_spelling(layout):
    shown = profile([*DAYS.strftime(layout), "", "N/A"])
    assert (shown.kind, shown.missing, shown.can_be_feature) == ("date", 2, False)
    assert dict(shown.commonest) == {"2023-11": 11, "2023-12": 31, "2024-01": 28}


def test_day_and_month_are_not_guessed():
    shown = profile(["01/02/2023", "03/04/2024"])
    assert dict(shown.commonest) == {"2023": 1, "2024": 1}
    assert "cannot be told apart" in shown.note


def test_dates_over_many_years_get_longer_periods():
    assert profile(pd.date_range("2010", "2019-12-31", freq="W")).distinct == 40
    assert profile(pd.date_range("1950", "1999-12-31", freq="MS")).distinct == 50


def test_na_and_none_are_categories_but_a_blank_is_missing():
    shown = profile(["NA", "NA", "None", "EU", "", "?"])
    assert shown.commonest == (("NA", 2), ("EU", 1), ("None", 1))
    assert shown.missing == 2


def test_spellings_of_one_value_are_merged_under_the_commonest():
    shown = profile(["OWN", "own", "own ", "Cafe\u0301", "Café", "Café"])
    assert shown.commonest == (("Café", 3), ("own", 3))
    assert "count as one value" in shown.note


@pytest.mark.parametrize(
    ("usual", "other", "same"),
    [
        ("approved", "Approved.", True),
        ("own", "\uff4f\uff57\uff4e", True),
        ("O'Fallon", "O’Fallon", True),
        ("unskilled - resident", "unskilled – resident", True),
        ("A", "A-", False),
        ("C", "C+", False),
    ],
)
def test_typography_makes_no_new_value(usual, other, same):
    assert profile([usual, usual, other]).commonest[0] == (usual, 2 + same)


def test_cells_that_are_no_number_are_named():
    shown = profile([*np.arange(99) / 2, "twelve"])
    assert shown.missing == 1
    assert "'twelve'" in shown.note


@pytest.mark.parametrize(
    ("values", "decimals"),
    [
        ([3.0, 1e12], 0),
        ([0.1 + 0.2, 2.5], 1),
        ([92.80799999999999, 89.0], 3),
        ([123456789.25, 1.0], 2),
        ([1 / 3, 2.0], 9),
        ([1e-12, 3e-12], 12),
        ([1e-9 / 3, 2e-9], 15),
    ],
)
def test_precision_is_what_the_values_really_have(values, decimals):
    assert precision(np.array(values)) == decimals


def test_a_spreadsheets_day_counts_are_dates_only_where_the_header_or_user_says_so():
    days = [45292, 45322, 45323]
    assert profile(days, "Start date").commonest == (("2024-01", 2), ("2024-02", 1))
    assert profile(days, kinds={"x": "date"}).distinct == 2
    assert profile(days, "paid to date").kind == "integer"
    assert profile(days, "applied").kind == profile(days, "createdAt").kind == "date"
    assert profile([25_000, 45_000], "requested").kind == "integer"


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("applicant", SIX_DIGITS, "id"),
        ("Loan account", SIX_DIGITS.astype(float).astype(str), "id"),
        ("applicant", [f"{number:,}" for number in SIX_DIGITS], "id"),
        ("applicant income", SIX_DIGITS, "integer"),
        ("account", SIX_DIGITS // 100 * 100, "integer"),
        ("x", SIX_DIGITS + 4e10, "id"),
        ("x", (SIX_DIGITS + 4e10).astype(str), "id"),
        ("x", SIX_DIGITS * 1e12, "integer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ids_are_told_from_amounts(name, cells, kind):
    assert profile(cells, name).kind == kind


def test_very_large_numbers_are_amounts_unless_they_stand_alone():
    shown = profile([*SIX_DIGITS * 1.5e12, 3.4e38])
    assert (shown.can_be_feature, shown.distinct, shown.missing) == (True, 60, 1)

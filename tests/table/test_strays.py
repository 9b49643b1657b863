import numpy as np
import pandas as pd
import pytest

from tests.table.loans import (
    CLEAN,
    LINES,
    ROWS,
    as_csv,
    as_table,
    assert_same,
    clean_dataset,
    loans,
    noticed,
    prepared,
    repeated,
    with_line,
)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Total,,,,", "totals row"),
        ("Grand total:,2890,,,30", "totals row"),
        (f"{loans().income.sum():.2f},{loans().age.sum()},,,30", "totals row"),
        ("Source: the loan book", "note"),
        (LINES[0], "header"),
    ],
)
def test_a_closing_row_stays_in_the_table_but_not_in_the_dataset(line, cause):
    result = prepared(CLEAN + line)
    assert len(as_table(CLEAN + line).cells) == ROWS + 1
    assert_same(result.dataset, clean_dataset())
    assert cause in result.unusable[ROWS + 1]
    assert noticed(result, cause, f"row {ROWS + 1}")


NUMBERS = loans(outcome=repeated(1, 0, 0))[["income", "age", "outcome"]]
SUMMARY = NUMBERS.agg(["max", "min", "mean", "std"]).round(3)
FOOTERS = {
    "a row of captions above each": "".join(
        f"{name},{name},{name}\n{row.income},{row.age},{row.outcome}\n"
        for name, row in SUMMARY.iterrows()
    ),
    "no captions": as_csv(SUMMARY, header=False, float_format="%.10g"),
    "a caption in place of a number": "Среднее,{:.1f},{:.2f}\n".format(*SUMMARY.loc["mean"][1:]),
    "a statistic that is not known": as_csv(NUMBERS.agg(["mean", "skew", "max"]), header=False),
    "a blank under the outcome": "{},{},\n".format(*NUMBERS.median()),
}


@pytest.mark.parametrize("form", FOOTERS)
def test_statistics_under_a_table_are_no_people(form):
    text, question = as_csv(NUMBERS) + FOOTERS[form], {"favourable": 1, "protected": None}
    result = prepared(text, **question)
    assert_same(result.dataset, prepared(as_csv(NUMBERS), **question).dataset)
    assert len(as_table(text).cells) == ROWS + FOOTERS[form].count("\n")
    assert noticed(result, "summary of the rows above", f"row {ROWS + 1}", "kept for export")


def test_a_footer_is_found_in_any_language_and_number_format():
    footer = loans()[["income", "age"]].agg(["mean", "max"]).assign(city=["Mittel", "Größte"])
    text = as_csv(pd.concat([loans(), footer.round(2)]), sep=";", decimal=",")
    assert list(prepared(text).unusable) == ["Left out as a summary of the rows above."] * 2
    assert "summary" not in prepared(text, edition=2).unusable[ROWS + 1]


@pytest.mark.parametrize("statistic", ["min", "max", "median", "mean"])
@pytest.mark.parametrize("has_footer", [False, True])
def test_a_real_last_row_that_equals_a_statistic_is_kept(statistic, has_footer):
    frame = loans(income=loans().income.round().astype(int))
    last = frame[["income", "age"]].agg(statistic).round().astype(int)
    text = as_csv(frame) + f"{last.income},{last.age},Köln,f,denied\n"
    means = pd.concat([frame, last.to_frame().T])[["income", "age"]].mean()
    result = prepared(text + has_footer * f"{means.income},{means.age},Mittel,,\n")
    assert (len(result.dataset), len(result.unusable)) == (ROWS + 1, has_footer)


def test_a_row_of_units_is_left_out():
    frame = loans(children=repeated(0, 1, 2))
    result = prepared(with_line(2, "EUR,years,,m/f,yes/no,count", as_csv(frame).splitlines()))
    np.testing.assert_array_equal(result.dataset.values, prepared(frame).dataset.values)
    assert list(result.unusable) == ["Left out as a row of units."]


@pytest.mark.parametrize("line", ["?,N/A,Köln,f,denied", "refused,,Köln,f,denied"])
def test_a_first_row_with_missing_numbers_is_no_row_of_units(line):
    assert prepared(with_line(2, line)).unusable.empty


def test_a_subtotal_is_left_out():
    assert "totals" in prepared(with_line(12, "Subtotal,400,,,5")).unusable[11]


def test_a_category_called_total_is_no_totals_row():
    frame = loans()
    frame.insert(0, "loss", repeated("Partial", "Total"))
    assert len(prepared(as_csv(frame)).dataset) == ROWS


def test_a_customer_called_total_is_no_totals_row():
    frame = loans()
    frame.insert(0, "customer", [*repeated("Acme")[1:], "Total Energies"])
    assert len(prepared(as_csv(frame)).dataset) == ROWS

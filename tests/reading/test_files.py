import csv
import hashlib
import io

import numpy as np
import openpyxl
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
    feature,
    loans,
    names,
    noticed,
    prepared,
    repeated,
    with_line,
)
from whodunit_core.records.errors import InputError


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def sheet_rows(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


SAVED_FORMS = {
    "semicolons and decimal commas": lambda: as_csv(loans(), sep=";", decimal=","),
    "quoted decimal commas": lambda: as_csv(loans(), decimal=","),
    "tabs": lambda: as_csv(loans(), sep="\t"),
    "bars": lambda: as_csv(loans(), sep="|"),
    "Excel's separator hint": lambda: "sep=;\n" + as_csv(loans(), sep=";"),
    "BOM": lambda: CLEAN.encode("utf-8-sig"),
    "cp1252": lambda: CLEAN.encode("cp1252"),
    "UTF-16": lambda: CLEAN.encode("utf-16"),
    "CRLF": lambda: CLEAN.replace("\n", "\r\n"),
    "CR": lambda: CLEAN.replace("\n", "\r"),
    "blank rows": lambda: "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "rows of separators": lambda: CLEAN + ",,,,\n" * 3,
    "everything quoted": lambda: as_csv(loans(), quoting=csv.QUOTE_ALL),
    "spaces round cells": lambda: as_csv(loans().map(" {} ".format).rename(columns=" {} ".format)),
    "space before quotes": lambda: as_csv(loans(), quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "separator after each line": lambda: CLEAN.replace("\n", ",\n"),
    "separator after each data line": lambda: LINES[0] + "\n" + ",\n".join(LINES[1:]) + ",",
    "title": lambda: "Loans, third quarter\nConfidential\n\n" + CLEAN,
    "padded title": lambda: "Loans,,,,\nExported:,2024-05-01,,,\n,,,,\n" + CLEAN,
    "xlsx": lambda: workbook(Loans=sheet_rows(loans())),
    "xlsx with a cover, a title and a margin": lambda: workbook(
        Cover=[["Loan book"]],
        Loans=[["Loans"], [], *([None, *row] for row in sheet_rows(loans()))],
    ),
    "Parquet": lambda: loans().to_parquet(),
    "Parquet with an index": lambda: loans().set_axis(repeated(7, 3)).to_parquet(),
    "delta-coded Parquet": lambda: loans().to_parquet(
        use_dictionary=False, column_encoding={"city": "DELTA_BYTE_ARRAY"}
    ),
    "DataFrame": loans,
}


def test_the_clean_file_gives_its_own_values_and_no_notice():
    result = prepared(CLEAN)
    dataset, frame = result.dataset, loans()
    assert names(dataset.features) == ["age", "city", "income"]
    np.testing.assert_array_equal(dataset.values[:, ::2], frame[["age", "income"]])
    city, values = feature(dataset, "city")
    assert [city.show(value) for value in values] == list(frame.city)
    np.testing.assert_array_equal(dataset.labels, frame.outcome == "approved")
    np.testing.assert_array_equal(dataset.row_numbers, np.arange(1, ROWS + 1))
    assert result.notices == ()
    assert result.unusable.empty


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_clean_dataset(form):
    assert_same(prepared(SAVED_FORMS[form]()).dataset, clean_dataset())


def test_the_table_says_how_it_was_read():
    data = ("Loans\n" + as_csv(loans(), sep=";")).encode("cp1252")
    table = as_table(data)
    assert table.reading == "Read as Windows-1252 text, separated by semicolons."
    assert table.sha256 == hashlib.sha256(data).hexdigest()
    assert noticed(table, "line 2", "'Loans'")


def test_other_sheets_are_named():
    table = as_table(workbook(New=sheet_rows(loans()), Old=sheet_rows(loans(20))))
    assert len(table.cells) == ROWS
    assert noticed(table, "'New'", "'Old'")


def test_cells_are_kept_as_typed():
    table = as_table('a, b ,c\n00017, NA ,"x\r\ny"\n1.50,None,=1+1\n')
    assert table.cells.to_numpy().tolist() == [
        ["00017", " NA ", "x\r\ny"],
        ["1.50", "None", "=1+1"],
    ]
    assert table.headers == ("a", " b ", "c")
    assert list(table.cells.columns) == ["a", "b", "c"]


def test_awkward_headers_are_told_apart():
    headers = ["a", "a", "a (2)", "", "a.b", "w [kg]", "<b>x</b>", "![](x)"]
    table = as_table(",".join(headers) + "\n" + "1,2,3,4,5,6,7,8\n")
    assert list(table.cells.columns) == ["a", "a (3)", "a (2)", "column 4", *headers[4:]]
    assert table.headers == tuple(headers)
    assert len(table.notices) == 2


def test_a_header_with_mostly_blank_names_is_not_taken_for_a_title():
    table = as_table("a,,,,,f\n" + "1,2,3,4,5,6\n" * 3)
    assert (len(table.cells), table.headers[-1]) == (3, "f")


def test_a_missing_header_is_pointed_out():
    assert noticed(as_table("\n".join(LINES[1:])), "Line 1", "holds numbers")


@pytest.mark.parametrize("line", [2, 30, ROWS + 2])
@pytest.mark.parametrize("ending", ["", ","])
def test_a_row_with_too_many_cells_is_refused_with_its_line(line, ending):
    text = with_line(line, "1,200.50,33,Köln,f,denied").replace("\n", ending + "\n") + ending
    with pytest.raises(InputError, match=f"Line {line} of loans.csv has"):
        as_table(text)


def test_a_shifted_row_is_refused_even_if_the_cell_pushed_out_is_blank():
    lines = as_csv(loans(note=repeated("", "late"))).splitlines()
    with pytest.raises(InputError, match="Line 9 "):
        as_table(with_line(9, "1,200.50,33,Köln,f,denied,", lines))


def test_lines_are_counted_as_an_editor_shows_them():
    with pytest.raises(InputError, match="Line 7 "):
        as_table('Title\n\na,b\n"x\ny",1\n2,2\n3,3,3\n')


@pytest.mark.parametrize("line", [5, ROWS + 2])
def test_a_quote_that_is_never_closed_is_refused_with_its_line(line):
    with pytest.raises(InputError, match=f"Line {line} .* quote"):
        as_table(with_line(line, '10,33,Köln,f,"denied'))


def test_a_short_row_is_padded_with_a_notice():
    result = prepared(with_line(4, "10,33,Köln"))
    assert noticed(result, "fewer cells", "line 4")
    assert list(result.unusable.index) == [3]


def test_an_earlier_export_reads_like_its_source():
    source = loans(change=repeated("-5%", "+3%", "-1%"), tag=repeated("=a", "@b"))
    export = source.assign(
        change="'" + source.change, tag="'" + source.tag, whodunit_row=1, whodunit_flag=True
    )
    result = prepared(as_csv(export))
    assert_same(result.dataset, prepared(source).dataset)
    assert list(as_table(as_csv(export)).cells.columns) == list(source.columns)
    assert noticed(result, "earlier audit", "whodunit_flag")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\n , \n", "is empty"),
        (b"a,b\n", "header but no rows"),
        (b"a\n1\n2\n", "1 column"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "Save it as CSV"),
        (workbook(Loans=sheet_rows(loans()))[:2000], "damaged"),
        (workbook(Loans=[]), "is empty"),
        (loans().to_parquet()[:900], "Parquet"),
        (loans(tags=[[1]] * ROWS).to_parquet(), "'tags' .* lists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_no_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        as_table(data)


def test_a_frame_may_hold_any_type_under_any_name_and_index():
    columns = {
        0: [0.1, np.nan],
        ("a", "b"): [True, False],
        "nullable": pd.array([None, 2**62 + 1], "Int64"),
        "category": pd.Categorical([None, "x"]),
        "time": pd.to_datetime(["2024-03-01 00:00", "2024-03-01 10:30"]),
        "objects": [1, "two"],
        "binned": pd.cut([1, 5], [0, 2, 9]),
        "nothing": [None, None],
        "single": np.array([0.1, np.inf], np.float32),
    }
    cells = as_table(pd.DataFrame(columns, index=["r", "r"])).cells
    assert list(cells.columns[:2]) == ["0", "a b"]
    assert cells.loc[1].tolist() == ["0.1", "True", "", "", "2024-03-01", "1", "(0, 2]", "", "0.1"]
    assert cells.loc[2].tolist() == [
        "", "False", str(2**62 + 1), "x", "2024-03-01 10:30:00", "two", "(2, 9]", "", "inf",
    ]  # fmt: skip


def test_the_hash_of_a_frame_follows_its_content_alone():
    def digest(cells, name="a", index=None):
        return as_table(pd.DataFrame({name: cells, "z": 1}, index=index)).sha256

    assert digest(["ab", "c"]) == digest(["ab", "c"], index=[5, 9])
    assert len({digest(["ab", "c"]), digest(["a", "bc"]), digest(["ab", "c"], "b")}) == 3

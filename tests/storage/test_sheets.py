import csv
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.storage.helpers import lines_of
from whodunit_core.reading.files import read_table
from whodunit_core.records.errors import InputError
from whodunit_core.storage import sheets
from whodunit_core.storage.sheets import Sheet

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(1)", " =1", "-inf", "- A1", "+1-2"]
FORMULAS += ["-1-2", "-1e", '=HYPERLINK("x","y")']
HARMLESS = ["-5", "-1,5", "+3", "-.5", "-1e-05", "-1,234.50", "-1.234,50", "-1 234", "-$1,200"]
HARMLESS += ["-12%", "-3 €", "a=b", "x-1", "'=1", "00017", ""]

HARMLESS += ["-", "--", " - ", "+", "+44 20 7946 0958", "+1 (555) 010-4477", "a; b", "a;"]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
awkward_text = st.one_of(
    st.sampled_from([*HARMLESS, *FORMULAS, "NA", "1.0", "True", "<r>x</r>"]),
    st.text("ab1.,;\"' \t\n=-é中😀", max_size=8),
)
awkward_rows = st.lists(st.tuples(awkward_text, awkward_text), min_size=1, max_size=12)


def sheet_of(cells, header="cell"):
    frame = pd.DataFrame({"n": range(len(cells)), "cell": pd.array(cells, dtype="str")})
    return Sheet(frame, ("n", header))


def numbered(rows):
    cells = [[f"r{position}", *row] for position, row in enumerate(rows)]
    return cells, Sheet(pd.DataFrame(cells, dtype="str"), ("id", "x", "x"))


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_is_guarded_in_cells_and_headers(text):
    sheet = sheet_of([text], header=text)
    assert lines_of(sheet.to_bytes()) == [["n", f"'{text}"], ["0", f"'{text}"]]
    assert lines_of(sheet.to_bytes(exact_cells=True)) == [["n", text], ["0", text]]


def test_numbers_and_ordinary_text_are_left_alone():
    cells = [*HARMLESS, "=1"]
    assert [cell for _, cell in lines_of(sheet_of(cells).to_bytes())[1:]] == [*HARMLESS, "'=1"]


@pytest.mark.parametrize("separator", [";", "\t", ","])
@pytest.mark.parametrize(
    "text", ["\t=1", "\r=1", "a;=1+1", "a; @b", 'a;"=1', "a\t+b", "a\n=1", "-5;=1", "=1;=2"]
)
def test_no_cell_is_a_formula_whichever_separator_the_file_is_opened_with(text, separator):
    guarded = sheet_of([text], header=text).to_bytes()
    lines = csv.reader(io.StringIO(guarded.decode(), newline=""), delimiter=separator)
    assert [cell for line in lines for cell in line if re.match(r'[\s"]*[=@+]', cell)] == []
    assert lines_of(guarded)[1][1].replace("'", "") == text


def test_each_type_is_written_plainly():
    frame = pd.DataFrame(
        {
            "score": [-0.1, float("nan")],
            "rank": pd.array([1, None], dtype="Int64"),
            "flag": [True, False],
            "text": ['say "a, b"', "é"],
        }
    )
    expected = 'score,rank,flag,text\n-0.1,1,True,"say ""a, b"""\n,,False,é\n'
    assert Sheet(frame, tuple(frame)).to_bytes() == expected.encode("utf-8-sig")


@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
def test_chunks_join_without_a_seam(monkeypatch, file_format):
    monkeypatch.setattr(sheets, "CELLS_A_CHUNK", 9)
    cells, sheet = numbered([("a", str(row)) for row in range(10)])
    assert read_table(sheet.to_bytes(file_format), "out").cells.to_numpy().tolist() == cells


@pytest.mark.slow
@pytest.mark.parametrize("file_format", ["csv", "xlsx"])
@seeded
@given(rows=awkward_rows)
def test_exact_cells_come_back_through_the_reader(file_format, rows):
    rows = [
        [cell.replace("\r", "\n") if file_format == "xlsx" else cell for cell in row]
        for row in rows
    ]
    cells, sheet = numbered(rows)
    table = read_table(sheet.to_bytes(file_format, exact_cells=True), "out")
    assert table.headers == sheet.headers
    assert table.cells.to_numpy().tolist() == cells


@pytest.mark.slow
@seeded
@given(rows=awkward_rows)
def test_guarding_adds_only_apostrophes_and_only_once(rows):
    cells, sheet = numbered(rows)
    once = read_table(sheet.to_bytes(), "out")
    for typed, written in zip(cells, once.cells.to_numpy().tolist(), strict=True):
        assert [cell.replace("'", "") for cell in written] == [
            cell.replace("'", "") for cell in typed
        ]
        assert not any(cell.lstrip().startswith(("=", "@")) for cell in written)
    assert Sheet(once.cells, once.headers).to_bytes() == sheet.to_bytes()


def test_a_workbook_holds_no_formula_link_or_markup():
    cells = ["=1+1", "{=A1}", "https://example.org", "<r></r></is><f>1+1</f><is><r></r>"]
    data = sheet_of(cells, header="=A1").to_bytes("xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(io.BytesIO(data)).active["B"]] == [
        "=A1",
        *cells,
    ]
    page = zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in page
    assert b"<hyperlink" not in page


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (["-5", "0.25", ""], [-5, 0.25, None]),
        (["17", "00017"], ["17", "00017"]),
        (["1234567890123456789"], ["1234567890123456789"]),
    ],
)
def test_a_workbook_stores_numbers_only_where_nothing_is_lost(typed, stored):
    page = openpyxl.load_workbook(io.BytesIO(sheet_of(typed).to_bytes("xlsx"))).active
    assert [cell.value for cell in page["B"][1:]] == stored


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "message"),
    [([""] * 1_048_576, "holds 1,048,575 rows"), (["x" * 32_768], "'cell' has 32,768")],
    ids=["rows", "length"],
)
def test_what_a_workbook_cannot_hold_is_refused(cells, message):
    with pytest.raises(InputError, match=f"{message}.*Use CSV"):
        sheet_of(cells).to_bytes("xlsx")


def test_a_download_with_accents_tells_excel_its_encoding():
    sheet = sheet_of(["Zoë", "Ana"])
    assert sheet.to_bytes() == b"\xef\xbb\xbf" + sheet.to_bytes(exact_cells=True)
    assert read_table(sheet.to_bytes(), "back.csv").headers == ("n", "cell")
    assert sheet_of(["Zoe"]).to_bytes().startswith(b"n,cell")

"""The exports as a spreadsheet sees them. LibreOffice opens each, and saves what it shows."""

import csv
import io
import os
import shutil
import subprocess
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest

from tests.presentation.handmade import CONFIG, ROWS, applicants, handmade
from tests.storage.helpers import decided
from whodunit_core.reading.files import read_table
from whodunit_core.storage import bundle, exports
from whodunit_core.storage.sheets import Sheet

# Whichever of these is run shows 42, or a link.
FORMULAS = ["=6*7", "+6*7", "-6*-7", "@SUM(42)", " =6*7", '=HYPERLINK("x";6*7)']
FORMULAS_WITHIN = ["a;=6*7;b", "a\t=6*7\tb", "a\n=6*7;b"]
AS_TYPED = ["-", "--", "+44 20 7946 0958", "+1 (555) 010-4477", "Zoë, “中”", 'say "a"', "NA"]
TYPED_CELLS = {
    "day": (date(2024, 2, 29), "dd/mm/yyyy"),
    "moment": (datetime(2024, 2, 29, 13, 5, 9), "yyyy-mm-dd hh:mm:ss"),
    "hour": (time(8, 30), "hh:mm"),
    "wait": (timedelta(hours=36), "[h]:mm:ss"),
    "owner": (True, "General"),
    "padded": (7, "00000"),
    "code": ("00007", "@"),
    "digits": ("7", "@"),
    "share": (0.125, "0.0%"),
    "tiny": (7.123456789, "General"),
}


def typed_workbook():
    book, frame = openpyxl.Workbook(), applicants()
    book.active.append([*frame, *TYPED_CELLS, "mixed"])
    for row, line in enumerate(frame.to_numpy().tolist(), start=2):
        mixed = (12, "12", False, date(2020, 1, 2), None)[row % 5]
        book.active.append([*line, *(value for value, _ in TYPED_CELLS.values()), mixed])
        for column, (_, shown) in enumerate(TYPED_CELLS.values(), start=len(line) + 1):
            book.active.cell(row, column).number_format = shown
    book.save(file := io.BytesIO())
    return file.getvalue()


def exported_again(workbook):
    """By way of a saved audit, as the dashboard's downloads are."""
    result = handmade(read_table(workbook, "loans.xlsx"), CONFIG)
    reopened = bundle.from_bytes(bundle.to_bytes(bundle.Bundle(result))).result
    return exports.corrected_table(reopened, decided(("keep", [1]))).to_bytes("xlsx")


def test_a_workbooks_cells_come_back_with_their_types():
    def cells(data):
        rows = openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows(values_only=True)
        return [[(type(cell), cell) for cell in row] for row in rows]

    assert cells(exported_again(typed_workbook())) == cells(typed_workbook())


def test_what_a_sheet_cannot_hold_exactly_stays_text():
    frame = pd.DataFrame(
        {
            "long": [1234567890123456789],
            "zoned": pd.to_datetime(["2024-01-01 10:00+02:00"]),
            "old": pd.to_datetime(["1850-01-01"]),
        }
    )
    table = read_table(frame.to_parquet(), "t.parquet")
    data = Sheet(table.cells, table.headers, table.types).to_bytes("xlsx")
    written = [cell.value for cell in openpyxl.load_workbook(io.BytesIO(data)).active[2]]
    assert written == table.cells.loc[1].tolist()


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """Maps a file's name to its cells as displayed."""
    if (office := shutil.which("soffice")) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice is not installed.")
    folder = tmp_path_factory.mktemp("office")
    texts = pd.array([*AS_TYPED, *FORMULAS, *FORMULAS_WITHIN], dtype="str")
    sheet = Sheet(pd.DataFrame({"n": "x", "cell": texts}), ("n", "cell"))
    files = {
        "guarded.csv": sheet.to_bytes(),
        "exact.csv": sheet.to_bytes(exact_cells=True),
        "texts.xlsx": sheet.to_bytes("xlsx"),
        "original.xlsx": typed_workbook(),
        "exported.xlsx": exported_again(typed_workbook()),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)
    # Separators, quote and UTF-8 by their codes. The last option asks for formulas to be run.
    openings = {
        "comma": [
            "--infilter=CSV:44,34,76,1,,1033,false,false,true,,true,,true",
            "guarded.csv",
            "exact.csv",
        ],
        "semicolon": [
            "--infilter=CSV:59/9,34,76,1,,1033,false,false,true,,true,,true",
            "guarded.csv",
            "exact.csv",
        ],
        "xlsx": [name for name in files if name.endswith(".xlsx")],
    }
    start = [office, "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    save = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"]
    for way, what in openings.items():
        command = [*start, *save, "--outdir", way, *what]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
    return {
        f"{path.parent.name} {path.stem}": list(csv.reader(io.StringIO(path.read_text("utf-8"))))
        for path in folder.glob("*/*.csv")
    }


@pytest.mark.parametrize("way", ["comma", "semicolon"])
@pytest.mark.slow
def test_no_formula_in_a_csv_file_runs(shown, way):
    def results(name):
        return [cell for line in shown[f"{way} {name}"] for cell in line if cell == "42"]

    assert results("exact")
    assert not results("guarded")


@pytest.mark.slow
def test_harmless_text_in_a_csv_file_is_shown_as_typed(shown):
    assert [cell for _, cell in shown["comma guarded"][1 : len(AS_TYPED) + 1]] == AS_TYPED


@pytest.mark.slow
def test_all_text_in_a_workbook_is_shown_as_typed(shown):
    assert [cell for _, cell in shown["xlsx texts"][1:]] == [*AS_TYPED, *FORMULAS, *FORMULAS_WITHIN]


@pytest.mark.slow
def test_a_workbook_looks_the_same_after_an_audit(shown):
    assert len(shown["xlsx original"]) == ROWS + 1
    assert {"29/02/2024", "TRUE", "00007", "12.5%"} <= set(shown["xlsx original"][1])
    assert shown["xlsx exported"] == shown["xlsx original"]

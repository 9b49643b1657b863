import bz2
import gzip
import json
import lzma
import shlex
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest

from tests.reading.saving import arff, sas_transport, spss, stata, xls, zipped
from tests.table.loans import as_csv, as_table, assert_same, loans, noticed, prepared, repeated
from whodunit_core import load
from whodunit_core.cli.main import main
from whodunit_core.reading.cells import ReadOptions
from whodunit_core.reading.files import read_table
from whodunit_core.records.errors import InputError

FRAME = loans(age=repeated(0, 25, 40, 61))
CSV = as_csv(FRAME).encode()
LINES = as_csv(FRAME).splitlines(keepends=True)

PUBLISHED = {
    "gzip": lambda: gzip.compress(CSV),
    "bzip2": lambda: bz2.compress(CSV),
    "xz": lambda: lzma.compress(CSV),
    "Zstandard": lambda: pa.compress(CSV, "zstd", asbytes=True),
    "zip": lambda: zipped(CSV, **{"README.txt": "Loans", "__MACOSX/._loans.csv": "x"}),
    "zipped Stata": lambda: zipped(stata(FRAME)),
    "spaces": lambda: as_csv(FRAME, sep=" "),
    "spaces and decimal commas": lambda: as_csv(FRAME, sep=" ", decimal=","),
    "aligned columns": lambda: FRAME.assign(city='"' + FRAME.city + '"').to_string(index=False),
    "Stata 10": lambda: stata(FRAME),
    "Stata 14, labelled": lambda: stata(FRAME.astype({"city": "category"}), version=118),
    "SPSS": lambda: spss(FRAME),
    "SAS transport": lambda: sas_transport(FRAME),
    "ARFF": lambda: arff(FRAME),
    "xls": lambda: xls(FRAME),
    "a title of three cells": lambda: "Loans;As of:;31.12.2024;;\n" + as_csv(FRAME, sep=";"),
    "two such titles": lambda: "Loans,Branch:,North,,\nBy:,Ann,Page:,1,\n" + as_csv(FRAME),
    "UTF-16 with no mark": lambda: as_csv(FRAME).encode("utf-16-le"),
    "printed bytes": lambda: as_csv(FRAME.assign(outcome=FRAME.outcome.str.encode("ascii"))),
}


@pytest.fixture(scope="module")
def published_dataset():
    return prepared(CSV).dataset


@pytest.mark.parametrize("form", PUBLISHED)
def test_a_table_as_it_is_published_gives_the_clean_dataset(form, published_dataset):
    assert_same(prepared(PUBLISHED[form]()).dataset, published_dataset)


@pytest.mark.parametrize(
    "form", ["gzip", "xz", "zip", "Stata 10", "SPSS", "SAS transport", "ARFF", "xls"]
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(form):
    data, random = PUBLISHED[form](), np.random.default_rng(0)
    for at in random.integers(len(data), size=8):
        for damaged in (data[:at], data[:at] + random.bytes(2) + data[at + 2 :]):
            with suppress(InputError):
                assert len(as_table(damaged).cells)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'<svg viewBox="0 0 9 9">\n<path d="M1,2 3,4"/>\n</svg>', "not a table"),
        (b'[{"a": 1, "b": 2},\n{"a": 3, "b": 4}]', "not a table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (b"%PDF-1.4\n1 0 obj\n2 0 obj\n", "not a table"),
        (zipped(CSV, **{"test.csv": CSV}), "several files: 'data/loans.csv', 'test.csv'"),
        (gzip.compress(CSV)[:200], "cut short"),
    ],
    ids=["SVG", "JSON", "PNG", "PDF", "two tables", "half a file"],
)
def test_a_refusal_says_what_the_file_is(data, message):
    with pytest.raises(InputError, match=message):
        as_table(data)


@pytest.mark.parametrize("rows", [2, 60, 600])
@pytest.mark.parametrize("separator", ",;\t")
def test_a_few_western_words_among_many_numbers_are_not_cyrillic(rows, separator):
    cities = ["München", "Orléans", *["Bonn"] * (rows - 2)]
    data = as_csv(loans(rows, city=cities), sep=separator).encode("cp1252")
    assert list(as_table(data).cells["city"]) == cities


def test_an_assumed_encoding_is_named_and_can_be_overruled():
    cyrillic = as_table(as_csv(loans(sex=repeated("жен", "муж"), city="-")).encode("cp1251"))
    assert cyrillic.cells["sex"][1] == "жен"
    assert noticed(cyrillic, "Windows-1251", "'жен'", "--encoding")
    polish = as_csv(loans(city="Łódź")).encode("cp1250")
    assert noticed(as_table(polish), "assumed", "--encoding")
    told = read_table(polish, "loans.csv", encoding="cp1250")
    assert (told.cells["city"][1], told.notices) == ("Łódź", ())


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (CSV, {"encoding": "ascii"}, "is not ascii text"),
        (CSV, {"encoding": "hex"}, "no encoding 'hex'"),
        (CSV, {"header_row": 0}, "a number from 1"),
        (CSV, {"header_row": 500}, "cannot be the header row"),
        (FRAME.to_parquet(), {"header_row": 2}, "no header row to choose"),
        ("loans.csv", {}, "bytes"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_an_option_that_cannot_work_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        read_table(data, "loans.csv", **options)


@pytest.mark.parametrize(
    ("lines", "header_row"), [(["\n", "X1,X2,X3,X4,Y\n", *LINES], 3), (LINES[1:], "none")]
)
def test_a_missing_column_suggests_the_header_row_that_reads_the_table(lines, header_row):
    data = "".join(lines).encode()
    with pytest.raises(InputError, match=f"no column 'outcome'.*--header-row {header_row}"):
        prepared(data)
    cells = read_table(data, "loans.csv", header_row=header_row).cells
    np.testing.assert_array_equal(cells, as_table(CSV).cells)
    assert cells.columns[-1] == ("column 5" if header_row == "none" else "outcome")


def test_a_misspelled_column_suggests_no_other_header_row():
    with pytest.raises(InputError, match=r"Did you mean 'outcome'\?$"):
        prepared(CSV, label="outcom")


@pytest.mark.parametrize("header", [",name,town,job", "key,name,town,"])
def test_a_header_with_a_blank_name_above_rows_of_words_is_no_title(header):
    table = as_table(f"{header}\na,Ann,Ulm,nurse\nb,Bo,Ulm,clerk\nc,Cy,Kiel,cook\n")
    assert (table.header_line, len(table.cells)) == (1, 3)


def test_a_space_in_every_row_is_not_taken_for_the_separator():
    table = as_table("Loan book\napplied at,amount,outcome\n" + "2024-01-05 10:00,5,yes\n" * 9)
    assert list(table.cells) == ["applied at", "amount", "outcome"]


def test_notes_of_several_lines_do_not_make_spaces_the_separator():
    frame = loans(note="\n".join(["the file was sent back to the branch"] * 4))
    assert list(as_table(as_csv(frame)).cells["note"]) == list(frame["note"])


@pytest.mark.slow
def test_reading_options_reach_the_audit_its_saved_file_and_its_command(tmp_path):
    text = "A,B,C,D,E\n" + as_csv(loans(city=["Łódź", "Kraków", "Kraków"] * 20))
    (file := tmp_path / "loans.csv").write_bytes(text.encode("cp1250"))
    reading = ["--encoding=cp1250", "--header-row=2"]
    question = ["--label=outcome", "--favourable=approved", "--model=logistic", "--folds=3"]
    work = ["--effort=quick", "--no-verify", "--workers=1", f"--out={tmp_path / 'out'}"]
    assert main(["audit", str(file), *reading, *question, *work]) == 0

    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["settings"]["encoding"], summary["settings"]["header_row"]) == ("cp1250", 2)
    assert set(reading) <= set(shlex.split(summary["command"]))
    table = load(tmp_path / "out" / "audit.whodunit").table
    assert table.options == ReadOptions(encoding="cp1250", header_row=2)
    assert table.cells["city"][1] == "Łódź"

import bz2
import gzip
import lzma
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.reading.saving import arff, sas_transport, spss, stata, xls, zipped
from tests.table.loans import as_csv, as_table, assert_same, loans, noticed, prepared, repeated
from whodunit_core.errors import InputError
from whodunit_core.reading.files import read_table
from whodunit_core.table.columns import describe_columns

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


@pytest.mark.parametrize("form", PUBLISHED)
def test_a_table_as_it_is_published_gives_the_clean_dataset(form):
    assert_same(prepared(PUBLISHED[form]()).dataset, prepared(CSV).dataset)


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
        (zipped(CSV, **{"test.csv": CSV}), "several files: 'data/loans.csv', 'test.csv'"),
        (gzip.compress(CSV)[:200], "cut short"),
    ],
    ids=["SVG", "JSON", "PNG", "two tables", "half a file"],
)
def test_a_refusal_says_what_the_file_is(data, message):
    with pytest.raises(InputError, match=message):
        as_table(data)


def test_an_arff_file_declares_its_kinds():
    head = "@relation r\n@attribute job {1, 2}\n@attribute 'the date' date 'yyyy-MM-dd'\n"
    body = "@attribute note string\n@data\n1, 2024-01-05, 'a, b'\n?, 2024-02-05, c\n2, ?, c\n"
    job, date, note = describe_columns(as_table(head + body))
    assert (job.kind, job.missing, date.kind, note.distinct) == ("category", 1, "date", 2)


@pytest.mark.parametrize(
    ("save", "option"), [(stata, "value_labels"), (spss, "variable_value_labels")]
)
def test_labels_make_a_category_only_if_every_value_has_one(save, option):
    frame = pd.DataFrame({"job": repeated(1, 2), "age": [*range(20, 49), 99] * 2})
    labels = {"job": {1: "clerk", 2: "nurse"}, "age": {99: "refused"}}
    job, age = describe_columns(as_table(save(frame, **{option: labels})))
    assert (job.kind, job.commonest) == ("category", (("clerk", 30), ("nurse", 30)))
    assert (age.kind, age.missing) == ("integer", 2)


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

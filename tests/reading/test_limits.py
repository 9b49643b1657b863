import gzip
import io
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.reading.saving import arff, spss, stata, xls, zipped
from tests.table.loans import as_csv, as_table, loans, prepared
from whodunit_core.reading import limits
from whodunit_core.records.errors import InputError

SHEET = "xl/worksheets/sheet1.xml"


def workbook(cells):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for (row, column), text in cells.items():
            sheet.write(row, column, text)
    return file.getvalue()


def parquet(column):
    pq.write_table(pa.table({"a": column, "b": column}), file := io.BytesIO(), store_schema=False)
    return file.getvalue()


@pytest.mark.parametrize(
    "save", [lambda frame: frame, as_csv, pd.DataFrame.to_parquet, xls, stata, spss, arff]
)
@pytest.mark.parametrize(("limit", "size"), [("ROWS", 60), ("COLUMNS", 5), ("CELLS", 300)])
def test_a_table_is_read_at_a_limit_and_refused_past_it(monkeypatch, save, limit, size):
    saved = save(loans())
    monkeypatch.setattr(limits, f"MAX_{limit}", size)
    assert as_table(saved).cells.shape == (60, 5)
    monkeypatch.setattr(limits, f"MAX_{limit}", size - 1)
    with pytest.raises(InputError, match=f"more than {size - 1} {limit.lower()}"):
        as_table(saved)


def test_a_large_file_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="the limit is"):
        as_table(as_csv(loans()))


def test_a_file_just_past_the_limit_is_not_said_to_be_at_it():
    with pytest.raises(InputError, match="is 1,001 MB; the limit is 1,000 MB"):
        limits.check_file_size(limits.MAX_FILE_BYTES + 1, "loans.csv")


@pytest.mark.parametrize("line", [2, 40_000])
def test_the_limit_on_a_cell_holds_on_every_line(line):
    def with_cell(length):
        return "a,b\n" + "1,2\n" * (line - 2) + "1," + "x" * length + "\n1,2\n"

    assert len(as_table(with_cell(131_072)).cells) == line
    with pytest.raises(InputError, match=f"Line {line:,} .* 131,072 characters a cell"):
        as_table(with_cell(131_073))


def test_the_limit_on_a_cell_holds_in_parquet():
    assert len(as_table(parquet(["a", "é" * 131_072])).cells) == 2
    with pytest.raises(InputError, match=r"Row 2 .* 'a' .* 131,072 characters"):
        as_table(parquet(["a", "x" * 131_073]))


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_small_compressed_file_that_unpacks_large_is_refused(monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 2_000_000)
    with pytest.raises(InputError, match="unpacks to more than 2 MB"):
        as_table(pack(b"a,b\n" + b"1,2\n" * 1_000_000))


def test_floats_count_as_the_text_that_they_become(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 200_000)
    assert len(as_table(parquet([0.5] * 10_000)).cells) == 10_000
    with pytest.raises(InputError, match="unpacks to more than"):
        as_table(parquet([1 / 3] * 10_000))


def test_empty_formatted_cells_at_the_far_edge_of_a_sheet_count_for_nothing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        for row in range(100):
            sheet.write_row(row, 0, [f"a{row}", f"b{row}"])
            sheet.write_blank(row, 16_383, None, bold)
    assert as_table(file.getvalue()).cells.shape == (99, 2)


def test_too_many_lines_are_refused_before_they_are_parsed():
    with pytest.raises(InputError, match="5,000,000 rows"):
        as_table(b"a,b\n" + b"1,2\n" * 200 + b"1,2,too long\n" + b"1,2\n" * limits.MAX_ROWS)


def test_an_endless_row_is_refused():
    with pytest.raises(InputError, match=r"Line 2 .* too long"):
        as_table("a,b\n1" + "," * limits.MAX_ROW_CHARACTERS)


def with_part(name, change, method=zipfile.ZIP_DEFLATED):
    """A workbook of one row and its header, with one part changed."""
    plain = workbook({(0, 0): "a", (0, 1): "b", (1, 0): 1, (1, 1): 2})
    with (
        zipfile.ZipFile(io.BytesIO(plain)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", method) as new,
    ):
        for part in old.namelist():
            new.writestr(part, change(old.read(part)) if part == name else old.read(part))
    return file.getvalue()


def test_a_small_workbook_that_unpacks_large_is_refused():
    data = with_part(SHEET, lambda xml: xml + b" " * limits.ALWAYS_UNPACKED_BYTES)
    assert len(data) < 100_000
    with pytest.raises(InputError, match="unpacks to more than 32 MB"):
        as_table(data)


@pytest.mark.parametrize(
    ("part", "end"),
    [(SHEET, b"</row>"), ("xl/styles.xml", b"</fonts>"), ("xl/workbook.xml", b"</sheets>")],
)
def test_xml_that_would_be_held_whole_is_measured_first(part, end):
    data = with_part(part, lambda xml: xml.replace(end, b"<c/>" * 1_100_000 + end, 1))
    with pytest.raises(InputError, match="1,000,000 XML tags"):
        as_table(data)


def test_many_short_rows_are_no_long_run(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKBOOK_RUN_TAGS", 5_000)
    data = workbook({(row, column): f"r{row}" for row in range(3_000) for column in range(2)})
    assert len(as_table(data).cells) == 2_999


def test_a_workbook_that_hides_its_size_is_refused():
    assert len(as_table(with_part(SHEET, bytes)).cells) == 1
    with pytest.raises(InputError, match="damaged"):
        as_table(with_part(SHEET, bytes, zipfile.ZIP_BZIP2))


def test_a_small_parquet_file_that_spells_out_to_gigabytes_is_refused():
    data = parquet(pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000]))
    assert len(data) < 100_000
    with pytest.raises(InputError, match="unpacks to more than"):
        as_table(data)


def test_a_small_workbook_that_repeats_one_long_string_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    data = workbook({(row, column): "x" * 30_000 for row in range(50) for column in range(2)})
    assert sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) < 100_000
    with pytest.raises(InputError, match="unpacks to more than"):
        as_table(data)


def test_a_cell_in_the_far_corner_of_a_sheet_is_refused():
    with pytest.raises(InputError, match="2,000 columns"):
        as_table(workbook({(0, 0): "a", (0, 1): "b", (1_000, 16_383): "x"}))


def test_too_many_model_inputs_are_refused():
    towns = {f"town {i}": [f"t{row % 60}" for row in range(180)] for i in range(34)}
    with pytest.raises(InputError, match=r"2,045 model inputs.*'town 0'"):
        prepared(loans(180, **towns))

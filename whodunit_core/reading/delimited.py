"""CSV and its relatives."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.grid import Grid, Row, gather
from whodunit_core.runtime import checkpoint

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
ENCODINGS = {"utf_16": "UTF-16", "utf_8": "UTF-8", "cp1252": "Windows-1252"}
OPENING_CHARACTERS = 100_000
STRAY_NULS = 10
BLOCK_BYTES = 4_000_000

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')


def read_delimited(data: bytes, name: str) -> Grid:
    encoding = _encoding(data, name)
    opening = _open(data, encoding).read(OPENING_CHARACTERS)
    separator = _separator(opening)
    # Only where a quote follows the space, so that other files keep their spaces for export.
    spaced = bool(re.search(f'{re.escape(separator)} +"[^"{re.escape(separator)}\r\n]', opening))
    reading = f"Read as {ENCODINGS[encoding]} text, separated by {SEPARATORS[separator]}."
    rows = _rows(_open(data, encoding), separator, spaced, name)

    def shortcut(first_line: int, width: int) -> list[pa.ChunkedArray] | None:
        lines = max(data.count(b"\n"), data.count(b"\r"))
        limits.check_shape(lines - first_line + 1, width, name)
        return None if spaced else _regular_body(data, encoding, separator, first_line, width)

    return gather(rows, name, reading, can_shift=True, shortcut=shortcut)


def _regular_body(
    data: bytes, encoding: str, separator: str, first_line: int, width: int
) -> list[pa.ChunkedArray] | None:
    """Arrow reads a body of one full row a line ten times as fast. Anything else gives None."""
    names = [str(position) for position in range(width)]
    quotes = data.count(b'"')
    if quotes % 2:
        return None
    batches = []
    try:
        for batch in arrow_csv.open_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=first_line - 1,
                encoding=encoding.replace("_", "-"),
                block_size=BLOCK_BYTES,
                use_threads=False,
            ),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=bool(quotes)),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ):
            checkpoint()
            if quotes and any(_has_line_break(cells) for cells in batch.columns):
                return None
            batches.append(_without_blank_rows(batch))
    except pa.ArrowInvalid:
        return None
    return list(pa.Table.from_batches(batches).columns)


def _has_line_break(cells: pa.Array) -> bool:
    characters = bytes(cells.buffers()[2] or b"")
    return b"\n" in characters or b"\r" in characters


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    blank = pa.repeat(True, len(batch))
    for cells in batch.columns:
        blank = pc.and_(blank, pc.equal(pc.utf8_trim_whitespace(cells), ""))
        if not pc.any(blank).as_py():
            return batch
    return batch.filter(pc.invert(blank))


def _encoding(data: bytes, name: str) -> str:
    """Of the encodings that fit, the strictest: a table is too unlike prose to judge by looks."""
    fits = charset_normalizer.from_bytes(data, cp_isolation=list(ENCODINGS), threshold=math.inf)
    encoding = min((fit.encoding for fit in fits), key=list(ENCODINGS).index, default=None)
    if encoding is None or (encoding != "utf_16" and data.count(b"\0", 0, 1_000) > STRAY_NULS):
        raise InputError(
            f"{name} is neither text in {', '.join(ENCODINGS.values())}, nor .xlsx or Parquet. "
            "Save it as CSV (UTF-8) or .xlsx."
        )
    return encoding


def _open(data: bytes, encoding: str) -> io.TextIOWrapper:
    codec = "utf_8_sig" if encoding == "utf_8" else encoding
    return io.TextIOWrapper(io.BytesIO(data), codec, newline="")


def _separator(opening: str) -> str:
    """The separator that cuts the most rows into one same number of cells.

    Commas come last, because they also stand in numbers and prose. (`csv.Sniffer` gives up on a
    title above the header, or on a row of another length.)
    """
    if (hint := _EXCEL_HINT.match(opening)) and hint[1] in SEPARATORS:
        return hint[1]

    def agreement(separator: str) -> tuple[int, int]:
        reader = csv.reader(
            io.StringIO(opening, newline=""), delimiter=separator, skipinitialspace=True
        )
        widths = Counter(len(row) for row in reader if len(row) > 1)
        return widths.total(), max(widths.values(), default=0)

    found = {separator: agreement(separator) for separator in SEPARATORS}
    most_cut = max(cut for cut, _ in found.values())
    if not most_cut:
        return ","
    likely = [separator for separator, (cut, _) in found.items() if cut >= 0.8 * most_cut]
    return max(likely, key=lambda separator: found[separator][1])


def _rows(text: io.TextIOWrapper, separator: str, spaced: bool, name: str) -> Iterator[Row]:
    record: list[str] = []
    start = 1

    def lines() -> Iterator[str]:
        size = 0
        while line := text.readline(limits.MAX_ROW_CHARACTERS + 1):
            size = size + len(line) if record else len(line)
            if size > limits.MAX_ROW_CHARACTERS:
                raise csv.Error
            record.append(line)
            yield line

    # The closing line break shows a quote that is left open in the last row.
    def closing() -> Iterator[str]:
        record.append("\n")
        yield "\n"

    reader = csv.reader(chain(lines(), closing()), delimiter=separator, skipinitialspace=spaced)
    try:
        for cells in reader:
            if len(record) > 1:
                # A stray quote swallows the rows below it; a real line break passes strictly.
                next(csv.reader(record, delimiter=separator, skipinitialspace=spaced, strict=True))
            yield start, cells
            start += len(record)
            record.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {start:,} of {name} opens a quote that is never closed, or is too long (the "
            f"limits are {csv.field_size_limit():,} characters a cell and "
            f"{limits.MAX_ROW_CHARACTERS:,} a row). Close the quote, or shorten the row."
        ) from error

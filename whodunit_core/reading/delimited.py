"""CSV and its relatives."""

import csv
import io
import re
import string
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import chardet

from whodunit_core.reading import limits
from whodunit_core.reading.cells import ReadOptions, Row
from whodunit_core.reading.grid import Grid, gather
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import quoted

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas", " ": "spaces"}
UNICODE = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig"), "UTF-8"),
    **dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), "UTF-16"),
    "utf-32": "UTF-32",
}
CODE_PAGES = {"cp1252": "Windows-1252", "cp1251": "Windows-1251"}
"""No more than these: a table has too little prose to tell one Latin alphabet from another."""
OPENING_CHARACTERS = 100_000

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
_DOCUMENT = re.compile(r'(?i)\s*(<(\?xml|!doctype|!--|svg|html|table)|\[\s*[{\[]|\{\s*"|%PDF)')
_NO_LANGUAGE = f"{string.digits}{string.punctuation}\t\r\n".encode()
_WORDS_ONLY = bytes.maketrans(_NO_LANGUAGE, b" " * len(_NO_LANGUAGE))
"""chardet scores digits and separators as prose, and they outweigh a table's few letters."""
_FOREIGN_WORD = re.compile(r"\w{0,20}[^\x00-\x7f]\w{0,20}")


def read_delimited(data: bytes, name: str, options: ReadOptions) -> Grid:
    encoding = options.encoding or detect_encoding(data)
    if encoding is None:
        raise _no_table(name)
    title = options.encoding or (UNICODE | CODE_PAGES)[encoding]
    try:
        opening = _open(data, encoding).read(OPENING_CHARACTERS)
        if _DOCUMENT.match(opening):
            raise _no_table(name)
        hint = _EXCEL_HINT.match(opening)
        separator = hint[1] if hint and hint[1] in SEPARATORS else _separator(opening)
        rows = _rows(_open(data, encoding), separator, _is_spaced(opening, separator), name)
        if hint:
            next(rows)
        reading = f"Read as {title} text, separated by {SEPARATORS[separator]}."
        lines = max(data.count(b"\n"), data.count(b"\r"))
        grid = gather(rows, name, reading, options.header_row, lines=lines)
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {title} text. Choose its encoding (--encoding), or save it as UTF-8."
        ) from error
    if options.encoding or encoding in UNICODE:
        return grid
    word = _FOREIGN_WORD.search(opening)
    notice = (
        f"The text was assumed to be {title}{f', as in {quoted(word[0])}' if word else ''}. If its "
        "letters are garbled, choose the encoding (--encoding)."
    )
    return replace(grid, notices=(notice, *grid.notices))


def detect_encoding(data: bytes) -> str | None:
    """None for bytes that are no text."""
    return chardet.detect(
        data.translate(_WORDS_ONLY),
        max_bytes=len(data) + 1,
        include_encodings=UNICODE | CODE_PAGES,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]


def _no_table(name: str) -> InputError:
    return InputError(
        f"{name} is not a table in a format that Whodunit reads: CSV or other separated text, "
        "Excel, Parquet, Stata, SPSS, SAS or ARFF. Save it as CSV (UTF-8) or .xlsx."
    )


def _open(data: bytes, encoding: str) -> io.TextIOWrapper:
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _separator(opening: str) -> str:
    """The separator that cuts the largest share of rows into one same number of cells.

    Commas and spaces come last, because they also stand in numbers and prose. (`csv.Sniffer` gives
    up on a title above the header, or on a row of another length.)
    """
    lines = [line.strip(" \r\n") + "\n" for line in io.StringIO(opening, newline="")]
    cut, agreeing, width = {}, {}, {}
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        lengths = [len(row) for row in reader if row] or [1]
        widths = Counter(length for length in lengths if length > 1)
        width[separator], count = (widths.most_common(1) or [(0, 0)])[0]
        cut[separator], agreeing[separator] = widths.total() / len(lengths), count / len(lengths)
    if not any(cut.values()):
        return ","
    likely = [separator for separator in SEPARATORS if cut[separator] >= 0.8 * max(cut.values())]
    if any(width[" "] <= width[separator] for separator in likely if separator != " "):
        likely = [separator for separator in likely if separator != " "]
    return max(likely, key=agreeing.__getitem__)


def _is_spaced(opening: str, separator: str) -> bool:
    """Spaces after a separator are skipped only where they must be; others are kept for export."""
    mark = re.escape(separator)
    return separator == " " or bool(re.search(f'{mark} +"[^"{mark}\r\n]', opening))


def _rows(text: io.TextIOWrapper, separator: str, spaced: bool, name: str) -> Iterator[Row]:
    record: list[str] = []
    start, size, longest = 1, 0, limits.MAX_CELL_CHARACTERS

    def lines() -> Iterator[str]:
        nonlocal size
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
            # The csv module has this limit too, but any other library may raise it for all.
            if size > longest and any(len(cell) > longest for cell in cells):
                raise csv.Error
            yield start, cells
            start += len(record)
            record.clear()
    except csv.Error as error:
        raise InputError(
            f"Line {start:,} of {name} opens a quote that is never closed, or is too long (the "
            f"limits are {longest:,} characters a cell and "
            f"{limits.MAX_ROW_CHARACTERS:,} a row). Close the quote, or shorten the row."
        ) from error

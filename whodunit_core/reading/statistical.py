"""The files of statistics packages: Stata, SPSS, SAS and Weka's ARFF."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from whodunit_core.reading import limits
from whodunit_core.reading.cells import ReadOptions
from whodunit_core.reading.delimited import detect_encoding
from whodunit_core.reading.grid import Grid, unreadable_as
from whodunit_core.reading.source_types import as_arrow, spelled_size
from whodunit_core.reading.typed_sources import read_frame
from whodunit_core.records.wording import listed, show_number

STATA, SPSS, SAS = "a Stata file", "an SPSS file", "a SAS file"

# A time is a number with a display format. pyreadstat knows few formats, and wraps hours at 24.
# Each has the date that 0 stands for, in the unit of its counts, and the units in one count.
_TIMES: Mapping[str, Mapping[str, tuple[np.datetime64 | np.timedelta64, float]]] = {
    STATA: {
        r"%-?t[cC][Hh]+:MM.*": (np.timedelta64(0, "ms"), 1),
        r"%-?t[cC].*": (np.datetime64("1960", "ms"), 1),
        r"%-?t?d.*": (np.datetime64("1960", "D"), 1),
        r"%-?tw.*": (np.datetime64("1960", "D"), 365.25 / 52),
        r"%-?tm.*": (np.datetime64("1960", "M"), 1),
        r"%-?tq.*": (np.datetime64("1960", "M"), 3),
        r"%-?th.*": (np.datetime64("1960", "M"), 6),
        r"%-?ty.*": (np.datetime64("0000", "Y"), 1),
    },
    SPSS: {
        r"[DM]?TIME": (np.timedelta64(0, "ms"), 1_000),
        r"[AEJS]?DATE|DATETIME|YMDHMS|(Q|MO|WK)YR": (np.datetime64("1582-10-14", "ms"), 1_000),
    },
    SAS: {
        r"TIME(AMPM)?|TOD|HHMM|MMSS|HOUR|(B|E|IS)8601T[MZ]": (np.timedelta64(0, "ms"), 1_000),
        r"DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|YEAR|YYQC)|NLDATM.*|(B|E|IS)8601D[NTXZ]": (
            np.datetime64("1960", "ms"),
            1_000,
        ),
        r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|DATE|MONYY|YYMON|YEAR|JULIAN"
        r"|(WEEK|WORD)DAT[EX]|NLDATE.*|(B|E|IS)8601DA": (np.datetime64("1960", "D"), 1),
    },
}

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ARFF_COMMENT = re.compile(rf"({_QUOTED})|%(?![,}}]|$).*")
_ARFF_GAP = re.compile(rf"({_QUOTED})|\s*,\s*|\s+")
_ARFF_DATE = re.compile(rf"(?i)^(@attribute\s+(?:{_QUOTED}|\S+)\s+)date\b.*")
_ARFF_WEIGHT = re.compile(r"[,\s]\{\s*([\d.eE+-]+)\s*\}$")


def read_stata(data: bytes, name: str, options: ReadOptions) -> Grid:
    """Stata 14 and later write UTF-8. Earlier files do not say what they hold."""
    is_unicode = re.match(rb"<stata_dta><header><release>(?!117)", data)
    # A long string is stored once, however many cells it fills.
    shared = data.rpartition(b"<strls>")[2].split(b"\0") if b"<strls>GSO" in data else [b""]
    encoding = None if is_unicode else options.encoding
    grid = _read(pyreadstat.read_dta, STATA, data, name, encoding, max(map(len, shared)))
    if is_unicode:
        return grid
    return replace(grid, reading=f"Read as {STATA}, with text in {encoding or 'Windows-1252'}.")


def read_spss(data: bytes, name: str, options: ReadOptions) -> Grid:
    grid = _read(pyreadstat.read_sav, SPSS, data, name, options.encoding)
    # pyreadstat checks the header's count unless it is huge, and never the extension record's.
    order: Any = "big" if data[64] == 0 else "little"
    record = b"".join(number.to_bytes(4, order) for number in (7, 16, 8, 2))
    at = data.find(record)
    counts = [data[80:84], data[at + 24 : at + 32] if at > 0 else b""]
    declared = max(int.from_bytes(count, order, signed=True) for count in counts)
    with unreadable_as(SPSS, name):
        if declared > (held := len(grid.columns[0])):
            raise ValueError(f"it declares {declared:,} rows, but holds {held:,}")
    return grid


def read_sas(data: bytes, name: str, options: ReadOptions) -> Grid:
    reader = pyreadstat.read_xport if data.startswith(b"HEADER") else pyreadstat.read_sas7bdat
    return _read(reader, SAS, data, name, options.encoding)


def _read(
    reader: Callable[..., Any],
    what: str,
    data: bytes,
    name: str,
    encoding: str | None,
    longest_cell: int = 0,
) -> Grid:
    """In parts that fit the limit on size even if every cell is `longest_cell` bytes."""
    if encoding:  # Under the name that iconv knows.
        encoding = codecs.lookup(encoding).name.replace("_", "-").replace("mac-roman", "macintosh")
    options = {"encoding": encoding, "disable_datetime_conversion": True}
    with unreadable_as(what, name):
        stated = reader(io.BytesIO(data), metadataonly=True, **options)[1]
        width, size, parts = stated.number_columns, 0, []
        limits.check_shape(stated.number_rows or 0, width, name)
        most = _one_row_too_many(width)
        step = min(most, limits.MAX_UNPACKED_BYTES // (width * longest_cell or 1) + 1)
        for start in range(0, min(most, stated.number_rows or most), step):
            part, meta = reader(io.BytesIO(data), row_offset=start, row_limit=step, **options)
            limits.check_unpacked_size(size := size + _spelled_size(part), name)
            parts.append(part)
        frame, kept = pd.concat(parts, ignore_index=True).infer_objects(), []
        for column, values in frame.items():
            if meta.readstat_variable_types[column] == "float":
                values = values.astype(np.float32)
            if labels := meta.variable_value_labels.get(column):
                frame[column] = _labelled(values, labels)
                kept += [] if frame[column].dtype == "category" else [column]
            else:
                frame[column] = _timed(values, meta.original_variable_types[column] or "", what)
        limits.check_unpacked_size(_spelled_size(frame), name)
    notice = f"Only a few values of {listed(kept)} have labels, so the numbers are kept."
    return replace(read_frame(frame, name, f"Read as {what}."), notices=(notice,) if kept else ())


def _labelled(values: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Labels on most values make a category. On a few, such as a scale's ends, they are remarks."""
    held = values.dropna().drop_duplicates().sort_values()
    bare = held[~held.isin(labels)]
    if values.dtype == "str":
        names = {value: labels.get(value, value) for value in held}
    elif len(bare) <= len(held) / 3:
        names = {value: labels.get(value) or show_number(value) for value in held}
    else:
        codes = {
            value: label
            for value, label in labels.items()
            if value in held.array and _is_code(value, label, bare)
        }
        return values.astype(object).replace(codes) if codes else values
    return values.map(names).astype(pd.CategoricalDtype([*dict.fromkeys(names.values())]))


def _is_code(value: float, label: str, amounts: pd.Series) -> bool:
    """99 "Refused" and -1 "Not asked" stand for no amount. 99 "99 or older" does."""
    nines = value > amounts.max() + 1 and re.fullmatch(r"9*[6-9]|8+", f"{value:.0f}")
    return bool(nines or value < 0 <= amounts.min()) and not re.search(r"\d", label)


def _timed(values: pd.Series, shown: str, what: str) -> pd.Series:
    """Dates, times of day or durations, if that is how the package shows the numbers."""
    found = (each for form, each in _TIMES[what].items() if re.fullmatch(rf"({form})[\d.]*", shown))
    zero, scale = next(found, (None, 0))
    if zero is None or values.dtype == "str":
        return values
    counts = (values.to_numpy(float) * scale).round().astype(f"m8[{np.datetime_data(zero)[0]}]")
    times = pd.Series(zero + counts)
    if times.dtype.kind == "m" and times.dt.days.dropna().eq(0).all():
        return (pd.Timestamp(0) + times).dt.time
    return times


def read_arff(data: bytes, name: str, options: ReadOptions) -> Grid:
    # scikit-learn's copy of liac-arff. SciPy's reader takes neither strings nor accents.
    from sklearn.externals import _arff

    weights: list[float] = []
    with unreadable_as("an ARFF file", name):
        lines = io.TextIOWrapper(io.BytesIO(data), options.encoding or detect_encoding(data))
        parsed = _arff.load(_plain_arff(lines, weights), return_type=_arff.DENSE_GEN)
        declared = dict(parsed["attributes"])
        limits.check_shape(0, len(declared), name)
        rows = islice(parsed["data"], _one_row_too_many(len(declared)))
        nominal = {column: kind for column, kind in declared.items() if isinstance(kind, list)}
        frame = pd.DataFrame(rows, columns=list(declared))
        frame = frame.astype({each: pd.CategoricalDtype(kind) for each, kind in nominal.items()})
        limits.check_unpacked_size(_spelled_size(frame), name)
    if set(weights) <= {1}:
        return read_frame(frame, name, "Read as an ARFF file.")
    frame.insert(len(declared), "sample_weight", weights, allow_duplicates=True)
    notice = "The rows' weights are in the added column 'sample_weight', and are not applied."
    return replace(read_frame(frame, name, "Read as an ARFF file."), notices=(notice,))


def _plain_arff(lines: Iterable[str], weights: list[float]) -> Iterator[str]:
    """Without what Weka allows and liac-arff does not: comments, tabs, dates and row weights."""
    in_data = False
    for line in lines:
        line = (_ARFF_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
        if not in_data:
            in_data = line.lower().startswith("@data")
            line = _ARFF_DATE.sub(r"\1string", re.sub(r"^(@\w+)\s+", r"\1 ", line))
        elif line and not line.startswith("%"):
            weight = _ARFF_WEIGHT.search(line)
            weights.append(float(weight[1]) if weight else 1)
            line = line[: weight.start()].rstrip().removesuffix(",") if weight else line
            if not line.startswith("{"):  # In a sparse row, a space parts a column from its value.
                line = _ARFF_GAP.sub(lambda gap: gap[1] or ",", line)
        yield line


def _one_row_too_many(width: int) -> int:
    return min(limits.MAX_ROWS, limits.MAX_CELLS // width) + 1


def _spelled_size(frame: pd.DataFrame) -> int:
    return sum(spelled_size(part) for _, cells in frame.items() for part in as_arrow(cells).chunks)

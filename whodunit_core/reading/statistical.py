"""The files of statistics packages: Stata, SPSS, SAS and Weka's ARFF."""

import io
import re
import warnings
from collections.abc import Callable

import pandas as pd

from whodunit_core.errors import InputError
from whodunit_core.reading import limits
from whodunit_core.reading.delimited import detect_encoding
from whodunit_core.reading.grid import Grid
from whodunit_core.reading.options import ReadOptions
from whodunit_core.reading.spelling import as_arrow, spelled_size
from whodunit_core.reading.typed_sources import read_frame, unreadable_as

XPORT_ZERO = 2.0**-260
"""What pandas makes of a zero in a SAS transport file."""


def read_stata(data: bytes, name: str, _options: ReadOptions) -> Grid:
    warnings.filterwarnings("ignore", category=pd.errors.CategoricalConversionWarning)

    def load(rows: int) -> pd.DataFrame:
        with pd.read_stata(io.BytesIO(data), iterator=True, order_categoricals=False) as reader:
            return reader.read(rows)

    return _read(load, "a Stata file", name)


def read_spss(data: bytes, name: str, options: ReadOptions) -> Grid:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{name} is an SPSS file, which needs the extra 'spss'. Add it with "
            "`pip install pyreadstat`, or save the table as CSV."
        ) from None

    def load(rows: int) -> pd.DataFrame:
        file = io.BytesIO(data)
        return pyreadstat.read_sav(
            file, row_limit=rows, encoding=options.encoding, apply_value_formats=True
        )[0]

    return _read(load, "an SPSS file", name)


def read_sas(data: bytes, name: str, options: ReadOptions) -> Grid:
    transport = data.startswith(b"HEADER")
    layout, own_encoding = ("xport", "cp1252") if transport else ("sas7bdat", "infer")

    def load(rows: int) -> pd.DataFrame:
        file, encoding = io.BytesIO(data), options.encoding or own_encoding
        with pd.read_sas(file, format=layout, encoding=encoding, iterator=True) as reader:
            return reader.read(rows).replace(XPORT_ZERO, 0.0)

    return _read(load, "a SAS file", name)


def read_arff(data: bytes, name: str, options: ReadOptions) -> Grid:
    from scipy.io.arff import loadarff  # Slow to import, and seldom needed.

    attributes = len(re.findall(rb"(?im)^\s{0,9}@attribute", data))
    limits.check_shape(data.count(b"\n") - attributes, attributes, name)
    with unreadable_as("an ARFF file", name):
        text = io.TextIOWrapper(io.BytesIO(data), options.encoding or detect_encoding(data))
        records, described = loadarff(text)
        frame = pd.DataFrame(records)
        for column in described.names():
            kind, levels = described[column]
            if kind == "nominal":
                values = frame[column].str.decode("ascii")
                frame[column] = pd.Categorical(values.where(values != "?"), levels)
    return read_frame(frame, name, "Read as an ARFF file.")


def _read(load: Callable[[int], pd.DataFrame], what: str, name: str) -> Grid:
    """`load` gives a file's first rows. One more than the limits allow is enough to refuse it."""
    with unreadable_as(what, name):
        width = len(load(1).columns)
        limits.check_shape(0, width, name)
        frame = load(min(limits.MAX_ROWS, limits.MAX_CELLS // width) + 1)
    limits.check_shape(len(frame), width, name)
    size = 0
    for column, series in frame.items():
        # A label on a few values only, such as 99 for "refused", does not make a category.
        if series.dtype == "category" and series.cat.categories.inferred_type != "string":
            frame[column] = series.cat.rename_categories(str).astype("str")
        size += sum(map(spelled_size, as_arrow(frame[column]).chunks))
        limits.check_unpacked_size(size, name)
    return read_frame(frame, name, f"Read as {what}.")

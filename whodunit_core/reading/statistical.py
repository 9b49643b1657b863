"""The files of statistics packages: Stata, SPSS, SAS and Weka's ARFF."""

import io
import re
import warnings
from collections.abc import Callable
from functools import partial
from itertools import islice

import pandas as pd
import pyreadstat

from whodunit_core.reading import limits
from whodunit_core.reading.delimited import detect_encoding
from whodunit_core.reading.grid import Grid
from whodunit_core.reading.options import ReadOptions
from whodunit_core.reading.spelling import as_arrow, spelled_size
from whodunit_core.reading.typed_sources import read_frame, unreadable_as

_ARFF_DATE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'.*?'|".*?"|\S+)\s+)date\b.*""")


def read_stata(data: bytes, name: str, _options: ReadOptions) -> Grid:
    warnings.filterwarnings("ignore", category=pd.errors.CategoricalConversionWarning)

    def load(rows: int) -> pd.DataFrame:
        with pd.read_stata(io.BytesIO(data), iterator=True, order_categoricals=False) as reader:
            return reader.read(rows)

    return _read(load, "a Stata file", name)


def read_spss(data: bytes, name: str, options: ReadOptions) -> Grid:
    read = partial(pyreadstat.read_sav, encoding=options.encoding, apply_value_formats=True)
    return _read(lambda rows: read(io.BytesIO(data), row_limit=rows)[0], "an SPSS file", name)


def read_sas(data: bytes, name: str, options: ReadOptions) -> Grid:
    reader = pyreadstat.read_xport if data.startswith(b"HEADER") else pyreadstat.read_sas7bdat
    read = partial(reader, encoding=options.encoding)
    return _read(lambda rows: read(io.BytesIO(data), row_limit=rows)[0], "a SAS file", name)


def read_arff(data: bytes, name: str, options: ReadOptions) -> Grid:
    def load(rows: int) -> pd.DataFrame:
        # scikit-learn's copy of liac-arff. SciPy's reader takes neither strings nor accents.
        from sklearn.externals import _arff

        lines = io.TextIOWrapper(io.BytesIO(data), options.encoding or detect_encoding(data))
        dateless = (_ARFF_DATE.sub(r"\1string", line) for line in lines)
        parsed = _arff.load(dateless, return_type=_arff.DENSE_GEN)
        declared = dict(parsed["attributes"])
        frame = pd.DataFrame(islice(parsed["data"], rows), columns=list(declared))
        nominal = {column: kind for column, kind in declared.items() if isinstance(kind, list)}
        return frame.astype({column: pd.CategoricalDtype(kind) for column, kind in nominal.items()})

    return _read(load, "an ARFF file", name)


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

"""A small, clean table of loans, and shorthands for reading variants of it."""

from functools import cache

import numpy as np
import pandas as pd

from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import from_frame, read_table
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.columns import column_numbers, describe_columns
from whodunit_core.table.preparation import prepare

ROWS = 60
SIX_DIGITS = np.random.default_rng(0).choice(np.arange(100_000, 1_000_000), ROWS, replace=False)


def loans(rows=ROWS, **columns):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "income": random.lognormal(8, 1, rows).round(2),
            "age": random.integers(18, 80, rows),
            "city": random.choice(["Köln", "São Paulo", "New York, NY"], rows),
            "sex": np.resize(["f", "m", "m"], rows),
            "outcome": np.resize(["approved", "denied"], rows),
        }
    )
    return frame.assign(**columns)


def repeated(*values, rows=ROWS):
    return [values[i % len(values)] for i in range(rows)]


def as_csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def as_table(source):
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    return read_table(source.encode() if isinstance(source, str) else source, "loans.csv")


def prepared(source, **settings):
    question = {"label": "outcome", "favourable": "approved", "protected": "sex"}
    return prepare(as_table(source), AuditConfig(**question | settings))


def profile(cells, name="x", **corrections):
    config = AuditConfig(label="y", favourable=1, **corrections)
    return describe_columns(from_frame(pd.DataFrame({name: cells, "y": 1})), config)[0]


def numbers(cells, mark=None):
    return column_numbers(from_frame(pd.DataFrame({"x": cells, "y": 1})), "x", mark)


def names(features):
    return [feature.name for feature in features]


def feature(dataset, name):
    position = names(dataset.features).index(name)
    return dataset.features[position], dataset.values[:, position]


def noticed(result, *parts):
    return any(all(part in notice for part in parts) for notice in result.notices)


def assert_same(dataset, expected):
    for field in ("features", "context", "outcome_names", "side_names"):
        assert getattr(dataset, field) == getattr(expected, field)
    for field in ("values", "context_values", "labels", "sides", "row_numbers"):
        np.testing.assert_array_equal(getattr(dataset, field), getattr(expected, field))


CLEAN = as_csv(loans())
LINES = CLEAN.splitlines()


def with_line(number, line, lines=LINES):
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


@cache
def clean_dataset():
    return prepared(CLEAN).dataset

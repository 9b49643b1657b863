import csv
import html
import io
import json
import zipfile
from collections.abc import Mapping

from pandas.testing import assert_frame_equal
from pydantic_core import to_jsonable_python

from whodunit_core.records.decisions import Decisions, Step


def decided(*steps):
    """Decisions from the arguments of `Step.now`."""
    history = Decisions()
    for step in steps:
        if admitted := history.admit(Step.now(*step)):
            history = Decisions((*history.steps, admitted))
    return history


def lines_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


def records_of(sheet):
    header, *lines = lines_of(sheet.to_bytes())
    return [dict(zip(header, line, strict=True)) for line in lines]


def with_member(data, name, content, compression=zipfile.ZIP_DEFLATED):
    """The same archive with one member replaced, or dropped if `content` is None."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(out, "w") as new:
        for other in set(old.namelist()) - {name}:
            new.writestr(other, old.read(other))
        if content is not None:
            new.writestr(name, content, compression)
    return out.getvalue()


def assert_same_audit(found, expected):
    assert (found.config, found.summary) == (expected.config, expected.summary)
    frames = {"cells": None, "typed": None}
    assert vars(found.table) | frames == vars(expected.table) | frames
    assert_frame_equal(found.table.cells, expected.table.cells)
    assert_frame_equal(found.rows, expected.rows, check_exact=True, check_like=True)
    assert_frame_equal(found.counterfactuals, expected.counterfactuals, check_exact=True)
    assert list(found.scores) == list(expected.scores)
    for name, scores in expected.scores.items():
        assert_frame_equal(found.scores[name], scores, check_exact=True)


def content(page):
    """A report's text and its charts' data, without the plotting library."""
    return html.unescape(page[: page.index("<script>")])


def document(file, name):
    with zipfile.ZipFile(file) as packed:
        return json.loads(packed.read(name))


def as_stored(loaded, stored):
    """What a program reads from `loaded`, under the names that the file has."""
    if isinstance(stored, dict):
        field = Mapping.get if isinstance(loaded, Mapping) else getattr
        return {key: as_stored(field(loaded, key), value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [as_stored(*pair) for pair in zip(loaded, stored, strict=True)]
    return to_jsonable_python(loaded)

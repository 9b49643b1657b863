import io
import json
import random
import zipfile
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.presentation.handmade import COMPARISON, CONFIG, ROWS, applicants, handmade
from tests.storage.helpers import assert_same_audit, decided, with_member
from whodunit_core.reading.files import from_frame
from whodunit_core.records.decisions import WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import ColumnRule
from whodunit_core.storage import bundle
from whodunit_core.storage.bundle import Bundle, from_bytes, to_bytes


@pytest.fixture(scope="module")
def data(result):
    return to_bytes(Bundle(result, decided(("remove", [3]))))


def member(data, name):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return packed.read(name)


def with_cells(data, change, compression="none"):
    out = io.BytesIO()
    cells = pq.read_table(io.BytesIO(member(data, "cells.parquet")))
    pq.write_table(change(cells), out, compression=compression)
    return with_member(data, "cells.parquet", out.getvalue())


def test_an_audit_and_its_review_come_back_whole():
    frame = applicants(**{"a.b": "=1+1", "": "é\n中", "__index_level_0__": "NA"})
    rules = {"income": ColumnRule(direction="up", high=9000.5)}
    result = handmade(from_frame(frame), replace(CONFIG, rules=rules, kinds={"job": "category"}))
    decisions = decided(("remove", [3, 8], "ünïcode", "auditor"), ("refer", [1]), ("undo",))
    what_if = WhatIf(COMPARISON, (3, 8), ())
    opened = from_bytes(to_bytes(Bundle(result, decisions, what_if)))
    assert_same_audit(opened.result, result)
    assert (opened.decisions, opened.what_if) == (decisions, what_if)


@pytest.mark.parametrize("complete", [False, True])
def test_a_file_says_whether_its_checks_had_ended(result, complete):
    assert from_bytes(to_bytes(Bundle(result, complete=complete))).complete == complete


def test_an_audit_that_rejects_nobody_comes_back(result):
    nobody = replace(result, counterfactuals=result.counterfactuals.iloc[:0])
    assert_same_audit(from_bytes(to_bytes(Bundle(nobody))).result, nobody)


def test_a_newer_format_asks_for_an_upgrade(data):
    newer = with_member(data, "format.json", '{"format_version": 3, "more": true}')
    with pytest.raises(InputError, match=r"newer Whodunit, in format 3.*Upgrade"):
        from_bytes(with_member(newer, "findings.json", None))


def test_a_file_cut_short_is_refused(data):
    for length in range(0, len(data), len(data) // 25):
        with pytest.raises(InputError, match="damaged"):
            from_bytes(data[:length])


@pytest.mark.slow
def test_a_changed_byte_is_refused_or_harmless(data, result):
    rng, refused = random.Random(0), 0
    directory = data.index(b"PK\x01\x02")
    for start in [0, directory] * 20:
        changed = bytearray(data)
        changed[rng.randrange(start, len(data))] ^= 1 << rng.randrange(8)
        try:
            assert_same_audit(from_bytes(bytes(changed)).result, result)
        except InputError:
            refused += 1
    assert refused > 20


@pytest.mark.parametrize("name", ["format.json", "review.json", "scores/influence.parquet"])
@pytest.mark.parametrize("content", [None, b"[1]"])
def test_a_missing_or_foreign_part_is_refused(data, name, content):
    with pytest.raises(InputError, match="damaged"):
        from_bytes(with_member(data, name, content))


@pytest.mark.parametrize(
    ("part", "key", "value", "message"),
    [
        ("table", "rows", ROWS + 1, "number of rows"),
        ("table", "rows", 10**9, "the limit"),
        ("table", "headers", ["one"], "do not fit"),
        ("config", "label", "no such column", "do not fit"),
        ("config", "estimator", "refit-shapley", "do not fit"),
        ("config", "folds", 10**6, "cannot be read"),
        ("summary", "baseline", None, "cannot be read"),
    ],
)
def test_findings_that_do_not_fit_the_table_are_refused(data, part, key, value, message):
    findings = json.loads(member(data, "findings.json"))
    findings[part][key] = value
    with pytest.raises(InputError, match=message):
        from_bytes(with_member(data, "findings.json", json.dumps(findings)))


def test_a_decision_on_no_row_is_refused(result):
    with pytest.raises(InputError, match="belongs to no row"):
        from_bytes(to_bytes(Bundle(result, decided(("remove", [ROWS + 1])))))


@pytest.mark.parametrize(("name", "size"), [("cells.parquet", 40e6), ("review.json", 2e6)])
def test_a_small_file_that_unpacks_large_is_refused(data, name, size):
    bomb = with_member(data, name, b" " * int(size))
    assert len(bomb) < 100_000
    with pytest.raises(InputError, match="unpacks to more than"):
        from_bytes(bomb)


def test_one_long_text_in_every_row_is_counted_before_it_is_spelled_out(data, monkeypatch):
    monkeypatch.setattr(bundle, "MOST_UNPACKED_BYTES", 1_000_000)
    long = pa.array(["x" * 50_000] * ROWS, pa.large_string())
    bomb = with_cells(data, lambda cells: cells.set_column(0, "name", long))
    assert len(member(bomb, "cells.parquet")) < 1_000_000
    with pytest.raises(InputError, match="its text unpacks"):
        from_bytes(bomb)


@pytest.mark.parametrize(
    ("change", "compression", "message"),
    [
        (lambda cells: cells, "zstd", "hides its size"),
        (lambda cells: cells.take(np.zeros(100_000, int)), "none", "number of rows"),
        (lambda cells: cells.drop_columns("job"), "none", "wrong columns"),
        (lambda cells: cells.take(pa.nulls(ROWS, pa.int8())), "none", "lost values"),
    ],
)
def test_parquet_is_checked_before_it_is_used(data, change, compression, message):
    with pytest.raises(InputError, match=message):
        from_bytes(with_cells(data, change, compression))

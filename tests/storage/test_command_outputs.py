"""An awkward file through the real command, and its outputs back in."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from tests.storage.helpers import assert_same_audit, lines_of
from tests.table.loans import as_csv, loans, repeated
from whodunit_core.cli.main import main
from whodunit_core.storage.bundle import from_bytes
from whodunit_core.storage.store import AuditStore

pytestmark = pytest.mark.slow

ROWS = 120
QUESTION = "--label=outcome --favourable=approved --protected=sex"
QUICKLY = "--no-verify --effort=quick --folds=3 --model=logistic"


def applications():
    frame = loans(ROWS, ref=[f"{i:05}" for i in range(ROWS)], tag=repeated("=a", "NA", rows=ROWS))
    noisy_age = frame.age + np.random.default_rng(1).normal(0, 8, ROWS)
    return frame.assign(outcome=["", *np.where(noisy_age > 45, "approved", "denied")[1:]])


def audited(folder, data):
    path, out = folder / "loans.csv", folder / "out"
    path.write_bytes(data)
    assert main(["audit", str(path), f"--out={out}", *QUESTION.split(), *QUICKLY.split()]) == 0
    return out


def added_columns(out):
    header, *lines = lines_of((out / "rows.csv").read_bytes())
    return [line[header.index("whodunit_row") :] for line in (header, *lines)]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return audited(tmp_path_factory.mktemp("clean"), as_csv(applications()).encode())


def test_every_row_is_exported_as_typed(out):
    header, *lines = lines_of((out / "rows.csv").read_bytes())
    first, second = (dict(zip(header, line, strict=True)) for line in lines[:2])
    assert len(lines) == ROWS
    assert (first["ref"], first["tag"], second["tag"]) == ("00000", "'=a", "NA")
    assert (first["whodunit_influence"], first["whodunit_suspicion"]) == ("", "")
    assert "no outcome" in first["whodunit_reason"]
    assert len({line[header.index("whodunit_influence")] for line in lines}) > ROWS / 2


def test_a_german_spreadsheets_csv_gets_the_same_scores(out, tmp_path):
    text = "Anträge\r\n\r\n" + as_csv(applications(), sep=";", decimal=",", lineterminator="\r\n")
    assert added_columns(audited(tmp_path, text.encode("cp1252"))) == added_columns(out)


def test_an_export_audited_again_gives_the_same_export(out, tmp_path):
    export = (out / "rows.csv").read_bytes()
    assert (audited(tmp_path, export) / "rows.csv").read_bytes() == export


def test_the_commands_audit_opens_in_the_store(out, tmp_path):
    saved, store = from_bytes((out / "audit.whodunit").read_bytes()), AuditStore(tmp_path)
    opened = store.open(store.add(saved, owner="me"), owner="me")
    assert_same_audit(opened, saved.result)
    ranks = [line[3] for line in added_columns(out)[2:]]
    assert ranks == [str(rank) for rank in opened.influence["rank"].iloc[1:]]


def test_the_manual_names_every_file_column_and_key(out):
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")
    summary = json.loads((out / "summary.json").read_bytes())
    names = {path.name for path in out.iterdir()} | {*added_columns(out)[0], *summary}
    names |= {*summary["input"], *summary["gap"], *summary["baseline"]}
    assert names - set(re.findall(r"`([^`]+)`", manual)) == set()

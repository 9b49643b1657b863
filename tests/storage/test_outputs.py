import json
import os
import shutil
from dataclasses import replace

import pytest

from tests.presentation.handmade import CONFIG, curves, figures, handmade, refit
from tests.storage.helpers import assert_same_audit, decided
from whodunit_core.reading.files import read_table
from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import Estimate
from whodunit_core.storage import atomic, bundle, exports, outputs
from whodunit_core.storage.json_files import summary_json
from whodunit_core.storage.outputs import FILE_NAMES, write_outputs


def strict_summary(result):
    return json.loads(summary_json(result), parse_constant=pytest.fail)


def contents(out):
    return {path.name: path.read_bytes() for path in out.iterdir()}


@pytest.mark.slow
def test_a_second_run_replaces_its_own_files_and_no_others(result, tmp_path):
    out = tmp_path / "new" / "out"
    write_outputs(handmade(warnings=("From the first run.",)), out)
    (out / "notes.txt").write_text("mine")
    write_outputs(result, out)
    files = contents(out)
    assert set(files) == {*FILE_NAMES, "notes.txt"}
    assert files["notes.txt"] == b"mine"
    assert files["rows.csv"] == exports.all_rows(result).to_bytes()
    assert b"From the first run." not in files["summary.json"] + files["report.html"]
    assert_same_audit(bundle.from_bytes(files["audit.whodunit"]).result, result)


@pytest.mark.parametrize("name", FILE_NAMES)
def test_somebody_elses_file_of_the_same_name_is_safe(result, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} is not the output of an earlier run"):
        write_outputs(result, tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_the_input_is_safe_even_if_it_is_an_earlier_output(result, tmp_path):
    data = exports.all_rows(result).to_bytes()
    (tmp_path / "rows.csv").write_bytes(data)
    with pytest.raises(InputError, match="is the table being audited"):
        write_outputs(handmade(read_table(data, "rows.csv")), tmp_path)


@pytest.mark.parametrize("name", ["flagged.csv", "audit.whodunit"])
def test_a_reviewers_work_is_safe(result, tmp_path, name):
    decisions = decided(("remove", [3]))
    reviewed = {
        "flagged.csv": exports.flagged_rows(result, decisions).to_bytes(),
        "audit.whodunit": bundle.to_bytes(bundle.Bundle(result, decisions)),
    }
    (tmp_path / name).write_bytes(reviewed[name])
    with pytest.raises(InputError, match="would be overwritten"):
        write_outputs(result, tmp_path)


def test_a_folder_that_cannot_be_made_is_named(result, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"Cannot write to the folder .*file"):
        write_outputs(result, tmp_path / "file" / "out")


@pytest.mark.slow
def test_a_full_disk_leaves_the_earlier_outputs_whole(result, tmp_path, monkeypatch):
    def run_out_of_space(*_):
        raise OSError(28, "No space left on device")

    write_outputs(result, tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(outputs, "write_bundle", run_out_of_space)
    with pytest.raises(InputError, match="No space left"):
        write_outputs(handmade(warnings=()), tmp_path)
    assert contents(tmp_path) == before


def test_the_summary_has_the_promised_keys(result):
    summary = strict_summary(result)
    assert summary["format_version"] == 1
    assert summary["input"]["sha256"] == result.table.sha256
    assert summary["settings"]["estimator"] == "influence"
    assert summary["warnings"] == ["A warning.", "A notice."]
    gap = {"value": 1.0, "low": 0.4, "high": 1.6, "significant": True}
    assert summary["gap"].items() >= gap.items()
    group = {"rule": "job = clerk", "columns": ["job"], "rows": 2}
    assert summary["groups"][0].items() >= group.items()
    point = {"strategy": "influence", "share": 0.1, "value": 1.2, "f1": 0.76, "auc": 0.83}
    assert summary["removal"][3].items() >= {**point, "rejected": 0.4, "collapsed": False}.items()


def test_the_value_of_a_gap_is_its_size():
    result = handmade(config=replace(CONFIG, objective="mean-gap"), removal=curves(refit(-2.5)))
    point = strict_summary(result)["removal"][3]
    assert (point["value"], point["signed_value"]) == (0.5, -0.5)


def test_what_is_undefined_is_null():
    broken = replace(figures(), objective=Estimate(), auc=Estimate(float("nan"), 0, float("inf")))
    summary = strict_summary(handmade(gap=None, removal=curves(replace(refit(0), figures=broken))))
    point = summary["removal"][3]
    assert [point["value"], point["auc"], point["intervals"]["auc"]["high"]] == [None] * 3
    assert [summary["gap"][key] for key in ("value", "low", "high", "significant")] == [None] * 4


def test_a_full_disk_is_noticed_before_the_audit(result, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match=r"has 1.0 MB free, and the files need about 5"):
        outputs.check_folder(tmp_path, result.table)


@pytest.mark.slow
def test_a_locked_file_is_named_and_nothing_is_replaced(result, tmp_path, monkeypatch):
    def replace_unless_locked(source, target, replace=os.replace):
        if tmp_path / "report.html" in (source, target):
            raise PermissionError(13, "In use", source)
        replace(source, target)

    write_outputs(result, tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(atomic, "_point", lambda *_: False)
    monkeypatch.setattr(os, "replace", replace_unless_locked)
    with pytest.raises(InputError, match=r"report.html: In use.*open in another program"):
        write_outputs(handmade(warnings=()), tmp_path)
    assert contents(tmp_path) == before


def test_stray_drafts_are_cleared_but_not_a_users_part_files(result, tmp_path):
    mine = {"film.part", ".rows.csv.mine.part", ".notes.txt.0a1b2c3d.part"}
    for name in (*mine, ".rows.csv.0a1b2c3d.part"):
        (tmp_path / name).touch()
    outputs.check_folder(tmp_path, result.table)
    assert set(contents(tmp_path)) == mine

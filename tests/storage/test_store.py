import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.presentation.handmade import COMPARISON, applicants, handmade
from tests.storage.helpers import assert_same_audit, decided
from whodunit_core.reading.files import from_frame
from whodunit_core.records.decisions import Decisions, Step, WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.storage import bundle
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.store import AuditStore, new_audit_id

WHAT_IF = WhatIf(COMPARISON, (3,), ())


@pytest.fixture
def store(tmp_path):
    return AuditStore(tmp_path / "data")


@pytest.fixture
def saved(store, result):
    return store.save(result, owner="me")


def every_byte(store):
    return b"".join(path.read_bytes() for path in store.folder.rglob("*") if path.is_file())


def fail_midway(monkeypatch):
    def write_half(packed, _result):
        packed.writestr("format.json", "{")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(bundle, "write_findings", write_half)


def test_everything_survives_a_restart(store, saved, result):
    store.record(saved, [3, 8], "remove", owner="me", note="copied", reviewer="auditor")
    store.record(saved, [8], "keep", owner="me")
    decisions = store.undo(saved, owner="me")
    store.save_what_if(saved, WHAT_IF, owner="me")

    restarted = AuditStore(store.folder)
    assert_same_audit(restarted.open(saved, owner="me"), result)
    assert restarted.decisions(saved, owner="me") == decisions
    assert decisions.flagged == [3, 8]
    assert restarted.log(saved, owner="me").what_if == WHAT_IF
    (line,) = restarted.list(owner="me")
    assert (line.id, line.name, line.rows, line.complete) == (saved, "loans.csv", 40, True)


def test_the_environment_chooses_the_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("WHODUNIT_DATA_DIR", str(tmp_path / "chosen"))
    assert AuditStore().folder == tmp_path / "chosen"
    if os.name == "posix":
        assert (tmp_path / "chosen").stat().st_mode & 0o077 == 0


def test_a_fuller_result_replaces_a_partial_one(store, result):
    partial = replace(result, summary=replace(result.summary, removal=()))
    audit = store.save(partial, owner="me", audit_id=new_audit_id(), complete=False)
    assert not store.list(owner="me")[0].complete
    store.record(audit, [1], "relabel", owner="me")
    cells = store.folder / "audits" / audit / "cells.zip"
    first_written = cells.stat().st_ino

    store.save(result, owner="me", audit_id=audit)
    assert store.open(audit, owner="me").summary == result.summary
    assert store.decisions(audit, owner="me").rows("relabel") == [1]
    assert [line.complete for line in store.list(owner="me")] == [True]
    assert cells.stat().st_ino == first_written


def test_decisions_cannot_end_up_on_another_table(store, saved):
    other = handmade(from_frame(applicants(town="Leeds")))
    with pytest.raises(InputError, match="another table"):
        store.save(other, owner="me", audit_id=saved)


def test_another_owner_can_do_nothing(store, saved, result):
    attempts = [
        lambda: store.open(saved, owner="you"),
        lambda: store.delete(saved, owner="you"),
        lambda: store.decisions(saved, owner="you"),
        lambda: store.record(saved, [1], "remove", owner="you"),
        lambda: store.undo(saved, owner="you"),
        lambda: store.log(saved, owner="you").what_if,
        lambda: store.save_what_if(saved, WHAT_IF, owner="you"),
        lambda: store.save(result, owner="you", audit_id=saved),
    ]
    before = every_byte(store)
    for attempt in attempts:
        with pytest.raises(InputError, match="no such saved audit"):
            attempt()
    assert store.list(owner="you") == ()
    assert every_byte(store) == before


@pytest.mark.parametrize("audit_id", ["../outside", "a" * 32 + "\n", "1"])
def test_an_id_is_checked_before_it_becomes_a_path(store, result, audit_id):
    with pytest.raises(InputError):
        store.save(result, owner="me", audit_id=audit_id)
    assert {path.name for path in store.folder.rglob("*")} <= {
        "audits",
        "index",
        "index.sqlite",
        "lock",
    }


def test_deleting_leaves_no_trace(store, saved):
    store.record(saved, [1], "remove", owner="me", note="a private remark")
    traces = (b"a private remark", b"Person 00017", b"loans.csv")
    assert all(trace in every_byte(store) for trace in traces)
    store.delete(saved, owner="me")
    assert not any(trace in every_byte(store) for trace in traces)
    assert store.list(owner="me") == ()


@pytest.mark.parametrize("row", [0, 41])
def test_a_decision_needs_a_real_row(store, saved, row):
    with pytest.raises(InputError, match=f"no row {row}"):
        store.record(saved, [1, row], "remove", owner="me")
    assert store.undo(saved, owner="me").steps == ()


def test_threads_and_servers_lose_nothing(store, saved, result):
    def work(row):
        AuditStore(store.folder).record(saved, [row], "remove", owner="me")
        store.save(result, owner="me", audit_id=saved)
        return store.open(saved, owner="me").summary

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(1, 13))) == [result.summary] * 12
    assert store.decisions(saved, owner="me").flagged == list(range(1, 13))


def test_a_finished_audit_never_changes(store, saved, result):
    partial = replace(result, summary=replace(result.summary, removal=()))
    store.save(partial, owner="me", audit_id=saved, complete=False)
    assert store.open(saved, owner="me").summary == result.summary
    assert store.list(owner="me")[0].complete


def test_a_run_that_ends_later_does_not_bring_back_a_deleted_audit(store, result):
    saved = store.save(result, owner="me", complete=False)
    AuditStore(store.folder).delete(saved, owner="me")
    with pytest.raises(InputError, match="no such saved audit"):
        store.save(result, owner="me", audit_id=saved)
    assert store.list(owner="me") == () and b"Person 00017" not in every_byte(store)


def test_a_step_that_is_sent_twice_is_saved_once(store, saved):
    step = Step.now("remove", [3])
    store.take(saved, step, owner="me")
    assert store.take(saved, step, owner="me").steps == (step,)


def test_a_step_that_the_disk_cannot_take_is_not_kept(store, saved, monkeypatch):
    def refuse(_file):
        raise OSError(28, "The disk is full")

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(InputError, match="full"):
        store.record(saved, [3], "remove", owner="me")
    assert (store.decisions(saved, owner="me").steps, store.repairs()) == ((), ())


def test_a_failed_save_keeps_the_earlier_one(store, result, monkeypatch):
    saved = store.save(result, owner="me", complete=False)
    fail_midway(monkeypatch)
    with pytest.raises(InputError, match="No space left"):
        store.save(result, owner="me", audit_id=saved)
    assert_same_audit(store.open(saved, owner="me"), result)


def test_an_unfinished_first_save_is_hidden_and_later_swept(store, result, monkeypatch):
    fail_midway(monkeypatch)
    with pytest.raises(InputError):
        store.save(result, owner="me")
    assert store.list(owner="me") == ()
    assert b"Person 00017" in every_byte(AuditStore(store.folder))
    monkeypatch.setattr("whodunit_core.storage.store.ABANDONED_AFTER", timedelta(0))
    assert b"Person 00017" not in every_byte(AuditStore(store.folder))


def test_only_old_drafts_are_swept(store, saved):
    old, new = (store.folder / "audits" / saved / f".{age}.part" for age in ("old", "new"))
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    AuditStore(store.folder)
    assert (old.exists(), new.exists()) == (False, True)


def test_an_audit_from_a_file_keeps_its_review(store, result):
    decisions = decided(("remove", [3], "why", "auditor"))
    audit = store.add(Bundle(result, decisions, WHAT_IF, complete=False), owner="me")
    assert not store.list(owner="me")[0].complete
    assert store.decisions(audit, owner="me") == decisions
    assert store.log(audit, owner="me").what_if == WHAT_IF


def test_a_damaged_audit_can_still_be_deleted(store, saved):
    cells = store.folder / "audits" / saved / "cells.zip"
    cells.write_bytes(cells.read_bytes().replace(b"Person 00017", b"Person 00071"))
    with pytest.raises(InputError, match="damaged"):
        store.open(saved, owner="me")
    store.delete(saved, owner="me")
    assert not cells.exists()


def test_a_newer_index_is_refused(store):
    with closing(sqlite3.connect(store.folder / "index.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(InputError, match="newer Whodunit"):
        AuditStore(store.folder)


def test_an_audit_file_joins_the_audit_that_it_came_from(store, result):
    sent = decided(("keep", [1]))
    held, added = store.receive(Bundle(result, sent), owner="me")
    assert added is None
    store.record(held, [2], "remove", owner="me")

    def receive(*steps, owner="me"):
        file = bundle.to_bytes(Bundle(result, Decisions((*sent.steps, *steps))))
        return store.receive(bundle.from_bytes(file), owner=owner)

    assert receive() == (held, 0)
    theirs, clashing = Step.now("refer", [3]), Step.now("keep", [2])
    assert [receive(theirs), receive(theirs)] == [(held, 1), (held, 0)]
    second, added = receive(clashing)
    assert (added, receive(clashing)) == (None, (second, 0))
    actions = store.decisions(held, owner="me").current["action"]
    assert actions.to_dict() == {1: "keep", 2: "remove", 3: "refer"}
    assert receive(owner="you")[1] is None
    assert store.receive(Bundle(result.with_findings(usable_rows=7)), owner="me")[1] is None

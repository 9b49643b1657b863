"""Whatever befalls the data folder, nothing is lost or altered without a word.

`format_1_folder.zip` is a data folder as format 1 left it. Never write it again.
"""

import random
import shutil
from pathlib import Path

import pytest

from tests.presentation.handmade import COMPARISON
from tests.storage.helpers import assert_same_audit
from whodunit_core.storage.bundle import Bundle, from_bytes, to_bytes
from whodunit_core.storage.store import AuditStore

MINE, ADAS = "a" * 32, "b" * 32
OWNERS = {MINE: "local", ADAS: "user:ada"}
PAGE_BYTES = 4096


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_1_folder.zip"), tmp_path / "data")
    return tmp_path / "data"


@pytest.fixture
def store(old):
    store = AuditStore(old)
    store.record(MINE, [7], "refer", owner="local", note="For the branch")
    return store


def everything(store):
    return {owner: store.list(owner=owner) for owner in OWNERS.values()}


def flipped(data, rng):
    changed = bytearray(data)
    changed[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def test_a_folder_in_format_1_opens_whole_and_says_nothing(old):
    store = AuditStore(old)
    (mine,), (adas,) = everything(store).values()
    assert (mine.id, mine.complete, adas.id, adas.complete) == (MINE, True, ADAS, False)
    steps = mine.log.decisions.steps
    assert [(step.rows, step.note) for step in steps[:60]] == [
        ((at % 40 + 1,), f"note {at}") for at in range(60)
    ]
    assert (steps[60].action, mine.log.decisions.of(20).note) == ("undo", "note 19")
    assert adas.log.decisions.of(10).note == "§ 4"
    assert adas.log.what_if.comparison.after.change == COMPARISON.after.change
    assert store.open(MINE, owner="local").table.cells.shape[0] == 40
    assert (store.repairs(), mine.log.losses, adas.log.losses) == ((), (), ())


def test_an_upgraded_audit_takes_a_referral_into_a_file(store):
    result, decisions = store.open(MINE, owner="local"), store.decisions(MINE, owner="local")
    opened = from_bytes(to_bytes(Bundle(result, decisions)))
    assert_same_audit(opened.result, result)
    assert (opened.decisions, opened.decisions.rows("refer")) == (decisions, [7])


def journal_of(store, audit_id=MINE):
    return store.folder / "audits" / audit_id / "journal.log"


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_an_index_that_is_lost_while_the_server_runs_is_rebuilt(store, harm):
    before, index = everything(store), store.folder / "index" / MINE
    sound = index.read_bytes()
    harm(index)
    assert (everything(store), index.read_bytes(), store.repairs()) == (before, sound, ())


def test_a_changed_index_gives_no_audit_to_another_owner(store):
    before, index = everything(store), store.folder / "index" / ADAS
    index.write_bytes(index.read_bytes().replace(b"user:ada", b"local"))
    assert everything(store) == before


def test_a_crash_before_the_index_is_written_loses_nothing_and_alarms_nobody(store):
    index = store.folder / "index" / MINE
    behind = index.read_bytes()
    decisions = store.record(MINE, [2], "keep", owner="local")
    index.write_bytes(behind)
    assert (store.decisions(MINE, owner="local"), store.repairs()) == (decisions, ())


def test_a_listing_reads_nobody_elses_journal(store):
    journal_of(store, ADAS).write_bytes(b"torn")
    assert (len(store.list(owner="local")), store.repairs()) == (1, ())


@pytest.mark.slow
def test_any_damage_to_a_journal_is_kept_and_said(store):
    journal, index = journal_of(store), store.folder / "index" / MINE
    sound, indexed, rng = journal.read_bytes(), index.read_bytes(), random.Random(1)
    steps = store.decisions(MINE, owner="local").steps
    last_line = sound.rindex(b"\n", 0, -1) + 1
    cuts = (0, sound.index(b"\n") + 1, len(sound) // 2, last_line, len(sound) - 1)
    for data in [*(flipped(sound, rng) for _ in range(12)), *(sound[:end] for end in cuts)]:
        journal.write_bytes(data)
        index.write_bytes(indexed)
        log, (repair,) = store.log(MINE, owner="local"), store.repairs()
        whole_lines = [line for line in sound.splitlines(keepends=True) if line in data]
        assert len(log.decisions.steps) == sum(b" step {" in line for line in whole_lines)
        assert {step.note for step in log.decisions.steps} <= {step.note for step in steps}
        assert "may be missing or changed" in log.losses[0].message
        assert (repair.folder / f"{MINE}-journal.log").read_bytes() == data
        shutil.rmtree(repair.folder)
        assert (store.log(MINE, owner="local"), store.repairs()) == (log, ())


def test_a_changed_step_is_dropped_and_the_rest_is_kept(store):
    notes = [step.note for step in store.decisions(MINE, owner="local").steps]
    journal_of(store).write_bytes(journal_of(store).read_bytes().replace(b"note 33", b"note 34"))
    log = AuditStore(store.folder).log(MINE, owner="local")
    assert [step.note for step in log.decisions.steps] == [*notes[:33], *notes[34:]]
    assert "Steps that could be read: 61." in log.losses[0].message
    assert "1 audit came back in part" in store.repairs()[0].message


def test_an_audit_whose_journal_is_gone_stays_its_owners(store):
    journal_of(store, ADAS).unlink()
    (adas,) = store.list(owner="user:ada")
    assert (adas.id, adas.name, len(adas.log.losses)) == (ADAS, "loans.csv", 1)


def test_an_audit_whose_folder_is_gone_is_reported(store):
    shutil.rmtree(store.folder / "audits" / MINE)
    assert store.list(owner="local") == ()
    (repair,) = AuditStore(store.folder).repairs()
    assert "1 audit could not be recovered" in repair.message


def test_an_old_database_brings_back_no_deleted_audit(old):
    database = old / "index.sqlite"
    backup = database.read_bytes()
    AuditStore(old).delete(MINE, owner="local")
    database.write_bytes(backup)
    assert AuditStore(old).list(owner="local") == ()
    assert b"note 33" not in database.read_bytes()


@pytest.mark.parametrize("length", [0, 50, PAGE_BYTES, -PAGE_BYTES - 1000])
def test_a_damaged_database_of_release_1_is_kept_and_strands_no_table(old, length):
    left = (old / "index.sqlite").read_bytes()[:length]
    (old / "index.sqlite").write_bytes(left)
    (old / "audits" / ADAS / "findings.zip").write_bytes(b"torn")
    (mine,) = AuditStore(old).list(owner="local")
    assert (mine.id, mine.name, len(mine.log.losses)) == (MINE, "loans.csv", 2)
    (repair,) = AuditStore(old).repairs()
    assert "1 audit could not be recovered" in repair.message
    assert (repair.folder / "index.sqlite").read_bytes() == left
    assert (repair.folder / ADAS / "cells.zip").exists()


@pytest.mark.slow
def test_a_database_of_release_1_whose_pages_have_lost_rows_is_noticed(old, tmp_path):
    data = (old / "index.sqlite").read_bytes()
    for at in range(PAGE_BYTES + 3, len(data), PAGE_BYTES):
        folder, damaged = shutil.copytree(old, tmp_path / str(at)), bytearray(data)
        damaged[at : at + 2] = b"\0\0"
        (folder / "index.sqlite").write_bytes(damaged)
        store = AuditStore(folder)
        assert [bool(audit.log.losses) for audit in store.list(owner="local")] == [True, True]
        assert (store.repairs()[0].folder / "index.sqlite").read_bytes() == damaged


@pytest.mark.parametrize("name", ["index.sqlite", f"audits/{MINE}/journal.log"])
def test_either_of_release_2s_copies_is_enough(tmp_path, name):
    shutil.unpack_archive(Path(__file__).with_name("format_2_folder.zip"), tmp_path / "damaged")
    before = everything(AuditStore(shutil.copytree(tmp_path / "damaged", tmp_path / "sound")))
    path = tmp_path / "damaged" / name
    path.write_bytes(data := path.read_bytes().replace(b"Typed in twice", b"Typed in again"))
    store = AuditStore(tmp_path / "damaged")
    (repair,) = store.repairs()
    assert everything(store) == before and "Every audit came back whole" in repair.message
    assert data in [kept.read_bytes() for kept in repair.folder.iterdir()]

"""Whatever befalls the data folder, nothing is lost or altered without a word.

`format_1_folder.zip` is a data folder as format 1 left it. Never write it again.
"""

import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.presentation.handmade import COMPARISON
from tests.storage.helpers import assert_same_audit
from whodunit_core.errors import InputError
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


def flipped(data, rng, start=0, end=None):
    changed = bytearray(data)
    changed[rng.randrange(start, end or len(data))] ^= 1 << rng.randrange(8)
    return bytes(changed)


def damaged_copies(data, rng):
    """Flips anywhere, and in the headers of the pages, where one bit does most harm; and cuts."""
    yield from (flipped(data, rng) for _ in range(30))
    for page in range(PAGE_BYTES, len(data), PAGE_BYTES):
        yield from (flipped(data, rng, page, page + 12) for _ in range(4))
    yield from (flipped(data, rng, 0, 60) for _ in range(12))
    yield from (data[:length] for length in (0, 50, PAGE_BYTES, len(data) // 2, len(data) - 1))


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


def test_a_damaged_index_loses_nothing_and_is_kept(store):
    index, before = store.folder / "index.sqlite", everything(store)
    sound, repairs = index.read_bytes(), 0
    for data in damaged_copies(sound, random.Random(0)):
        index.write_bytes(data)
        reopened = AuditStore(store.folder)
        assert everything(reopened) == before
        if reopened.repairs():
            (repair,), repairs = reopened.repairs(), repairs + 1
            assert (repair.folder / "index.sqlite").read_bytes() == data
            assert "2 audits came back whole" in repair.message
            shutil.rmtree(repair.folder)
    assert repairs > 40


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_an_index_that_is_lost_while_the_server_runs_is_rebuilt(store, harm):
    before = store.decisions(MINE, owner="local")
    harm(store.folder / "index.sqlite")
    assert store.record(MINE, [1], "keep", owner="local").steps[:-1] == before.steps
    assert len(store.repairs()) == 1 and store.list(owner="user:ada")[0].id == ADAS


def test_a_crash_between_the_two_copies_loses_nothing_and_alarms_nobody(store):
    index = store.folder / "index.sqlite"
    behind = index.read_bytes()
    decisions = store.record(MINE, [2], "keep", owner="local")
    index.write_bytes(behind)
    assert (store.decisions(MINE, owner="local"), store.repairs()) == (decisions, ())


def test_a_damaged_journal_loses_nothing(store):
    journal, before = store.folder / "audits" / MINE / "journal.log", everything(store)
    sound, rng = journal.read_bytes(), random.Random(1)
    cuts = (0, sound.index(b"\n") + 1, len(sound) // 2, len(sound) - 1)
    for data in [*(flipped(sound, rng) for _ in range(12)), *(sound[:end] for end in cuts)]:
        journal.write_bytes(data)
        assert everything(store) == before and journal.read_bytes() == sound
    assert len(store.repairs()) == 16


def test_what_is_lost_from_both_copies_is_said_and_the_rest_is_kept(store):
    steps = store.decisions(MINE, owner="local").steps
    for path in (store.folder / "index.sqlite", store.folder / "audits" / MINE / "journal.log"):
        path.write_bytes(path.read_bytes().replace(b'"note 33"', b'"note 34"'))
    log = AuditStore(store.folder).log(MINE, owner="local")
    assert log.decisions.steps == (*steps[:33], *steps[34:])
    assert "Steps that could be read: 61." in log.losses[0].message
    assert "1 audit came back in part" in store.repairs()[0].message


def test_a_repair_brings_back_no_deleted_audit(store):
    index = store.folder / "index.sqlite"
    backup = index.read_bytes()
    store.delete(MINE, owner="local")
    index.write_bytes(backup)
    assert AuditStore(store.folder).list(owner="local") == ()
    assert b"note 33" not in index.read_bytes()


def test_an_emptied_index_in_format_1_strands_no_table(old):
    (old / "index.sqlite").write_bytes(b"")
    (old / "audits" / ADAS / "findings.zip").write_bytes(b"torn")
    store = AuditStore(old)
    (mine,) = store.list(owner="local")
    assert (mine.id, mine.name, len(mine.log.losses)) == (MINE, "loans.csv", 2)
    (repair,) = AuditStore(old).repairs()
    assert "1 audit could not be recovered" in repair.message
    assert (repair.folder / ADAS / "cells.zip").exists()


def test_steps_are_found_in_an_index_in_format_1_whose_pages_have_lost_them(old, tmp_path):
    before = everything(AuditStore(shutil.copytree(old, tmp_path / "sound")))
    data = (old / "index.sqlite").read_bytes()
    version, row_counts = 60, range(PAGE_BYTES + 3, len(data), PAGE_BYTES)
    for at, wrong in {version: b"\0\1", **dict.fromkeys(row_counts, b"\0\0")}.items():
        folder = shutil.copytree(old, tmp_path / str(at))
        damaged = data[:at] + wrong + data[at + 2 :]
        (folder / "index.sqlite").write_bytes(damaged)
        store = AuditStore(folder)
        for owner, (audit,) in everything(store).items():
            assert audit.log.decisions == before[owner][0].log.decisions
            assert "may be missing or changed" in audit.log.losses[0].message
        assert (store.repairs()[0].folder / "index.sqlite").read_bytes() == damaged


def test_an_index_in_format_1_that_is_cut_short_gives_up_what_is_left(old):
    with closing(sqlite3.connect(old / "index.sqlite")) as database:
        stored = [step.encode() for (step,) in database.execute("SELECT step FROM steps")]
    left = (old / "index.sqlite").read_bytes()[: -PAGE_BYTES - 1000]
    (old / "index.sqlite").write_bytes(left)
    found = [audit.log for (audit,) in everything(AuditStore(old)).values()]
    steps = sum(len(log.decisions.steps) for log in found)
    assert 0 < steps == sum(step in left for step in stored) < len(stored)
    assert all(log.losses for log in found)


def test_an_audit_whose_folder_is_gone_says_so_and_can_be_deleted(store):
    shutil.rmtree(store.folder / "audits" / MINE)
    assert "missing or damaged" in store.list(owner="local")[0].log.losses[0].message
    with pytest.raises(InputError, match="cannot be read"):
        store.open(MINE, owner="local")
    store.delete(MINE, owner="local")
    assert store.list(owner="local") == ()

"""Reading the index of format 1, which was the only copy of the decisions and had no checksums."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from whodunit_core.storage import records
from whodunit_core.storage.decisions import Step, WhatIf
from whodunit_core.storage.logs.entries import AUDIT_ID, DamageError, Heading, Saved
from whodunit_core.storage.logs.index import Index, check_integrity

# SQLite stores a row's texts end to end, so they can be found where no page leads to them.
_STORED_AUDIT = re.compile(
    rb"([0-9a-f]{32})((?:local|user:|visitor:)[^\0]{0,300}?)(partial|complete)"
    rb"(\d{4}-[\d:.T-]{14,21}\+00:00)"
)
_STORED_STEP = re.compile(rb'([0-9a-f]{32})(\{"action":[^\0]*?"time":"[^"]{20,32}"\})')
_FAULTS = (sqlite3.Error, ValueError, TypeError, MemoryError)


@dataclass
class OldAudit:
    """What the index still says about one audit."""

    heading: Heading | None = None
    owner: str | None = None
    saved: Saved | None = None
    what_if: WhatIf | None = None
    steps: dict[int, Step] = field(default_factory=dict)


def read_sound(index: Index) -> dict[str, OldAudit]:
    """Raise DamageError unless this is an index in format 1 with no sign of damage."""
    audits: dict[str, OldAudit] = defaultdict(OldAudit)
    with index.transaction(version=1) as database:
        check_integrity(database)
        try:
            for line in database.execute(_AUDITS):
                _take_audit(audits, *line)
            for line in database.execute(_STEPS):
                _take_step(audits, *line)
        except (ValueError, TypeError) as error:
            raise DamageError from error
    if not all(audit.heading and AUDIT_ID.fullmatch(name) for name, audit in audits.items()):
        raise DamageError
    return dict(audits)


def salvage(data: bytes) -> dict[str, OldAudit]:
    """All that can be found in a damaged index: through SQLite, and then in the bytes."""
    audits: dict[str, OldAudit] = defaultdict(OldAudit)
    for query, take in ((_AUDITS, _take_audit), (_STEPS, _take_step)):
        for line in _readable_lines(data, query):
            with suppress(*_FAULTS):
                take(audits, *line)
    for audit_id, owner, state, _ in _STORED_AUDIT.findall(data):
        audit = audits[audit_id.decode()]
        audit.owner = audit.owner or owner.decode(errors="replace")
        audit.saved = audit.saved or Saved(state == b"complete")
    for found in _STORED_STEP.finditer(data):
        with suppress(*_FAULTS):
            _take_step(audits, _position(data, found), found[1].decode(), found[2])
    return {name: audit for name, audit in audits.items() if AUDIT_ID.fullmatch(str(name))}


_AUDITS = (
    "SELECT id, owner, state, created, name, sha256, row_count, label, objective, method, what_if "
    "FROM audits NOT INDEXED"
)
_STEPS = "SELECT rowid, audit, step FROM steps NOT INDEXED"


def _take_audit(audits: dict[str, OldAudit], audit_id: str, *line: Any) -> None:
    owner, state, created, name, sha256, rows, label, objective, method, what_if = line
    if not all(isinstance(text, str) for text in (audit_id, owner, name, sha256)):
        raise TypeError
    audit, settings = audits[audit_id], {"label": label, "objective": objective, "method": method}
    audit.owner = owner
    audit.saved = None if state == "writing" else Saved(state == "complete")
    audit.heading = Heading(
        owner, datetime.fromisoformat(created), name, sha256, "", int(rows), settings
    )
    audit.what_if = records.from_json(WhatIf, what_if) if what_if else None


def _take_step(audits: dict[str, OldAudit], position: int, audit_id: str, step: bytes) -> None:
    audits[audit_id].steps[position] = records.from_json(Step, step)


def _readable_lines(data: bytes, query: str) -> Iterator[tuple]:
    """From each end of a table, as far as its first broken page."""
    for order in ("ASC", "DESC"):
        with suppress(*_FAULTS), closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(data)
            database.execute("PRAGMA writable_schema = ON")  # Read a file that is cut short.
            yield from database.execute(f"{query} ORDER BY rowid {order}")


def _position(data: bytes, step: re.Match[bytes]) -> int:
    """A row is stored as its size, its position, the types of its columns, and their contents."""
    types = b"\0" + _varint(2 * len(step[1]) + 13) + _varint(2 * len(step[2]) + 13)
    header = _varint(len(types) + 1) + types
    size, end = _varint(len(header) + len(step[0])), step.start() - len(header)
    for length in (1, 2, 3):
        stored = data[end - length : end]
        position = sum((byte & 0x7F) << 7 * at for at, byte in enumerate(reversed(stored)))
        if data.endswith(size + _varint(position), 0, end):
            return position
    raise ValueError("a step's place in the history is lost")


def _varint(number: int) -> bytes:
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes(reversed([groups[0], *(group | 0x80 for group in groups[1:])]))

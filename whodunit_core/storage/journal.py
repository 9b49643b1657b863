"""All that happens to a saved audit, as entries that are only ever appended.

A line holds its CRC-32, the audit's id, its position, its kind and its JSON. So a line that has
changed, moved or gone is noticed, and spoils no other.
"""

import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from whodunit_core.records.decisions import Step, Traced, WhatIf
from whodunit_core.records.remedies import Tried
from whodunit_core.result import AuditResult
from whodunit_core.storage.stored_json import SAVED_FORMAT, check_version, from_json, to_json

AUDIT_ID = re.compile(r"[0-9a-f]{32}")

_LINE = re.compile(rb"([0-9a-f]{8}) (([0-9a-f]{32}) (\d{1,9}) ([a-z-]+) (\{[^\n]*\}))\n")


@dataclass(frozen=True)
class Heading:
    """The first entry: whose audit it is, of which table, and with which settings."""

    owner: str
    created: datetime
    name: str
    sha256: str
    reading: str
    rows: int
    settings: dict[str, Any]
    format_version: int = SAVED_FORMAT

    @classmethod
    def of(cls, result: AuditResult, owner: str, created: datetime) -> "Heading":
        table, settings = result.table, json.loads(to_json(result.config))
        rows = len(table.cells)
        return cls(owner, created, table.name, table.sha256, table.reading, rows, settings)

    @property
    def question(self) -> tuple[str, str, str]:
        return self.settings["label"], self.settings["objective"], self.settings["method"]


@dataclass(frozen=True)
class Saved:
    """The findings have been written. Until the first of these, an audit is not listed."""

    complete: bool


@dataclass(frozen=True)
class Loss:
    """What a repair could not bring back, for whoever opens the audit."""

    time: datetime
    message: str


@dataclass(frozen=True)
class Indexed:
    """The one line of an audit's index file: whose journal it is, and how many entries it had."""

    owner: str
    entries: int


Entry = Heading | Saved | Step | WhatIf | Tried | Traced | Loss

_KINDS: dict[str, type] = {
    "heading": Heading,
    "saved": Saved,
    "step": Step,
    "what-if": WhatIf,
    "tried": Tried,
    "traced": Traced,
    "loss": Loss,
    "indexed": Indexed,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


def to_lines(audit_id: str, entries: Iterable[Entry | Indexed], start: int = 0) -> bytes:
    texts = (
        f"{audit_id} {position} {_NAMES[type(entry)]} ".encode() + to_json(entry)
        for position, entry in enumerate(entries, start)
    )
    return b"".join(b"%08x %s\n" % (zlib.crc32(text), text) for text in texts)


def from_lines(audit_id: str, data: bytes) -> tuple[list[Any], bool]:
    """The entries whose checksums hold, and whether they are all that `data` ever held."""
    entries: dict[int, Any] = {}
    start = sound_bytes = 0
    while line := _LINE.search(data, start):
        checksum, text, of_audit, position, kind, body = line.groups()
        if int(checksum, 16) != zlib.crc32(text) or of_audit.decode() != audit_id:
            start = line.start(6)  # A lost line break may have joined a sound line to this one.
            continue
        start = line.end()
        if int(position) not in entries:
            entry: Any = from_json(_KINDS[kind.decode()], body)
            entries[int(position)] = entry
            sound_bytes += len(line[0])
            if isinstance(entry, Heading):
                check_version(entry.format_version)
    is_whole = sound_bytes == len(data) and list(entries) == list(range(len(entries)))
    return [entries[position] for position in sorted(entries)], is_whole

"""The entries of an audit's log, the lines that hold them, and what a whole log amounts to."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from whodunit_core.storage import records
from whodunit_core.storage.archive import SAVED_FORMAT, check_version
from whodunit_core.storage.decisions import Decisions, Step, WhatIf

AUDIT_ID = re.compile(r"[0-9a-f]{32}")
LOCAL_OWNER = "local"

_LINE = re.compile(rb"([0-9a-f]{8}) (([0-9a-f]{32}) (\d{1,9}) ([a-z-]+) (\{[^\n]*\}))\n")


class DamageError(Exception):
    """A copy of a log cannot be read, or disagrees with the other."""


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


Entry = Heading | Saved | Step | WhatIf | Loss

_KINDS: dict[str, type[Entry]] = {
    "heading": Heading,
    "saved": Saved,
    "step": Step,
    "what-if": WhatIf,
    "loss": Loss,
}
_NAMES = {kind: name for name, kind in _KINDS.items()}


class Line(NamedTuple):
    audit_id: str
    position: int
    kind: str
    body: bytes

    @classmethod
    def of(cls, audit_id: str, position: int, entry: Entry) -> "Line":
        return cls(audit_id, position, _NAMES[type(entry)], records.to_json(entry))

    @property
    def entry(self) -> Entry:
        entry = records.from_json(_KINDS[self.kind], self.body)
        if isinstance(entry, Heading):
            check_version(entry.format_version)
        return entry

    @property
    def sealed(self) -> bytes:
        text = f"{self.audit_id} {self.position} {self.kind} ".encode() + self.body
        return b"%08x %s\n" % (zlib.crc32(text), text)


def sound_lines(data: bytes) -> list[Line]:
    """The lines in any bytes whose checksums hold."""
    lines, start = [], 0
    while found := _LINE.search(data, start):
        checksum, text, audit_id, position, kind, body = found.groups()
        if int(checksum, 16) == zlib.crc32(text):
            lines.append(Line(audit_id.decode(), int(position), kind.decode(), body))
            start = found.end()
        else:  # A lost line break may have joined a sound line to this one.
            start = found.start(6)
    return lines


def whole_log(audit_id: str, data: bytes) -> list[Line] | None:
    """The lines of a copy that is sound from its start to its end; None for any other."""
    lines = sound_lines(data)
    in_order = all(
        (line.audit_id, line.position) == (audit_id, at) for at, line in enumerate(lines)
    )
    return lines if lines and in_order and sealed(lines) == data else None


def sealed(lines: Iterable[Line]) -> bytes:
    return b"".join(line.sealed for line in lines)


@dataclass(frozen=True)
class Log:
    """What a log's entries amount to."""

    heading: Heading
    saved: Saved | None
    decisions: Decisions
    what_if: WhatIf | None
    losses: tuple[Loss, ...]

    @classmethod
    def of(cls, lines: Iterable[Line]) -> "Log":
        found: dict[type, list[Any]] = {kind: [] for kind in _NAMES}
        for entry in (line.entry for line in lines):
            found[type(entry)].append(entry)
        saved, what_if = (found[kind][-1] if found[kind] else None for kind in (Saved, WhatIf))
        decisions = Decisions(tuple(found[Step]))
        return cls(found[Heading][0], saved, decisions, what_if, tuple(found[Loss]))

    @property
    def complete(self) -> bool:
        return self.saved is not None and self.saved.complete

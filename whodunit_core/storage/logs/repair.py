"""Rebuilding both copies of every log from whatever is sound. This also upgrades format 1."""

import logging
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from whodunit_core.errors import InputError
from whodunit_core.result import AuditResult
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.bundle import looks_complete
from whodunit_core.storage.decisions import Step
from whodunit_core.storage.logs import format_1, reports
from whodunit_core.storage.logs.entries import (
    LOCAL_OWNER,
    DamageError,
    Entry,
    Heading,
    Line,
    Loss,
    Saved,
    sealed,
    sound_lines,
    whole_log,
)
from whodunit_core.storage.logs.files import heading_of, read_audit
from whodunit_core.storage.logs.format_1 import OldAudit
from whodunit_core.storage.logs.layout import FINDINGS, DataFolder

DECISIONS_IN_DOUBT = (
    "The record of this audit's decisions was damaged, and no sound copy was left. Steps that "
    "could be read: {steps:,}. Others may be missing or changed, so check the history, "
    "and refit with the decisions again."
)
OWNER_LOST = "The record of whose audit this is was lost, so it was given to this machine's user."
FILES_LOST = "This audit's table or findings are missing or damaged. Its decisions were kept."

logger = logging.getLogger(__name__)


@dataclass
class _Remains:
    """What the index holds of each audit, in either format."""

    sound: bool
    is_format_1: bool = False
    lines: dict[str, list[Line]] = field(default_factory=dict)
    old: dict[str, OldAudit] = field(default_factory=dict)


@dataclass
class _Recovered:
    entries: list[Entry]
    losses: list[str] = field(default_factory=list)


def rebuild(folder: DataFolder) -> None:
    """Nothing is replaced until the damaged files have been copied."""
    remains, logs, unreadable = _read_index(folder), {}, []
    for audit_id in sorted(folder.audit_ids() | remains.lines.keys() | remains.old.keys()):
        if folder.tombstone(audit_id).exists():
            shutil.rmtree(folder.of(audit_id), ignore_errors=True)
        elif recovered := _recover(folder, audit_id, remains):
            logs[audit_id] = recovered
        elif folder.read_journal(audit_id) or (folder.of(audit_id) / FINDINGS).exists():
            unreadable.append(audit_id)
        else:
            folder.journal(audit_id).unlink(missing_ok=True)

    now, lines = datetime.now(UTC), {}
    for audit_id, log in logs.items():
        entries = [*log.entries, *(Loss(now, message) for message in log.losses)]
        lines[audit_id] = [Line.of(audit_id, at, entry) for at, entry in enumerate(entries)]
    journals = {name: sealed(each) for name, each in lines.items()}
    changed = [name for name, data in journals.items() if data != folder.read_journal(name)]
    with_losses = [name for name, log in logs.items() if log.losses]

    is_new = not (logs or _index_bytes(folder))
    # An index that a crash left one step behind the journals, or one in format 1, is not damaged.
    only_behind = remains.sound and (remains.is_format_1 or not changed)
    if with_losses or unreadable or not (is_new or only_behind):
        repair = reports.keep(folder, now, changed, unreadable, len(logs), with_losses)
        logger.warning(repair.message)
    for audit_id in changed:
        folder.of(audit_id).mkdir(exist_ok=True)
        with replacing(folder.journal(audit_id)) as journal:
            journal.write(journals[audit_id])
    folder.index.write_anew(line for each in lines.values() for line in each)


def _index_bytes(folder: DataFolder) -> bytes:
    return folder.index.path.read_bytes() if folder.index.path.exists() else b""


def _read_index(folder: DataFolder) -> _Remains:
    with suppress(DamageError):
        return _Remains(sound=True, is_format_1=True, old=format_1.read_sound(folder.index))
    data = _index_bytes(folder)
    try:
        logs = folder.index.logs()
        remains = _Remains(sound=all(whole_log(*each) for each in logs.items()))
        data = b"".join(logs.values()) if remains.sound else b"".join([*logs.values(), data])
    except DamageError:
        remains = _Remains(sound=False, old=format_1.salvage(data))
    remains.lines = defaultdict(list)
    for line in sound_lines(data):
        remains.lines[line.audit_id].append(line)
    return remains


def _recover(folder: DataFolder, audit_id: str, remains: _Remains) -> _Recovered | None:
    """None if not even the audit's heading can be found."""
    journal, indexed = folder.read_journal(audit_id), remains.lines.get(audit_id, [])
    whole = whole_log(audit_id, journal)
    lines = {line.position: line for line in [*indexed, *sound_lines(journal)]}
    entries = [line.entry for _, line in sorted(lines.items()) if line.audit_id == audit_id]
    old = remains.old.get(audit_id, OldAudit())
    # An upgrade that was cut short leaves both formats, and the old one may have been used since.
    if not entries or len(old.steps) > sum(isinstance(entry, Step) for entry in entries):
        return _from_format_1(folder, audit_id, old, remains.sound)
    vouched_for = whole is not None or (remains.sound and bool(indexed))
    certain = vouched_for and len(lines) == max(lines) + 1
    return _completed(folder, audit_id, entries, certain)


def _from_format_1(
    folder: DataFolder, audit_id: str, old: OldAudit, sound: bool
) -> _Recovered | None:
    result, heading = _readable(folder, audit_id), old.heading
    if result and old.owner:
        heading = heading_of(
            result, old.owner, heading.created if heading else _age(folder, audit_id)
        )
    elif not (sound and heading):
        heading = None
    steps = [step for _, step in sorted(old.steps.items())]
    if heading:
        steps = [step for step in steps if all(1 <= row <= heading.rows for row in step.rows)]
    entries: list[Entry] = [each for each in (heading, old.saved, *steps, old.what_if) if each]
    certain = sound and old.heading is not None and len(steps) == len(old.steps)
    return _completed(folder, audit_id, entries, certain)


def _completed(
    folder: DataFolder, audit_id: str, entries: list[Entry], certain: bool
) -> _Recovered | None:
    """Make up for a lost heading from the audit's findings, and say what is in doubt."""
    kinds, found = [type(entry) for entry in entries], _Recovered(entries)
    if not certain:
        result = _readable(folder, audit_id)
        if Heading not in kinds:
            if result is None:
                return None
            # Never to a visitor: this machine's user can read the folder in any case.
            entries.insert(0, heading_of(result, LOCAL_OWNER, _age(folder, audit_id)))
            found.losses.append(OWNER_LOST)
        if result and Saved not in kinds:
            entries.append(Saved(looks_complete(result)))
        found.losses.append(DECISIONS_IN_DOUBT.format(steps=kinds.count(Step)))
    told = [entry.message for entry in entries if isinstance(entry, Loss)]
    if Saved in kinds and FILES_LOST not in told and not (folder.of(audit_id) / FINDINGS).exists():
        found.losses.append(FILES_LOST)
    return found


def _readable(folder: DataFolder, audit_id: str) -> AuditResult | None:
    with suppress(InputError, OSError):
        return read_audit(folder.of(audit_id))
    return None


def _age(folder: DataFolder, audit_id: str) -> datetime:
    return datetime.fromtimestamp((folder.of(audit_id) / FINDINGS).stat().st_mtime, UTC)

"""The files of the data folder, and what is done about damage to them.

An audit's journal is the truth. Its index file only names the owner, so that a listing reads nobody
else's journal, and counts the entries, so that a journal that has lost its end is noticed. An index
file that is missing, damaged or behind is written again without a word.

A damaged journal is kept aside and reported, and is rewritten with its sound entries and a `Loss`.
"""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

from filelock import FileLock, Timeout

from whodunit_core.records.decisions import Step
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import counted
from whodunit_core.result import AuditResult
from whodunit_core.storage import bundle, upgrade
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.journal import (
    AUDIT_ID,
    Entry,
    Heading,
    Indexed,
    Loss,
    Saved,
    from_lines,
    to_lines,
)

LOCAL_OWNER = "local"
WAIT_SECONDS = 30
CELLS, FINDINGS, JOURNAL, REPORT = "cells.zip", "findings.zip", "journal.log", "report.txt"

DECISIONS_IN_DOUBT = (
    "The record of this audit's decisions was damaged. Steps that could be read: {steps:,}. Others "
    "may be missing or changed, so check the history, and refit with the decisions again."
)
OWNER_LOST = "The record of whose audit this is was lost, so it was given to this machine's user."

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Repair:
    """Every owner may read `message`, so it names no table."""

    folder: Path
    message: str


@dataclass
class _Damage:
    """What was met under one lock. The damaged files go to `folder` before any is replaced."""

    folder: Path
    in_part: int = 0
    lost: int = 0

    def place_for(self, name: str) -> Path:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder / name


@dataclass
class DataFolder:
    """Get one from `locked`. Only an audit's cells and findings may be touched without the lock."""

    path: Path
    _damage: _Damage = field(init=False)

    def __post_init__(self) -> None:
        self._damage = _Damage(self.path / "damaged" / f"{datetime.now(UTC):%Y-%m-%dT%H%M%S.%fZ}")

    @classmethod
    @contextmanager
    def locked(cls, path: Path) -> Iterator["DataFolder"]:
        """Shut out other threads and servers, and then report any damage that was met."""
        try:
            with FileLock(path / "lock", WAIT_SECONDS, mode=0o600):
                folder = cls(path)
                try:
                    yield folder
                finally:
                    folder._report()
        except Timeout as error:
            raise InputError(
                f"Another program is using the saved audits in {path}. Try again."
            ) from error

    def audit_ids(self, owner: str | None = None) -> list[str]:
        """With `owner`, without those that the index gives to someone else."""
        names = {each.name for part in ("audits", "index") for each in (self.path / part).iterdir()}
        found = sorted(filter(AUDIT_ID.fullmatch, names))
        if owner is None:
            return found
        return [each for each in found if not (at := self._indexed(each)) or at.owner == owner]

    def file(self, audit_id: str, name: str) -> Path:
        return self.path / "audits" / audit_id / name

    def is_deleted(self, audit_id: str) -> bool:
        return self._tombstone(audit_id).exists()

    def entries(self, audit_id: str) -> list[Entry]:
        """The journal, repaired if need be. Empty if there is no such audit."""
        if self.is_deleted(audit_id):
            self.erase(audit_id)
            return []
        entries, is_whole = from_lines(audit_id, _bytes_of(self.file(audit_id, JOURNAL)))
        indexed = self._indexed(audit_id)
        least = indexed.entries if indexed else int(self.file(audit_id, FINDINGS).exists())
        if not is_whole or len(entries) < least:
            return self._repair(audit_id, entries, indexed)
        if entries and (indexed is None or indexed.entries < len(entries)):
            self._index(audit_id, entries)
        return entries

    def append(self, audit_id: str, held: Sequence[Entry], new: Sequence[Entry]) -> None:
        path = self.file(audit_id, JOURNAL)
        path.parent.mkdir(exist_ok=True)
        path.touch()
        size = path.stat().st_size
        try:
            with path.open("ab") as journal:
                journal.write(to_lines(audit_id, new, len(held)))
                journal.flush()
                os.fsync(journal.fileno())
        except OSError:  # The caller is told that nothing was saved.
            os.truncate(path, size)
            raise
        self._index(audit_id, [*held, *new])

    def erase(self, audit_id: str) -> None:
        """Once the tombstone stands, the next reading finishes what a crash interrupts."""
        self._tombstone(audit_id).parent.mkdir(exist_ok=True)
        self._tombstone(audit_id).touch()
        self._index_file(audit_id).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self.file(audit_id, JOURNAL).parent)

    def write_cells(self, audit_id: str, result: AuditResult) -> None:
        """They never change, so they are written once."""
        if not (path := self.file(audit_id, CELLS)).exists():
            with replacing(path) as file, ZipFile(file, "w") as packed:
                bundle.write_cells(packed, result.table)

    def write_findings(self, audit_id: str, result: AuditResult) -> None:
        with replacing(self.file(audit_id, FINDINGS)) as file, ZipFile(file, "w") as packed:
            bundle.write_findings(packed, result)

    def result(self, audit_id: str) -> AuditResult:
        with (
            self.file(audit_id, FINDINGS).open("rb") as findings_file,
            self.file(audit_id, CELLS).open("rb") as cells_file,
            bundle.opened(findings_file) as findings,
            bundle.opened(cells_file) as cells,
        ):
            return bundle.read_result(findings, cells)

    def repairs(self) -> tuple[Repair, ...]:
        """Oldest first. Removing a repair's folder takes it off this list."""
        return tuple(
            Repair(report.parent, report.read_text("utf-8", "replace").strip())
            for report in sorted(self.path.glob(f"damaged/*/{REPORT}"))
        )

    def bring_up_to_date(self) -> None:
        """Move to the journals whatever only the database of an earlier release holds."""
        database = self.path / upgrade.DATABASE
        journals = upgrade.journals_in(database, self._readable)
        if journals is None:
            shutil.copy2(database, self._damage.place_for(database.name))
        for audit_id, entries in (journals or {}).items():
            held, _ = from_lines(audit_id, _bytes_of(self.file(audit_id, JOURNAL)))
            if len(entries) > len(held) and not self.is_deleted(audit_id):
                self._rewrite(audit_id, entries)
        upgrade.empty_database(database)

    def _repair(self, audit_id: str, entries: list[Entry], indexed: Indexed | None) -> list[Entry]:
        """The audit's findings make up for a lost heading. Without either, it is moved aside."""
        kinds, result = [type(entry) for entry in entries], self._readable(audit_id)
        losses = [DECISIONS_IN_DOUBT.format(steps=kinds.count(Step))]
        kept = self._damage.place_for(audit_id)
        if Heading not in kinds:
            if result is None:
                with suppress(FileNotFoundError):
                    self.file(audit_id, JOURNAL).parent.rename(kept)
                self._index_file(audit_id).unlink(missing_ok=True)
                self._damage.lost += 1
                return []
            created = datetime.fromtimestamp(self.file(audit_id, CELLS).stat().st_mtime, UTC)
            # Never to a visitor: this machine's user can read the folder in any case.
            owner = indexed.owner if indexed else LOCAL_OWNER
            entries = [Heading.of(result, owner, created), *entries]
            losses += [] if indexed else [OWNER_LOST]
        if result and Saved not in kinds:
            entries.append(Saved(upgrade.looks_complete(result)))
        entries += [Loss(datetime.now(UTC), message) for message in losses]
        self._rewrite(audit_id, entries)
        self._damage.in_part += 1
        return entries

    def _rewrite(self, audit_id: str, entries: Sequence[Entry]) -> None:
        path = self.file(audit_id, JOURNAL)
        path.parent.mkdir(exist_ok=True)
        if path.exists():
            shutil.copy2(path, self._damage.place_for(f"{audit_id}-{JOURNAL}"))
        with replacing(path) as journal:
            journal.write(to_lines(audit_id, entries))
        self._index(audit_id, entries)

    def _report(self) -> None:
        damage = self._damage
        if not damage.folder.exists():
            return
        outcomes = {
            "came back in part; each says what it may lack.": damage.in_part,
            "could not be recovered.": damage.lost,
        }
        said = [f"{counted(audits, 'audit')} {how}" for how, audits in outcomes.items() if audits]
        message = (
            f"The record of saved audits was found damaged on {datetime.now(UTC):%d %b %Y}, and "
            f"was rebuilt. {' '.join(said) or 'Every audit came back whole.'} The damaged files "
            f"are kept in {damage.folder}."
        )
        (damage.folder / REPORT).write_text(f"{message}\n", "utf-8")
        logger.warning(message)

    def _index(self, audit_id: str, entries: Sequence[Entry]) -> None:
        owner = next(entry.owner for entry in entries if isinstance(entry, Heading))
        with suppress(OSError):  # The journal has it all, and the next reading tries again.
            line = to_lines(audit_id, [Indexed(owner, len(entries))])
            self._index_file(audit_id).write_bytes(line)

    def _indexed(self, audit_id: str) -> Indexed | None:
        lines, _ = from_lines(audit_id, _bytes_of(self._index_file(audit_id)))
        return next((each for each in lines if isinstance(each, Indexed)), None)

    def _readable(self, audit_id: str) -> AuditResult | None:
        with suppress(InputError, OSError):
            return self.result(audit_id)
        return None

    def _index_file(self, audit_id: str) -> Path:
        return self.path / "index" / audit_id

    def _tombstone(self, audit_id: str) -> Path:
        """An empty file that keeps a deleted audit from being saved or recovered again."""
        return self.path / "deleted" / f"{audit_id}.deleted"


def _bytes_of(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""

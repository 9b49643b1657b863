"""The user's saved audits. Any thread or server may call a store, and it outlives a crash."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from platformdirs import user_data_path

from whodunit_core.errors import InputError
from whodunit_core.result import AuditResult
from whodunit_core.storage.atomic import DRAFT_SUFFIX
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.decisions import Decisions, Step, StepAction, WhatIf
from whodunit_core.storage.logs import files, reports
from whodunit_core.storage.logs.book import Logbook
from whodunit_core.storage.logs.entries import AUDIT_ID, Heading, Line, Log, Saved
from whodunit_core.storage.logs.layout import DataFolder

ABANDONED_AFTER = timedelta(hours=1)

# The same words for another owner's audit, so that nobody learns which ids exist.
_NOT_FOUND = "There is no such saved audit. It may have been deleted."


@dataclass(frozen=True)
class SavedAudit:
    """A line of the list. An audit that is not `complete` was saved before its run ended."""

    id: str
    name: str
    rows: int
    label: str
    objective: str
    method: str
    created: datetime
    complete: bool
    log: Log


def new_audit_id() -> str:
    return secrets.token_hex(16)


class AuditStore:
    """Audits in `folder`: by default $WHODUNIT_DATA_DIR, or else the user's data folder."""

    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get("WHODUNIT_DATA_DIR")
        self.folder = Path(chosen or user_data_path("whodunit", appauthor=False)).expanduser()
        self._data = DataFolder(self.folder)
        self._book = Logbook(self._data)
        with self._on_disk():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._data.audits.mkdir(mode=0o700, exist_ok=True)
            self._sweep()

    def save(
        self, result: AuditResult, *, owner: str, audit_id: str | None = None, complete: bool = True
    ) -> str:
        """Return the audit's id. A fuller result replaces an unfinished one; decisions stay."""
        return self.add(Bundle(result, complete=complete), owner=owner, audit_id=audit_id)

    def add(self, bundle: Bundle, *, owner: str, audit_id: str | None = None) -> str:
        """Keep an audit with its decisions. A finished audit stays as it is, a deleted one gone."""
        audit_id = audit_id or new_audit_id()
        heading = files.heading_of(bundle.result, owner, datetime.now(UTC))
        with self._locked(audit_id) as lines:
            if not lines:
                self._book.append(audit_id, lines, [heading])
            else:
                _check_same_audit(Log.of(lines).heading, heading)
        with self._on_disk():
            files.write_cells(self._data.of(audit_id), bundle.result)
        with self._locked(audit_id) as lines:
            log = Log.of(lines)
            if not log.complete:
                files.write_findings(self._data.of(audit_id), bundle.result)
                review = [] if log.saved else [*bundle.decisions.steps, bundle.what_if]
                self._book.append(audit_id, lines, [*filter(None, review), Saved(bundle.complete)])
        return audit_id

    def list(self, *, owner: str) -> tuple[SavedAudit, ...]:
        """Newest first."""
        with self._on_disk(), self._book.locked():
            found = self._book.read_all()
        own = (name for name, lines in found.items() if Log.of(lines[:1]).heading.owner == owner)
        audits = [_saved_audit(name, log) for name in own if (log := Log.of(found[name])).saved]
        return tuple(sorted(audits, key=lambda audit: audit.created, reverse=True))

    def open(self, audit_id: str, *, owner: str) -> AuditResult:
        self.log(audit_id, owner=owner)
        with self._on_disk():
            return files.read_audit(self._data.of(audit_id))

    def log(self, audit_id: str, *, owner: str) -> Log:
        """All that is known of an audit but its table and findings."""
        with self._owned(audit_id, owner) as (_, log):
            return log

    def revision(self, audit_id: str) -> tuple[int, int] | None:
        """Changes whenever the log does, and costs almost nothing to ask."""
        with suppress(OSError):
            journal = self._data.journal(_checked(audit_id)).stat()
            return journal.st_size, journal.st_mtime_ns
        return None

    def delete(self, audit_id: str, *, owner: str) -> None:
        """Remove the cells, the findings and the decisions."""
        with self._owned(audit_id, owner):
            self._book.erase(audit_id)

    def decisions(self, audit_id: str, *, owner: str) -> Decisions:
        return self.log(audit_id, owner=owner).decisions

    def record(
        self,
        audit_id: str,
        rows: Iterable[int],
        action: StepAction,
        *,
        owner: str,
        note: str = "",
        reviewer: str = "",
    ) -> Decisions:
        """Decide about these rows, or "clear" them, as one step. Return all the decisions."""
        return self.take(audit_id, Step.now(action, rows, note, reviewer), owner=owner)

    def take(self, audit_id: str, step: Step, *, owner: str, seen: int | None = None) -> Decisions:
        """Add a step, unless it is already there. Return all the decisions.

        `seen` is the length of the history that the reviewer had before them. If a later step has
        touched one of these rows, this one is refused.
        """
        with self._owned(audit_id, owner) as (lines, log):
            step.check_rows(log.heading.rows)
            if (admitted := log.decisions.admit(step, seen)) is None:
                return log.decisions
            self._book.append(audit_id, lines, [admitted])
        return Decisions((*log.decisions.steps, admitted))

    def undo(self, audit_id: str, *, owner: str, reviewer: str = "") -> Decisions:
        """Take back the latest step that still stands, if there is one."""
        return self.record(audit_id, (), "undo", owner=owner, reviewer=reviewer)

    def what_if(self, audit_id: str, *, owner: str) -> WhatIf | None:
        return self.log(audit_id, owner=owner).what_if

    def save_what_if(self, audit_id: str, what_if: WhatIf, *, owner: str) -> None:
        with self._owned(audit_id, owner) as (lines, _):
            self._book.append(audit_id, lines, [what_if])

    def repairs(self) -> tuple[reports.Repair, ...]:
        """Each time that damage was found and made good, while its damaged files are kept."""
        with self._on_disk():
            return reports.repairs(self._data)

    def _sweep(self) -> None:
        """Check every log, and remove what a process left when it was killed during a save."""
        cutoff = datetime.now(UTC) - ABANDONED_AFTER
        for draft in self._data.audits.glob(f"*/*{DRAFT_SUFFIX}"):
            with suppress(FileNotFoundError):  # A save in progress has just renamed it.
                if draft.stat().st_mtime < cutoff.timestamp():
                    draft.unlink()
        with self._book.locked():
            for audit_id, lines in self._book.read_all().items():
                if len(lines) == 1 and Log.of(lines).heading.created < cutoff:
                    self._book.erase(audit_id)

    @contextmanager
    def _locked(self, audit_id: str) -> Iterator[Sequence[Line]]:
        with self._on_disk(), self._book.locked():
            if self._data.tombstone(_checked(audit_id)).exists():
                raise InputError(_NOT_FOUND)
            yield self._book.read(audit_id)

    @contextmanager
    def _owned(self, audit_id: str, owner: str) -> Iterator[tuple[Sequence[Line], Log]]:
        with self._locked(audit_id) as lines:
            log = Log.of(lines) if lines else None
            if log is None or log.saved is None or log.heading.owner != owner:
                raise InputError(_NOT_FOUND)
            yield lines, log

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The saved audits in {self.folder} cannot be read or written: "
                f"{error.strerror or error}. WHODUNIT_DATA_DIR chooses another folder."
            ) from error


def _checked(audit_id: str) -> str:
    if not AUDIT_ID.fullmatch(audit_id):
        raise InputError(_NOT_FOUND)
    return audit_id


def _check_same_audit(held: Heading, given: Heading) -> None:
    if held.owner != given.owner:
        raise InputError(_NOT_FOUND)
    if (held.sha256, held.rows, held.question) != (given.sha256, given.rows, given.question):
        raise InputError("That id belongs to another table or question. Save under a new id.")


def _saved_audit(audit_id: str, log: Log) -> SavedAudit:
    about = log.heading
    return SavedAudit(
        audit_id, about.name, about.rows, *about.question, about.created, log.complete, log
    )

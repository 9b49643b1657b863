"""The user's saved audits. Any thread or server may call a store, and it outlives a crash."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from whodunit_core.records.decisions import Decisions, Step, StepAction, Traced, WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.records.remedies import Remedy, Tried
from whodunit_core.result import AuditResult
from whodunit_core.storage import upgrade
from whodunit_core.storage.atomic import DRAFT_SUFFIX
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.data_folder import JOURNAL, DataFolder, Repair
from whodunit_core.storage.journal import AUDIT_ID, Entry, Heading, Loss, Saved
from whodunit_core.storage.stored_json import to_json

ABANDONED_AFTER = timedelta(hours=1)

# The same words for another owner's audit, so that nobody learns which ids exist.
_NOT_FOUND = "There is no such saved audit. It may have been deleted."


@dataclass(frozen=True)
class Log:
    """What a journal's entries amount to."""

    heading: Heading
    saved: Saved | None
    decisions: Decisions
    what_if: WhatIf | None
    losses: tuple[Loss, ...]
    remedies: tuple[Remedy, ...] = ()
    """Those that were tried after the audit, oldest first."""
    trace: Traced | None = None
    """The latest."""

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> "Log":
        def every(kind: type) -> list[Any]:
            return [entry for entry in entries if isinstance(entry, kind)]

        saved, what_if, trace = (
            next(reversed(every(kind)), None) for kind in (Saved, WhatIf, Traced)
        )
        decisions = upgrade.current_decisions(every(Step))
        remedies = tuple(each for tried in every(Tried) for each in tried.remedies)
        return cls(
            every(Heading)[0], saved, decisions, what_if, tuple(every(Loss)), remedies, trace
        )

    @property
    def complete(self) -> bool:
        return self.saved is not None and self.saved.complete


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
        with self.on_disk():
            for each in (self.folder, self.folder / "audits", self.folder / "index"):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
            with DataFolder.locked(self.folder) as data:
                data.bring_up_to_date()
                _sweep(data)

    def save(
        self, result: AuditResult, *, owner: str, audit_id: str | None = None, complete: bool = True
    ) -> str:
        """Return the audit's id. A fuller result replaces an unfinished one; decisions stay."""
        return self.add(Bundle(result, complete=complete), owner=owner, audit_id=audit_id)

    def add(self, bundle: Bundle, *, owner: str, audit_id: str | None = None) -> str:
        """Keep an audit with its decisions. A finished audit stays as it is, a deleted one gone."""
        audit_id = audit_id or new_audit_id()
        heading = Heading.of(bundle.result, owner, datetime.now(UTC))
        with self._locked(audit_id) as (data, entries):
            if not entries:
                data.append(audit_id, entries, [heading])
            else:
                _check_same_audit(Log.of(entries).heading, heading)
        with self.on_disk():
            data.write_cells(audit_id, bundle.result)
        with self._locked(audit_id) as (data, entries):
            log = Log.of(entries)
            if not log.complete:
                data.write_findings(audit_id, bundle.result)
                review = [] if log.saved else [*bundle.decisions.steps, bundle.what_if]
                data.append(audit_id, entries, [*filter(None, review), Saved(bundle.complete)])
        return audit_id

    def receive(self, bundle: Bundle, *, owner: str) -> tuple[str, int | None]:
        """Keep an audit file. If its audit is here already, add what the file has done since.

        Returns the id, and how many steps were added, or None for a new audit. A file whose
        decisions clash with those made here is a new audit, so that neither overrules the other.
        """
        given, file = bundle.result, Heading.of(bundle.result, owner, datetime.now(UTC))
        keys = {step.key for step in bundle.decisions.steps}
        audits = self.list(owner=owner)
        for each in sorted(
            audits, key=lambda one: -sum(s.key in keys for s in one.log.decisions.steps)
        ):
            is_alike = replace(each.log.heading, created=file.created) == file
            try:
                held = self.open(each.id, owner=owner) if is_alike else None
            except InputError:  # The file may be the sound copy of a damaged audit.
                continue
            if held is None or _findings(held) != _findings(given):
                continue
            with self._owned(each.id, owner) as (data, entries, log):
                if (steps := log.decisions.lacks(bundle.decisions)) is None:
                    continue
                known = {remedy.key for remedy in held.summary.remedies}
                tried = tuple(one for one in given.summary.remedies if one.key not in known)
                what_if = bundle.what_if if steps or not log.what_if else None
                if new := [*filter(None, [*steps, what_if, Tried(tried) if tried else None])]:
                    data.append(each.id, entries, new)
            return each.id, len(steps)
        return self.add(bundle, owner=owner), None

    def list(self, *, owner: str) -> tuple[SavedAudit, ...]:
        """Newest first."""
        with self.on_disk(), DataFolder.locked(self.folder) as data:
            journals = {audit_id: data.entries(audit_id) for audit_id in data.audit_ids(owner)}
        logs = {audit_id: Log.of(entries) for audit_id, entries in journals.items() if entries}
        own = (name for name, log in logs.items() if log.saved and log.heading.owner == owner)
        audits = (_saved_audit(name, logs[name]) for name in own)
        return tuple(sorted(audits, key=lambda audit: audit.created, reverse=True))

    def open(self, audit_id: str, *, owner: str) -> AuditResult:
        log = self.log(audit_id, owner=owner)
        with self.on_disk():
            result = DataFolder(self.folder).result(audit_id)
        result.record_remedies(log.remedies)
        return result

    def log(self, audit_id: str, *, owner: str) -> Log:
        """All that is known of an audit but its table and findings."""
        with self._owned(audit_id, owner) as (_, _, log):
            return log

    def revision(self, audit_id: str) -> tuple[int, int] | None:
        """Changes whenever the log does, and costs almost nothing to ask."""
        with suppress(OSError, InputError):
            journal = DataFolder(self.folder).file(_checked(audit_id), JOURNAL).stat()
            return journal.st_size, journal.st_mtime_ns
        return None

    def delete(self, audit_id: str, *, owner: str) -> None:
        """Remove the cells, the findings and the decisions."""
        with self._owned(audit_id, owner) as (data, _, _):
            data.erase(audit_id)

    def is_deleted(self, audit_id: str) -> bool:
        return DataFolder(self.folder).is_deleted(_checked(audit_id))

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
        with self._owned(audit_id, owner) as (data, entries, log):
            step.check_rows(log.heading.rows)
            if (admitted := log.decisions.admit(step, seen)) is None:
                return log.decisions
            data.append(audit_id, entries, [admitted])
        return Decisions((*log.decisions.steps, admitted))

    def undo(self, audit_id: str, *, owner: str, reviewer: str = "") -> Decisions:
        """Take back the latest step that still stands, if there is one."""
        return self.record(audit_id, (), "undo", owner=owner, reviewer=reviewer)

    def save_what_if(self, audit_id: str, what_if: WhatIf, *, owner: str) -> None:
        with self._owned(audit_id, owner) as (data, entries, _):
            data.append(audit_id, entries, [what_if])

    def save_trace(self, audit_id: str, trace: Traced, *, owner: str) -> None:
        with self._owned(audit_id, owner) as (data, entries, _):
            data.append(audit_id, entries, [trace])

    def save_remedies(self, audit_id: str, remedies: Iterable[Remedy], *, owner: str) -> None:
        with self._owned(audit_id, owner) as (data, entries, _):
            data.append(audit_id, entries, [Tried(tuple(remedies))])

    def repairs(self) -> tuple[Repair, ...]:
        """Each time that damage was found and made good, while its damaged files are kept."""
        with self.on_disk():
            return DataFolder(self.folder).repairs()

    @contextmanager
    def _locked(self, audit_id: str) -> Iterator[tuple[DataFolder, Sequence[Entry]]]:
        with self.on_disk(), DataFolder.locked(self.folder) as data:
            if data.is_deleted(_checked(audit_id)):
                raise InputError(_NOT_FOUND)
            yield data, data.entries(audit_id)

    @contextmanager
    def _owned(
        self, audit_id: str, owner: str
    ) -> Iterator[tuple[DataFolder, Sequence[Entry], Log]]:
        with self._locked(audit_id) as (data, entries):
            log = Log.of(entries) if entries else None
            if log is None or log.saved is None or log.heading.owner != owner:
                raise InputError(_NOT_FOUND)
            yield data, entries, log

    @contextmanager
    def on_disk(self) -> Iterator[None]:
        """Words a failure to read or write the folder."""
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The saved audits in {self.folder} cannot be read or written: "
                f"{error.strerror or error}. WHODUNIT_DATA_DIR chooses another folder."
            ) from error


def _sweep(data: DataFolder) -> None:
    """Check every journal, and remove what a process left when it was killed during a save."""
    cutoff = datetime.now(UTC) - ABANDONED_AFTER
    for draft in data.path.glob(f"audits/*/*{DRAFT_SUFFIX}"):
        with suppress(FileNotFoundError):  # A save in progress has just renamed it.
            if draft.stat().st_mtime < cutoff.timestamp():
                draft.unlink()
    for audit_id in data.audit_ids():
        entries = data.entries(audit_id)
        if len(entries) == 1 and Log.of(entries).heading.created < cutoff:
            data.erase(audit_id)


def _checked(audit_id: str) -> str:
    if not AUDIT_ID.fullmatch(audit_id):
        raise InputError(_NOT_FOUND)
    return audit_id


def _findings(result: AuditResult) -> tuple[bytes, bytes]:
    """Without the alternatives, to which a reviewer can add."""
    return to_json(replace(result.summary, remedies=())), to_json(result.check)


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

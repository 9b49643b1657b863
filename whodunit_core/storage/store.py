"""The user's saved audits. Any thread may call a store, and what is saved outlives a crash."""

import os
import re
import secrets
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

from platformdirs import user_data_path
from pydantic import TypeAdapter

from whodunit_core.errors import InputError
from whodunit_core.result import AuditResult
from whodunit_core.storage import archive
from whodunit_core.storage.atomic import DRAFT_SUFFIX, replacing
from whodunit_core.storage.bundle import Bundle
from whodunit_core.storage.decisions import Decisions, Step, StepAction, WhatIf
from whodunit_core.storage.index import transaction

ABANDONED_AFTER = timedelta(hours=1)

_ID = re.compile(r"[0-9a-f]{32}")
_STEP, _WHAT_IF = TypeAdapter(Step), TypeAdapter(WhatIf)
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


def new_audit_id() -> str:
    return secrets.token_hex(16)


class AuditStore:
    """Audits in `folder`: by default $WHODUNIT_DATA_DIR, or else the user's data folder."""

    def __init__(self, folder: Path | None = None) -> None:
        chosen = folder or os.environ.get("WHODUNIT_DATA_DIR")
        self.folder = Path(chosen or user_data_path("whodunit", appauthor=False)).expanduser()
        self._index = self.folder / "index.sqlite"
        with self._on_disk():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            (self.folder / "audits").mkdir(mode=0o700, exist_ok=True)
            self._index.touch(mode=0o600)
            self._sweep()

    def save(
        self, result: AuditResult, *, owner: str, audit_id: str | None = None, complete: bool = True
    ) -> str:
        """Return the audit's id. Saving under it again replaces the result and keeps decisions."""
        return self._save(Bundle(result), owner, audit_id or new_audit_id(), complete)

    def add(self, bundle: Bundle, *, owner: str) -> str:
        """Keep an audit from a file, with its decisions, under a new id."""
        return self._save(bundle, owner, new_audit_id(), complete=True)

    def list(self, *, owner: str) -> tuple[SavedAudit, ...]:
        """Newest first."""
        with transaction(self._index) as database:
            lines = database.execute(
                "SELECT id, name, row_count, label, objective, method, created, state FROM audits "
                "WHERE owner = ? AND state != 'writing' ORDER BY rowid DESC",
                (owner,),
            )
            return tuple(map(_saved_audit, lines))

    def open(self, audit_id: str, *, owner: str) -> AuditResult:
        with self._owned(audit_id, owner):
            folder = self._folder_of(audit_id)
        with (
            self._on_disk(),
            (folder / "findings.zip").open("rb") as findings_file,
            (folder / "cells.zip").open("rb") as cells_file,
            archive.opened(findings_file) as findings,
            archive.opened(cells_file) as cells,
        ):
            return archive.read_result(findings, cells)

    def delete(self, audit_id: str, *, owner: str) -> None:
        """Remove the cells, the findings and the decisions."""
        with self._owned(audit_id, owner) as (database, _), self._on_disk():
            self._remove(database, audit_id)

    def decisions(self, audit_id: str, *, owner: str) -> Decisions:
        with self._owned(audit_id, owner) as (database, _):
            return _read_decisions(database, audit_id)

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
        step = Step.now(action, rows, note, reviewer)
        with self._owned(audit_id, owner) as (database, audit):
            step.check_rows(audit["row_count"])
            earlier = _read_decisions(database, audit_id)
            if action == "undo" and earlier.undoable is None:
                return earlier
            _append(database, audit_id, [step])
        return Decisions((*earlier.steps, step))

    def undo(self, audit_id: str, *, owner: str, reviewer: str = "") -> Decisions:
        """Take back the latest step that still stands, if there is one."""
        return self.record(audit_id, (), "undo", owner=owner, reviewer=reviewer)

    def what_if(self, audit_id: str, *, owner: str) -> WhatIf | None:
        with self._owned(audit_id, owner) as (_, audit):
            return _WHAT_IF.validate_json(audit["what_if"]) if audit["what_if"] else None

    def save_what_if(self, audit_id: str, what_if: WhatIf, *, owner: str) -> None:
        with self._owned(audit_id, owner) as (database, _):
            _keep_what_if(database, audit_id, what_if)

    def _save(self, bundle: Bundle, owner: str, audit_id: str, complete: bool) -> str:
        """The index is written first and last, so no file is ever unknown to it or half shown."""
        folder = self._folder_of(audit_id)
        with self._on_disk():
            with transaction(self._index) as database:
                _claim(database, audit_id, owner, bundle.result)
                folder.mkdir(exist_ok=True)
            if not (folder / "cells.zip").exists():
                with replacing(folder / "cells.zip") as file, ZipFile(file, "w") as packed:
                    archive.write_cells(packed, bundle.result.table)
            with replacing(folder / "findings.zip") as file, ZipFile(file, "w") as packed:
                archive.write_findings(packed, bundle.result)
        with transaction(self._index) as database:
            state = "complete" if complete else "partial"
            database.execute("UPDATE audits SET state = ? WHERE id = ?", (state, audit_id))
            _append(database, audit_id, bundle.decisions.steps)
            if bundle.what_if:
                _keep_what_if(database, audit_id, bundle.what_if)
        return audit_id

    def _sweep(self) -> None:
        """Remove what a process left when it was killed during a save."""
        cutoff = datetime.now(UTC) - ABANDONED_AFTER
        for draft in self.folder.glob(f"audits/*/*{DRAFT_SUFFIX}"):
            with suppress(FileNotFoundError):  # A save in progress has just renamed it.
                if draft.stat().st_mtime < cutoff.timestamp():
                    draft.unlink()
        with transaction(self._index) as database:
            query = "SELECT id FROM audits WHERE state = 'writing' AND created < ?"
            for (audit_id,) in database.execute(query, (cutoff.isoformat(),)).fetchall():
                self._remove(database, audit_id)

    def _remove(self, database: sqlite3.Connection, audit_id: str) -> None:
        if (folder := self._folder_of(audit_id)).exists():
            shutil.rmtree(folder)
        database.execute("DELETE FROM audits WHERE id = ?", (audit_id,))

    def _folder_of(self, audit_id: str) -> Path:
        if not _ID.fullmatch(audit_id):
            raise InputError(_NOT_FOUND)
        return self.folder / "audits" / audit_id

    @contextmanager
    def _owned(self, audit_id: str, owner: str) -> Iterator[tuple[sqlite3.Connection, sqlite3.Row]]:
        with transaction(self._index) as database:
            query = "SELECT * FROM audits WHERE id = ? AND owner = ? AND state != 'writing'"
            audit = database.execute(query, (audit_id, owner)).fetchone()
            if audit is None:
                raise InputError(_NOT_FOUND)
            yield database, audit

    @contextmanager
    def _on_disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"The saved audits in {self.folder} cannot be read or written: "
                f"{error.strerror or error}. WHODUNIT_DATA_DIR chooses another folder."
            ) from error


def _claim(database: sqlite3.Connection, audit_id: str, owner: str, result: AuditResult) -> None:
    table, config = result.table, result.config
    question = (table.sha256, len(table.cells), config.label, config.objective, config.method)
    database.execute(
        "INSERT OR IGNORE INTO audits "
        "(id, owner, state, created, name, sha256, row_count, label, objective, method) "
        "VALUES (?, ?, 'writing', ?, ?, ?, ?, ?, ?, ?)",
        (audit_id, owner, datetime.now(UTC).isoformat(), table.name, *question),
    )
    holder, *held = database.execute(
        "SELECT owner, sha256, row_count, label, objective, method FROM audits WHERE id = ?",
        (audit_id,),
    ).fetchone()
    if holder != owner:
        raise InputError(_NOT_FOUND)
    if tuple(held) != question:
        raise InputError("That id belongs to another table or question. Save under a new id.")


def _saved_audit(line: sqlite3.Row) -> SavedAudit:
    audit_id, name, rows, label, objective, method, created, state = line
    made = datetime.fromisoformat(created)
    return SavedAudit(audit_id, name, rows, label, objective, method, made, state == "complete")


def _read_decisions(database: sqlite3.Connection, audit_id: str) -> Decisions:
    lines = database.execute(
        "SELECT step FROM steps WHERE audit = ? ORDER BY position", (audit_id,)
    )
    return Decisions(tuple(_STEP.validate_json(step) for (step,) in lines))


def _append(database: sqlite3.Connection, audit_id: str, steps: Iterable[Step]) -> None:
    lines = ((audit_id, _STEP.dump_json(step).decode()) for step in steps)
    database.executemany("INSERT INTO steps (audit, step) VALUES (?, ?)", lines)


def _keep_what_if(database: sqlite3.Connection, audit_id: str, what_if: WhatIf) -> None:
    text = _WHAT_IF.dump_json(what_if).decode()
    database.execute("UPDATE audits SET what_if = ? WHERE id = ?", (text, audit_id))

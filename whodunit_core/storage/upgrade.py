"""The one door for what releases 1 and 2 saved. The rest of the code sees only today's shapes.

A setting or finding that a file lacks takes its field's default, and needs nothing here.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from whodunit_core.records import diagnostics
from whodunit_core.records.decisions import Decisions, Step, WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.result import POINTERS, AuditResult, Summary
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.journal import AUDIT_ID, Entry, Heading, Saved, from_lines
from whodunit_core.storage.stored_json import SAVED_FORMAT, from_json

DATABASE = "index.sqlite"

# Any other error, even "no such table", can come of one changed bit.
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
)


def current_result(result: AuditResult, stated_edition: int | None) -> AuditResult:
    """Release 1 stated no edition, and its rows point to no cell."""
    config = replace(result.config, edition=stated_edition or 1)
    pointers = {name: "" for name in POINTERS if name not in result.rows}
    summary = _with_diagnostics(result.summary, config)
    return replace(result, config=config, rows=result.rows.assign(**pointers), summary=summary)


def current_decisions(steps: Iterable[Step]) -> Decisions:
    """A step of release 1 has no key and goes by its number; its undo took back the latest."""
    keyed: list[Step] = []
    for number, step in enumerate(steps, 1):
        if step.action == "undo" and not step.undoes:
            latest = Decisions(tuple(keyed)).undoable
            step = replace(step, undoes=latest.key if latest else "")
        keyed.append(step if step.key else replace(step, key=str(number)))
    return Decisions(tuple(keyed))


def looks_complete(result: AuditResult) -> bool:
    """Release 1's files do not say, so see whether the last of the checks left their mark."""
    summary = result.summary
    flags_checked = summary.without_flagged is not None or not result.rows["flag"].any()
    return not result.config.verify or (bool(summary.trust) and flags_checked)


def journals_in(
    path: Path, result_of: Callable[[str], AuditResult | None]
) -> dict[str, list[Entry]] | None:
    """Each audit's entries as a data folder's database has them; None if that is damaged.

    In release 1 it was the only record of the decisions, and in release 2 a copy of the journals.
    """
    if not path.exists():
        return {}
    try:
        with closing(sqlite3.connect(path)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            has_steps = database.execute("PRAGMA table_info(steps)").fetchone() is not None
            if version > SAVED_FORMAT and not has_steps:
                raise InputError(
                    f"{path} was saved by a newer Whodunit, in format {version}; this one reads "
                    f"format {SAVED_FORMAT}. Upgrade Whodunit to open it. If no newer one has used "
                    "this folder, the file is damaged: move it away, and it will be rebuilt."
                )
            if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                return None
            journals = _of_release_1(database, result_of) if has_steps else _of_release_2(database)
            return journals if all(map(AUDIT_ID.fullmatch, journals)) else None
    except InputError:
        raise
    except (sqlite3.Error, KeyError, TypeError, ValueError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _NOT_DAMAGE or not os.access(path, os.W_OK):
            raise InputError(
                f"The list of saved audits, {path}, cannot be used: {error}."
            ) from error
        return None


def empty_database(path: Path) -> None:
    """What is left states the folder's format: release 1 refuses it, and release 2 refills it."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            f"PRAGMA user_version = {SAVED_FORMAT}; CREATE TABLE entries (audit TEXT NOT NULL, "
            "position INTEGER NOT NULL, line BLOB NOT NULL, PRIMARY KEY (audit, position))"
        )
        empty = database.serialize()
    if not path.exists() or path.read_bytes() != empty:
        # SQLite would roll the old file's unfinished changes back into the new one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        with replacing(path) as file:
            file.write(empty)
        path.chmod(0o600)


def _with_diagnostics(summary: Summary, config: AuditConfig) -> Summary:
    """Releases 1 and 2 saved every warning and notice as a sentence, and some as records too."""
    if summary.diagnostics:
        return summary
    known = {str(each): each for each in summary.cautions}
    known |= {each.message: each.as_leak(config.label) for each in summary.leaks}
    known |= {each.message: each.as_proxy(config.protected or "") for each in summary.proxies}
    found = [known.get(text, diagnostics.plain_warning(text)) for text in summary.warnings]
    found += [known.get(text, diagnostics.plain_notice(text)) for text in summary.notices]
    return replace(summary, diagnostics=tuple(dict.fromkeys((*found, *summary.cautions))))


def _of_release_1(
    database: sqlite3.Connection, result_of: Callable[[str], AuditResult | None]
) -> dict[str, list[Entry]]:
    journals: dict[str, list[Entry]] = {}
    for audit_id, owner, state, time, name, sha256, rows, what_if, *question in database.execute(
        "SELECT id, owner, state, created, name, sha256, row_count, what_if, label, objective, "
        "method FROM audits"
    ):
        created = datetime.fromisoformat(time)
        if result := result_of(audit_id):
            journals[audit_id] = [Heading.of(result, owner, created)]
        else:
            settings = dict(zip(("label", "objective", "method"), question, strict=True))
            journals[audit_id] = [Heading(owner, created, name, sha256, "", int(rows), settings)]
        if state != "writing":
            journals[audit_id].append(Saved(state == "complete"))
        if what_if:
            journals[audit_id].append(from_json(WhatIf, what_if))
    for audit_id, step in database.execute("SELECT audit, step FROM steps ORDER BY rowid"):
        journals[audit_id].append(from_json(Step, step))
    return journals


def _of_release_2(database: sqlite3.Connection) -> dict[str, list[Entry]]:
    lines = defaultdict(list)
    query = "SELECT audit, CAST(line AS BLOB) FROM entries ORDER BY audit, position"
    for audit_id, line in database.execute(query):
        lines[audit_id].append(line)
    read = {audit_id: from_lines(audit_id, b"".join(each)) for audit_id, each in lines.items()}
    if not all(is_whole for _, is_whole in read.values()):
        raise ValueError("a line has changed")
    return {audit_id: entries for audit_id, (entries, _) in read.items()}

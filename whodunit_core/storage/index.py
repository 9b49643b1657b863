"""The SQLite database that lists the saved audits and holds their decisions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from pydantic import ValidationError

from whodunit_core.errors import InputError
from whodunit_core.storage.archive import FORMAT_VERSION, check_version

WAIT_SECONDS = 30

_SCHEMA = (
    """CREATE TABLE audits (
        id TEXT PRIMARY KEY,
        owner TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('writing', 'partial', 'complete')),
        created TEXT NOT NULL,
        name TEXT NOT NULL,
        sha256 TEXT NOT NULL,
        row_count INTEGER NOT NULL,
        label TEXT NOT NULL,
        objective TEXT NOT NULL,
        method TEXT NOT NULL,
        what_if TEXT
    )""",
    """CREATE TABLE steps (
        position INTEGER PRIMARY KEY,
        audit TEXT NOT NULL REFERENCES audits (id) ON DELETE CASCADE,
        step TEXT NOT NULL
    )""",
    "CREATE INDEX steps_by_audit ON steps (audit)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


@contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection for this thread alone, whose changes are kept all together or not at all."""
    try:
        with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as database, database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA foreign_keys = ON")
            database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN IMMEDIATE")
            _prepare(database)
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"The list of saved audits, {path}, cannot be used: {error}.") from error
    except (sqlite3.DatabaseError, ValidationError) as error:
        raise InputError(
            f"The list of saved audits, {path}, is damaged. Restore its folder from a backup, or "
            "move the folder away to start afresh."
        ) from error


def _prepare(database: sqlite3.Connection) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > 0:
        check_version(version)
        return
    for statement in _SCHEMA:
        database.execute(statement)

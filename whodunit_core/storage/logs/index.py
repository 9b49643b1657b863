"""The SQLite database that lists the saved audits, and holds a copy of each one's log."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from whodunit_core.errors import InputError
from whodunit_core.storage.archive import SAVED_FORMAT
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.logs.entries import DamageError, Line

_SCHEMA = """CREATE TABLE entries (
    audit TEXT NOT NULL,
    position INTEGER NOT NULL,
    line BLOB NOT NULL,
    PRIMARY KEY (audit, position)
)"""
# Any other error, even "no such table", can come of one changed bit.
_NOT_DAMAGE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
)


class Index:
    """Each method raises DamageError if the file cannot be read as an index in this format."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def log(self, audit_id: str) -> bytes:
        with self.transaction() as database:
            query = "SELECT CAST(line AS BLOB) FROM entries WHERE audit = ? ORDER BY position"
            return b"".join(line or b"" for (line,) in database.execute(query, (audit_id,)))

    def logs(self) -> dict[str, bytes]:
        """Every log, once SQLite has checked the whole file."""
        logs: dict[str, list[bytes]] = defaultdict(list)
        with self.transaction() as database:
            check_integrity(database)
            query = "SELECT audit, CAST(line AS BLOB) FROM entries ORDER BY audit, position"
            for audit_id, line in database.execute(query):
                logs[audit_id].append(line or b"")
        return {audit_id: b"".join(lines) for audit_id, lines in logs.items()}

    def append(self, lines: Iterable[Line]) -> None:
        with self.transaction() as database:
            _insert(database, lines)

    def remove(self, audit_id: str) -> None:
        with self.transaction() as database:
            database.execute("DELETE FROM entries WHERE audit = ?", (audit_id,))

    def write_anew(self, lines: Iterable[Line]) -> None:
        with closing(sqlite3.connect(":memory:")) as database:
            with database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute(f"PRAGMA user_version = {SAVED_FORMAT}")
                database.execute(_SCHEMA)
                _insert(database, lines)
            # SQLite would roll the old file's unfinished changes back into the new one.
            self.path.with_name(f"{self.path.name}-journal").unlink(missing_ok=True)
            with replacing(self.path) as file:
                file.write(database.serialize())
        self.path.chmod(0o600)

    @contextmanager
    def transaction(self, version: int = SAVED_FORMAT) -> Iterator[sqlite3.Connection]:
        """A connection whose changes are kept all together or not at all."""
        if not self.path.exists():
            raise DamageError
        try:
            with closing(sqlite3.connect(self.path)) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                self._check_version(database, version)
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _NOT_DAMAGE or not os.access(self.path, os.W_OK):
                raise InputError(
                    f"The list of saved audits, {self.path}, cannot be used: {error}."
                ) from error
            raise DamageError from error

    def _check_version(self, database: sqlite3.Connection, wanted: int) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        is_format_1 = database.execute("PRAGMA table_info(steps)").fetchone() is not None
        if version > SAVED_FORMAT and not is_format_1:
            raise InputError(
                f"{self.path} was saved by a newer Whodunit, in format {version}; this one reads "
                f"format {SAVED_FORMAT}. Upgrade Whodunit to open it. If no newer one has used "
                "this folder, the file is damaged: move it away, and it will be rebuilt."
            )
        if version != wanted:
            raise DamageError


def check_integrity(database: sqlite3.Connection) -> None:
    if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise DamageError


def _insert(database: sqlite3.Connection, lines: Iterable[Line]) -> None:
    rows = ((line.audit_id, line.position, line.sealed) for line in lines)
    database.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)

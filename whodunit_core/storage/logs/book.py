"""Reading and writing both copies of the logs. Whatever meets damage has it repaired first."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from filelock import FileLock, Timeout

from whodunit_core.errors import InputError
from whodunit_core.storage.logs.entries import DamageError, Entry, Line, sealed, whole_log
from whodunit_core.storage.logs.layout import DataFolder
from whodunit_core.storage.logs.repair import rebuild

Found = TypeVar("Found")

WAIT_SECONDS = 30


class Logbook:
    """Call the other methods inside `locked`."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Shut out other threads and servers. The index cannot be the lock: it may be damaged."""
        try:
            with FileLock(self._folder.path / "lock", WAIT_SECONDS, mode=0o600):
                yield
        except Timeout as error:
            raise InputError(
                f"Another program is using the saved audits in {self._folder.path}. Try again."
            ) from error

    def read(self, audit_id: str) -> list[Line]:
        """Empty if there is no such audit."""
        return self._repaired(lambda: self._agreed(audit_id, self._folder.index.log(audit_id)))

    def read_all(self) -> dict[str, list[Line]]:
        def read() -> dict[str, list[Line]]:
            indexed = self._folder.index.logs()
            if indexed.keys() != self._folder.audit_ids():
                raise DamageError
            return {audit_id: self._agreed(audit_id, log) for audit_id, log in indexed.items()}

        return self._repaired(read)

    def append(self, audit_id: str, after: Sequence[Line], entries: Iterable[Entry]) -> None:
        """The journal comes first, so a crash between the two copies loses nothing."""
        lines = [Line.of(audit_id, at, entry) for at, entry in enumerate(entries, len(after))]
        self._folder.of(audit_id).mkdir(exist_ok=True)
        path = self._folder.journal(audit_id)
        try:
            with path.open("ab") as journal:
                journal.write(sealed(lines))
                journal.flush()
                os.fsync(journal.fileno())
            self._folder.index.append(lines)
        except DamageError:
            rebuild(self._folder)
        except (OSError, InputError):  # The caller is told that nothing was saved.
            if after:
                os.truncate(path, len(sealed(after)))
            else:
                path.unlink(missing_ok=True)
            raise

    def erase(self, audit_id: str) -> None:
        """Once the tombstone stands, a repair finishes what a crash interrupts."""
        tombstone = self._folder.tombstone(audit_id)
        tombstone.parent.mkdir(exist_ok=True)
        tombstone.touch()
        self._repaired(lambda: self._folder.index.remove(audit_id))
        if self._folder.of(audit_id).exists():
            shutil.rmtree(self._folder.of(audit_id))

    def _agreed(self, audit_id: str, indexed: bytes) -> list[Line]:
        if indexed != self._folder.read_journal(audit_id):
            raise DamageError
        lines = whole_log(audit_id, indexed) if indexed else []
        if lines is None or (lines and self._folder.tombstone(audit_id).exists()):
            raise DamageError
        return lines

    def _repaired(self, attempt: Callable[[], Found]) -> Found:
        try:
            return attempt()
        except DamageError:
            rebuild(self._folder)
            return attempt()

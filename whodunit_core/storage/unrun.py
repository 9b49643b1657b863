"""Tables and questions that no saved audit holds yet, in the data folder beside the audits.

Each owner has a folder for each table. It holds the files as they were uploaded, and one JSON file
for each browser tab's question about them.
"""

import hashlib
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from whodunit_core.reading.cells import ReadOptions
from whodunit_core.records.errors import InputError
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.store import AuditStore
from whodunit_core.storage.stored_json import from_json, to_json

QUESTIONS_A_TABLE = 30
"""Each reload adds one, since the tab may be a duplicate that goes its own way."""


@dataclass(frozen=True, kw_only=True)
class Unrun:
    token: str
    name: str
    sha256: str
    rows: int
    options: ReadOptions
    choices: str
    """JSON of settings that may be incomplete, and so are no `AuditConfig`."""
    source: str | None = None
    """The saved audit that holds the table. Without one, the upload is kept."""
    audit_id: str | None = None
    was_run: bool = False
    """As `audit_id`, with these very choices. That run may have been cancelled."""
    model_name: str | None = None
    model_sha256: str | None = None


class UnrunStore:
    def __init__(self, audits: AuditStore, owner: str) -> None:
        self._audits, self._owner = audits, owner
        self._folder = audits.folder / "unrun" / _hashed(owner)

    def keep(self, unrun: Unrun, files: Mapping[str, bytes]) -> None:
        """`files` go by their SHA-256. Only what is new is written, and the question last."""
        path, question = self._question(unrun.sha256, unrun.token), to_json(unrun)
        with self._audits.on_disk():
            if path.exists() and path.read_bytes() == question:
                return
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            new = {self._file(unrun, sha256): data for sha256, data in files.items()}
            new = {each: data for each, data in new.items() if not each.exists()}
            for each, data in (new | {path: question}).items():
                with replacing(each) as file:
                    file.write(data)
            for old in _newest_first(path.parent)[QUESTIONS_A_TABLE:]:
                old.unlink(missing_ok=True)

    def holds(self, sha256: str, token: str) -> bool:
        return self._question(sha256, token).exists()

    def questions(self) -> list[Unrun]:
        """Newest first. One that an audit has settled is removed, with its table's earlier ones."""
        found: list[Unrun] = []
        settled = set()
        with self._audits.on_disk():
            for path in _newest_first(self._folder):
                with suppress(FileNotFoundError, ValueError):  # Just discarded, or damaged.
                    unrun = from_json(Unrun, path.read_bytes())
                    if (path.parent, unrun.source) in settled or self._is_settled(unrun):
                        settled.add((path.parent, unrun.source))
                        path.unlink()
                    else:
                        found.append(unrun)
            in_use = {self._table(each.sha256) for each in found}
            for folder in {folder for folder, _ in settled} - in_use:
                shutil.rmtree(folder, ignore_errors=True)
        return found

    def read(self, unrun: Unrun, sha256: str) -> bytes:
        with self._audits.on_disk():
            data = self._file(unrun, sha256).read_bytes()
        if hashlib.sha256(data).hexdigest() != sha256:
            raise InputError(
                f"The kept copy of {unrun.name} is damaged. Discard it, and upload it."
            )
        return data

    def discard(self, sha256: str) -> None:
        """Erase a table, with every question about it."""
        with self._audits.on_disk(), suppress(FileNotFoundError):
            shutil.rmtree(self._table(sha256))

    def _is_settled(self, unrun: Unrun) -> bool:
        if any(map(self._audits.is_deleted, filter(None, (unrun.source, unrun.audit_id)))):
            return True
        with suppress(InputError):
            return unrun.was_run and bool(self._audits.log(unrun.audit_id or "", owner=self._owner))
        return False

    def _table(self, sha256: str) -> Path:
        return self._folder / _hashed(sha256)

    def _question(self, sha256: str, token: str) -> Path:
        return self._table(sha256) / f"{_hashed(token)}.json"

    def _file(self, unrun: Unrun, sha256: str) -> Path:
        return self._table(unrun.sha256) / f"{_hashed(sha256)}.upload"


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("**/*.json"), key=lambda path: path.stat().st_mtime_ns, reverse=True)


def _hashed(name: str) -> str:
    """A login, or even the hash that an audit file states, can be any text."""
    return hashlib.sha256(name.encode()).hexdigest()[:32]

"""Where each thing lies in the data folder."""

from dataclasses import dataclass
from pathlib import Path

from whodunit_core.storage.logs.entries import AUDIT_ID
from whodunit_core.storage.logs.index import Index

CELLS, FINDINGS, JOURNAL = "cells.zip", "findings.zip", "journal.log"


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @property
    def index(self) -> Index:
        return Index(self.path / "index.sqlite")

    @property
    def audits(self) -> Path:
        return self.path / "audits"

    @property
    def damaged(self) -> Path:
        """Holds a folder for each repair, with the damaged files and a report."""
        return self.path / "damaged"

    def of(self, audit_id: str) -> Path:
        return self.audits / audit_id

    def journal(self, audit_id: str) -> Path:
        return self.of(audit_id) / JOURNAL

    def read_journal(self, audit_id: str) -> bytes:
        path = self.journal(audit_id)
        return path.read_bytes() if path.exists() else b""

    def tombstone(self, audit_id: str) -> Path:
        """An empty file that keeps a deleted audit from being saved or recovered again."""
        return self.path / "deleted" / f"{audit_id}.deleted"

    def audit_ids(self) -> set[str]:
        """Of the folders that hold an audit, or a part of one."""
        parts = (path for name in (JOURNAL, FINDINGS) for path in self.audits.glob(f"*/{name}"))
        return {path.parent.name for path in parts if AUDIT_ID.fullmatch(path.parent.name)}

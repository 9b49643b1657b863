"""Saved audits, with those in use held in memory so that a click reads nothing from disk."""

import threading
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

from dashboard.memory import Recent
from whodunit_core.result import AuditResult
from whodunit_core.storage.decisions import Decisions, StepAction
from whodunit_core.storage.store import AuditStore

Value = TypeVar("Value")

CELLS_KEPT = 25_000_000
"""A million rows of 20 columns, and some small tables beside it."""
OVERHEAD_CELLS = 500_000
VIEWS_KEPT = 48
ORDERS_KEPT = 8


class OpenAudit:
    """One audit, shared by every browser tab that shows it."""

    def __init__(self, store: AuditStore, owner: str, audit_id: str, result: AuditResult) -> None:
        self.id, self.owner = audit_id, owner
        self.decisions: Decisions = store.decisions(audit_id, owner=owner)
        self._store, self._lock = store, threading.Lock()
        self.update(result, complete=False)

    def update(self, result: AuditResult, *, complete: bool) -> None:
        self.result, self.complete = result, complete
        self._views: Recent[Any] = Recent(VIEWS_KEPT)
        self.orders: Recent[Any] = Recent(ORDERS_KEPT)
        """For arrays as long as the table."""

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Keep something small that is slow to derive from the result, such as a chart."""
        return self._views.fetch(key, make)

    def record(
        self, rows: Iterable[int], action: StepAction, note: str = "", reviewer: str = ""
    ) -> None:
        with self._lock:
            self.decisions = self._store.record(
                self.id, rows, action, owner=self.owner, note=note, reviewer=reviewer
            )


class Library:
    """Every method takes the owner, and the cache is keyed by it: no id opens another's audit."""

    def __init__(self) -> None:
        self.store = AuditStore()
        self._open: Recent[OpenAudit] = Recent(
            CELLS_KEPT, lambda audit: audit.result.table.cells.size + OVERHEAD_CELLS
        )
        self._lock = threading.Lock()

    def open(self, owner: str, audit_id: str) -> OpenAudit:
        if audit := self._open.get((owner, audit_id)):
            return audit
        with self._lock:
            return self._open.fetch((owner, audit_id), lambda: self._read(owner, audit_id))

    def publish(
        self, owner: str, audit_id: str, result: AuditResult, *, complete: bool
    ) -> OpenAudit:
        """Show a newer result of an audit that is in the store."""
        with self._lock:
            audit = self._open.fetch(
                (owner, audit_id), lambda: OpenAudit(self.store, owner, audit_id, result)
            )
            audit.update(result, complete=complete)
        return audit

    def delete(self, owner: str, audit_id: str) -> None:
        with self._lock:
            self.store.delete(audit_id, owner=owner)
            self._open.drop((owner, audit_id))

    def _read(self, owner: str, audit_id: str) -> OpenAudit:
        result = self.store.open(audit_id, owner=owner)
        _ = result.dataset  # Typing the columns is slow: do it now, not at the first click.
        audit = OpenAudit(self.store, owner, audit_id, result)
        audit.complete = any(
            saved.complete for saved in self.store.list(owner=owner) if saved.id == audit_id
        )
        return audit

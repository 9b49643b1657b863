"""Saved audits, with those in use held in memory so that a click reads nothing from disk."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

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


class Ledger:
    """An audit's decisions. Each is in the store before any page shows it."""

    def __init__(self, store: AuditStore, owner: str, audit_id: str) -> None:
        self.decisions = store.decisions(audit_id, owner=owner)
        self._store, self._owner, self._id = store, owner, audit_id
        self._lock = threading.Lock()

    def record(
        self, rows: Iterable[int], action: StepAction, note: str = "", reviewer: str = ""
    ) -> None:
        with self._lock:
            self.decisions = self._store.record(
                self._id, rows, action, owner=self._owner, note=note, reviewer=reviewer
            )


@dataclass(frozen=True, eq=False)
class OpenAudit:
    """One result, with what has been derived from it. A running audit publishes several."""

    id: str
    owner: str
    result: AuditResult
    complete: bool
    ledger: Ledger
    orders: Recent[Any] = field(default_factory=lambda: Recent(ORDERS_KEPT))
    """For arrays as long as the table."""
    _views: Recent[Any] = field(default_factory=lambda: Recent(VIEWS_KEPT))

    @property
    def decisions(self) -> Decisions:
        return self.ledger.decisions

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """Keep something small that is slow to derive from the result, such as a chart."""
        return self._views.fetch(key, make)


class Library:
    """Every method takes the owner, and the caches are keyed by it: no id opens another's audit."""

    def __init__(self) -> None:
        self.store = AuditStore()
        self._open: Recent[OpenAudit] = Recent(
            CELLS_KEPT, lambda audit: audit.result.table.cells.size + OVERHEAD_CELLS
        )
        self._ledgers: WeakValueDictionary[tuple[str, str], Ledger] = WeakValueDictionary()
        self._lock = threading.RLock()

    def open(self, owner: str, audit_id: str) -> OpenAudit:
        if audit := self._open.get((owner, audit_id)):
            return audit
        with self._lock:
            return self._open.get((owner, audit_id)) or self._read(owner, audit_id)

    def publish(
        self, owner: str, audit_id: str, result: AuditResult, *, complete: bool
    ) -> OpenAudit:
        """Show a newer result of an audit that is in the store."""
        key = (owner, audit_id)
        with self._lock:
            ledger = self._ledgers.get(key) or Ledger(self.store, owner, audit_id)
            self._ledgers[key] = ledger
            return self._open.put(key, OpenAudit(audit_id, owner, result, complete, ledger))

    def delete(self, owner: str, audit_id: str) -> None:
        with self._lock:
            self.store.delete(audit_id, owner=owner)
            self._open.drop((owner, audit_id))

    def _read(self, owner: str, audit_id: str) -> OpenAudit:
        complete = any(
            each.complete for each in self.store.list(owner=owner) if each.id == audit_id
        )
        result = self.store.open(audit_id, owner=owner)
        _ = result.dataset  # Typing the columns is slow: do it now, not at the first click.
        return self.publish(owner, audit_id, result, complete=complete)

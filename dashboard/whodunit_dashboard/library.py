"""Saved audits in use. The store is the only truth: what is held here is checked against it."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from cachetools import LRUCache

from whodunit_core.facade import AuditResult, AuditStore, Bundle, Decisions, Log, Step

CELLS_KEPT = 25_000_000
"""A million rows of 20 columns, and some small tables beside it."""
OVERHEAD_CELLS = 500_000
VIEWS_KEPT = 48
ORDERS_KEPT = 8

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """An `LRUCache` for many threads, which keeps the newest value however large it is."""

    def __init__(self, budget: int, size: Callable[[Value], int] = lambda _value: 1) -> None:
        self._cache: LRUCache[Hashable, Value] = LRUCache(budget, lambda v: min(size(v), budget))
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            return self._cache.get(key)

    def put(self, key: Hashable, value: Value) -> Value:
        with self._lock:
            self._cache[key] = value
        return value

    def fetch(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.put(key, make()) if value is None else value

    def drop(self, key: Hashable) -> None:
        with self._lock:
            self._cache.pop(key, None)


class Ledger:
    """An audit's log, read again whenever any tab or server has added to it."""

    def __init__(self, store: AuditStore, owner: str, audit_id: str) -> None:
        self._store, self._owner, self._id = store, owner, audit_id
        self._read: tuple[object, Log] | None = None

    @property
    def log(self) -> Log:
        """Raises InputError once the audit has been deleted."""
        revision, read = self._store.revision(self._id), self._read
        if read is None or read[0] != revision:
            read = self._read = (revision, self._store.log(self._id, owner=self._owner))
        return read[1]

    def take(self, step: Step, seen: int | None = None) -> None:
        self._store.take(self._id, step, owner=self._owner, seen=seen)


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
        return self.ledger.log.decisions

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
        self._lock = threading.RLock()

    def open(self, owner: str, audit_id: str) -> OpenAudit:
        if not (audit := self._held(owner, audit_id)):
            with self._lock:
                audit = self._held(owner, audit_id) or self._read(owner, audit_id)
        if tried := audit.ledger.log.remedies:  # Perhaps by another tab or server.
            audit.result.record_remedies(tried)
        return audit

    def bundle(self, audit: OpenAudit) -> Bundle:
        """The audit as it stands now, which may be later than the page that shows it."""
        audit = self.open(audit.owner, audit.id)
        log = audit.ledger.log
        return Bundle(audit.result, log.decisions, log.what_if, audit.complete)

    def publish(self, owner: str, audit_id: str, result: AuditResult, *, complete: bool) -> None:
        """Show a newer result of an audit that is in the store."""
        audit = OpenAudit(audit_id, owner, result, complete, Ledger(self.store, owner, audit_id))
        _ = audit.decisions  # This stops the run of an audit that another server has deleted.
        with self._lock:
            self._open.put((owner, audit_id), audit)

    def delete(self, owner: str, audit_id: str) -> None:
        with self._lock:
            self.store.delete(audit_id, owner=owner)
            self._open.drop((owner, audit_id))

    def _held(self, owner: str, audit_id: str) -> OpenAudit | None:
        """None too if the audit has been finished since, perhaps by another server."""
        audit = self._open.get((owner, audit_id))
        return audit if audit and audit.complete == audit.ledger.log.complete else None

    def _read(self, owner: str, audit_id: str) -> OpenAudit:
        ledger = Ledger(self.store, owner, audit_id)
        complete = ledger.log.complete
        result = self.store.open(audit_id, owner=owner)
        _ = result.dataset  # Typing the columns is slow: do it now, not at the first click.
        return self._open.put(
            (owner, audit_id), OpenAudit(audit_id, owner, result, complete, ledger)
        )

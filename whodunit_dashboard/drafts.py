"""The drafts that tabs are working on, kept so that a reload finds its own."""

import threading
from collections.abc import Callable

from whodunit_dashboard.draft import Draft

DRAFTS_KEPT = 500


class Drafts:
    """Keeps the drafts used last, while their tables fit `cells`. The newest is always kept."""

    def __init__(self, cells: int) -> None:
        self._cells = cells
        self._kept: list[tuple[str, Draft]] = []
        self._lock = threading.Lock()

    def keep(self, owner: str, draft: Draft) -> None:
        with self._lock:
            kept = [(owner, draft), *(each for each in self._kept if each[1] is not draft)]
            del kept[DRAFTS_KEPT:]
            while len(kept) > 1 and _cells_in(kept) > self._cells:
                kept.pop()
            self._kept = kept

    def resume(self, owner: str, token: str, audit_id: str | None) -> Draft | None:
        """The draft that an address names, or the latest for a bare address.

        It is a copy, since another tab may have the same address and go its own way.
        """
        found = self._of(owner)
        if token:
            found = [draft for draft in found if draft.token == token]
        elif audit_id:
            found = [draft for draft in found if draft.audit_id == audit_id and not draft.pending]
        return found[0].copy() if found else None

    def pending(self, owner: str) -> list[Draft]:
        """For each file, its latest draft, unless that has been run."""
        latest: dict[str, Draft] = {}
        for draft in self._of(owner):
            latest.setdefault(draft.table.sha256, draft)
        return [draft for draft in latest.values() if draft.pending]

    def drop(self, owner: str, unwanted: Callable[[Draft], bool]) -> None:
        with self._lock:
            self._kept = [each for each in self._kept if each[0] != owner or not unwanted(each[1])]

    def _of(self, owner: str) -> list[Draft]:
        return [draft for holder, draft in self._kept if holder == owner]


def _cells_in(kept: list[tuple[str, Draft]]) -> int:
    return sum(table.cells.size for table in {draft.table for _, draft in kept})

"""Which rows a reviewer sees, and in which order. Rows are always named by `whodunit_row`."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from whodunit_core.facade import AuditResult, Bools, Ints
from whodunit_dashboard.library import OpenAudit

Scope = Literal["suspects", "flags", "all", "picked"]
Order = Literal["flags", "size", "raising", "lowering", "suspicion", "row"]

UNDECIDED = "undecided"
PAGE_ROWS = 10
_ROW_NUMBERS = re.compile(r"(?:#\d{1,9}[\s,]*)+")


@dataclass(frozen=True)
class View:
    """A filter that is None lets every row through."""

    estimator: str
    scope: Scope = "suspects"
    order: Order = "flags"
    picked: tuple[int, ...] = ()
    search: str = ""
    kind: str | None = None
    label: bool | None = None
    group: str | None = None


@dataclass(frozen=True, eq=False)
class Page:
    """The page of a list on which the row in hand lies. A row is None where there is no such."""

    listed: Ints
    position: int

    @property
    def row(self) -> int | None:
        return self._at(self.position)

    @property
    def rows(self) -> Ints:
        return self.listed[self._start : self._start + PAGE_ROWS]

    @property
    def in_words(self) -> str:
        return f"Page {self._start // PAGE_ROWS + 1:,} of {self._last_start // PAGE_ROWS + 1:,}"

    @property
    def moves(self) -> dict[str, int | None]:
        """The row to which each button leads."""
        before, after = self._at(self._start - PAGE_ROWS), self._at(self._start + PAGE_ROWS)
        return {
            "Previous row": self._at(self.position - 1),
            "Next row": self._at(self.position + 1),
            "First page": before and self._at(0),
            "Previous page": before,
            "Next page": after,
            "Last page": after and self._at(self._last_start),
        }

    @property
    def _start(self) -> int:
        return self.position - self.position % PAGE_ROWS

    @property
    def _last_start(self) -> int:
        return max(len(self.listed) - 1, 0) // PAGE_ROWS * PAGE_ROWS

    def _at(self, position: int) -> int | None:
        return int(self.listed[position]) if 0 <= position < len(self.listed) else None


def rows_in(audit: OpenAudit, view: View, decision: str | None = None) -> Ints:
    """`decision` is an action, or UNDECIDED. It changes at each click, so it is applied last."""
    rows = audit.orders.fetch(view, lambda: _filtered(audit, view))
    if decision is None:
        return rows
    decided = audit.decisions.current["action"]
    if decision == UNDECIDED:
        return rows[~np.isin(rows, decided.index)]
    return rows[np.isin(rows, decided.index[decided == decision])]


def _filtered(audit: OpenAudit, view: View) -> Ints:
    result, search = audit.result, view.search.strip()
    if _ROW_NUMBERS.fullmatch(search):
        named = dict.fromkeys(int(number) for number in re.findall(r"\d+", search))
        return np.array([row for row in named if 1 <= row <= len(result.rows)], dtype=np.int64)
    key = (view.estimator, view.order)
    order = audit.orders.fetch(key, lambda: _positions(result, *key))
    keep = _passes(result, view)
    if search:
        keep[keep] = _contain(result, keep, search)
    return order[keep[order]] + 1


def _positions(result: AuditResult, estimator: str, order: Order) -> Ints:
    """Unusable rows have no scores, and come last."""
    if order == "row":
        return np.arange(len(result.rows))
    if order == "suspicion":
        return np.argsort(-result.rows["suspicion"].to_numpy(float, na_value=np.nan), kind="stable")
    influence = result.scores[estimator]["influence"].to_numpy(float, na_value=np.nan)
    if order == "flags":
        return np.lexsort((-np.abs(influence), ~result.rows["flag"].to_numpy(bool)))
    rising = {"size": -np.abs(influence), "raising": -influence, "lowering": influence}[order]
    return np.argsort(rising, kind="stable")


def _passes(result: AuditResult, view: View) -> Bools:
    rows, keep = result.rows, np.ones(len(result.rows), dtype=bool)
    tests = [
        rows[column] == wanted
        for column, wanted in (("kind", view.kind), ("label", view.label), ("group", view.group))
        if wanted is not None
    ]
    if view.scope == "suspects":
        tests.append(rows["kind"] != "")
    elif view.scope == "flags":
        tests.append(rows["flag"])
    elif view.scope == "picked":
        keep &= rows.index.isin(view.picked)
    for test in tests:
        keep &= test.to_numpy(bool, na_value=False)
    return keep


def _contain(result: AuditResult, among: Bools, search: str) -> Bools:
    """Whether any cell of a row, or its reason, holds the text, in any case."""
    columns = [column for _, column in result.table.cells.items()] + [result.rows["reason"]]
    found = np.zeros(np.count_nonzero(among), dtype=bool)
    for column in columns:
        # Most columns repeat a few values, which need searching only once.
        codes, values = pd.factorize(column if among.all() else column[among])
        holds = pd.Index(values, dtype="str").str.lower().str.contains(search.lower(), regex=False)
        found |= holds[codes]
    return found

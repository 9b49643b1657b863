"""Which rows a reviewer sees, and in which order. Rows are always named by `whodunit_row`."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from dashboard.library import OpenAudit
from whodunit_core.arrays import Bools, Ints
from whodunit_core.result import AuditResult

Scope = Literal["suspects", "flags", "all", "picked"]
Order = Literal["size", "raising", "lowering", "suspicion", "row"]

UNDECIDED = "undecided"
_ROW_NUMBERS = re.compile(r"(?:#\d{1,9}[\s,]*)+")


@dataclass(frozen=True)
class View:
    """A filter that is None lets every row through."""

    estimator: str
    scope: Scope = "suspects"
    order: Order = "size"
    picked: tuple[int, ...] = ()
    search: str = ""
    kind: str | None = None
    label: bool | None = None
    group: str | None = None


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

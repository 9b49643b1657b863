"""Columns that are a sum, difference, multiple, product or ratio of others."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from graphlib import CycleError

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.reading.text import words
from whodunit_core.runtime import checkpoint
from whodunit_core.table.links import rounding
from whodunit_core.table.links.candidates import Amounts, Weights, finite_median, products, sums
from whodunit_core.table.links.link import Link, Term, in_order
from whodunit_core.table.links.relations import LEAST_ROWS, Relations

HELD = 0.85
HELD_NEARLY_ALWAYS = 0.99
"""Where chance or habit could make a formula hold in many rows: if it needs generous rounding, if
its result takes few values, or if it is a copy, as one's own income often is of the household's."""
FEW_RESULTS = 30
LEEWAY = 0.15
UNROUNDED = 1e-6
LEAST_TELLING_ROWS = 8
COARSEST = 0.05
"""Rounding of more than this, in the derived column's deviations, could hide any near miss."""

_DERIVED_WORDS = {"total", "sum", "net", "ratio", "rate", "share", "pct", "percent", "per", "to"}
_DERIVED_WORDS |= {"diff", "difference", "remaining", "left", "combined", "mean", "average", "avg"}

Writer = Callable[[str, Weights, Amounts], Iterator[tuple[Term, bool]]]


@dataclass(frozen=True)
class _Verified:
    link: Link
    slack: int
    """Which of `rounding.slacks` it needs."""
    fill: float
    """How much of that its misses take up. A result that was rounded takes up all of it."""
    digits: int
    """How far down the list of right sides it stands."""


def find_formulas(amounts: Amounts) -> list[Link]:
    """No column is derived twice, or from itself by way of others."""
    usable = {name: cells for name, cells in amounts.items() if _is_measured(cells)}
    if len(usable) < 2:
        return []
    search, columns = _Search(usable), np.array(list(usable.values())).T
    search.run(columns, sums)
    logarithms = np.log(np.where(columns == 0, np.nan, np.abs(columns)))
    search.run(np.where(np.isnan(logarithms).all(0), 0, logarithms), products)
    return search.found


class _Search:
    def __init__(self, amounts: Amounts) -> None:
        self.found: list[Link] = []
        self._amounts, self._names = amounts, list(amounts)
        self._steps = {name: rounding.step_of(cells) for name, cells in amounts.items()}
        self._spreads = {name: np.nanstd(cells) for name, cells in amounts.items()}

    def run(self, columns: Floats, write: Writer) -> None:
        relations, names = Relations(columns), self._names
        # What a derived column explains, its inputs explain too, by a relation of the same form.
        copies = {link.left for link in self.found if len(link.columns) == 2}
        pool = np.array([name not in copies for name in names])
        for target in reversed(range(len(names))):
            checkpoint()
            while pool[target] and (link := self._explain(relations, target, pool, write)):
                self.found.append(link)
                pool[names.index(link.columns[0])] = False

    def _explain(
        self, relations: Relations, target: int, pool: np.ndarray, write: Writer
    ) -> Link | None:
        for proposal in relations.proposals(target, pool):
            weights = {self._names[column]: weight for column, weight in proposal.items()}
            relation = {self._names[target]: -1.0, **weights}
            first = weights and self._verified(self._names[target], relation, write)
            if not first:
                continue
            relation = {name: relation[name] for name in self._names if name in first.link.columns}
            ways = [self._verified(name, relation, write) for name in relation]
            allowed = [way for way in (*ways, first) if way and self._is_new(way.link)]
            if allowed:
                return min(allowed, key=lambda way: self._unlikeliness(way, relation)).link
        return None

    def _is_new(self, link: Link) -> bool:
        if any(each.left == link.left or {*each.columns} >= {*link.columns} for each in self.found):
            return False
        try:
            in_order([*self.found, link])
        except CycleError:
            return False
        return True

    def _unlikeliness(self, way: _Verified, relation: Weights) -> tuple[object, ...]:
        """Any column of a relation can be solved for; which one was computed from the others?"""
        name = way.link.columns[0]
        alone = sum(weight * relation[name] > 0 for weight in relation.values()) == 1
        named = not _DERIVED_WORDS.isdisjoint(words(name))
        place = self._names.index(name)
        rounded = self._steps[name] > UNROUNDED * self._spreads[name]
        return way.slack, -way.fill, rounded, not named, not alone, way.digits, -place

    def _verified(self, derived: str, relation: Weights, write: Writer) -> _Verified | None:
        weights = {name: -each / relation[derived] for name, each in relation.items()}
        del weights[derived]
        amounts = {name: self._amounts[name] for name in relation}
        cells = amounts[derived][~np.isnan(amounts[derived])]
        coarsest = COARSEST * float(min(cells.std(), np.ptp(np.quantile(cells, [0.02, 0.98])) / 2))
        if write is sums and not self._adds_up(relation):
            return None
        for place, (right, plain) in enumerate(write(derived, weights, amounts)):
            link = Link.between("formula", derived, right)
            if len(link.columns) < 2 or not _is_near(link, amounts, coarsest):
                continue
            # With free weights, the inputs' rounding would excuse columns that are merely alike.
            exact, *wider = rounding.slacks(link, amounts, self._steps)[: 4 if plain else 3]
            choices = [exact, *(slack for slack in wider if slack <= coarsest)]
            level = rounding.least_slack(link, amounts, choices)
            rough = choices[level] > exact + self._steps[derived] / 2
            easy = rough or isinstance(right, str) or len(np.unique(cells)) < FEW_RESULTS
            least = HELD_NEARLY_ALWAYS if easy else HELD
            if _holds(link, amounts, choices[level], least):
                fill = np.nanquantile(np.abs(link.gap(amounts)), 0.75) / (choices[level] or 1)
                return _Verified(link, level, round(float(fill), 1) * (level > 0), place)
        return None

    def _adds_up(self, relation: Weights) -> bool:
        """A quick test of the weights as fitted, before each rounding of them is tried."""
        total = sum(weight * self._amounts[name] for name, weight in relation.items())
        misses = np.abs(total - finite_median(np.asarray(total)))
        allowed = sum(
            abs(weight) * (self._steps[name] + 1e-3 * self._spreads[name])
            for name, weight in relation.items()
        )
        return bool(np.sum(misses <= allowed) >= HELD * np.isfinite(misses).sum())


def _is_measured(cells: Floats) -> bool:
    known = cells[~np.isnan(cells)]
    return len(known) >= LEAST_ROWS and known.min() < known.max()


def _is_near(link: Link, amounts: Amounts, coarsest: float) -> bool:
    misses = np.abs(link.gap(amounts))
    return bool(np.sum(misses <= coarsest) >= max(HELD * np.isfinite(misses).sum(), LEAST_ROWS))


def _holds(link: Link, amounts: Amounts, slack: float, least: float) -> bool:
    """In nearly all rows, and also in those that put it to the test.

    These are the rows where a column is not at its commonest value, and those where the result is
    not simply one of the inputs.
    """
    misses = np.abs(link.gap(amounts))
    known = np.isfinite(misses)
    held, columns = misses[known] <= slack, [amounts[name][known] for name in link.columns]
    if held.mean() < least:
        return False
    tests = [cells != _commonest(cells) for cells in columns]
    if not isinstance(link.right, str):
        tests += [cells != columns[0] for cells in columns[1:]]
    return all(
        held[rows].sum() >= max(LEAST_TELLING_ROWS, (least - LEEWAY) * rows.sum()) for rows in tests
    )


def _commonest(cells: Floats) -> float:
    values, counts = np.unique(cells, return_counts=True)
    return float(values[counts.argmax()])

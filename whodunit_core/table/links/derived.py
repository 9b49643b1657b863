"""Columns that are a sum, difference, multiple, product or ratio of others.

A regression proposes weights. From them come the formulas that a person might have written, the
simplest first, and one is kept if it holds to the rounding of its columns.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError

import numpy as np

from whodunit_core.reading.text import words
from whodunit_core.records.arrays import Floats
from whodunit_core.runtime.threads import checkpoint
from whodunit_core.table.links.link import (
    Amounts,
    Link,
    Term,
    evaluate,
    in_order,
    least_slack,
    slacks,
    step_of,
)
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

Weights = Mapping[str, float]
Writer = Callable[[str, Weights, Amounts], Iterator[tuple[Term, bool]]]
"""Gives right sides, each with whether it is plain: it has short weights and no constant."""

MOST_FACTORS = 5
DIGITS = (1, 2, 3, 4, 6, 9)


@dataclass(frozen=True)
class _Verified:
    link: Link
    slack: int
    """Which of `slacks` it needs."""
    fill: float
    """How much of that its misses take up. A result that was rounded takes up all of it."""
    digits: int
    """How far down the list of right sides it stands."""


def find_formulas(amounts: Amounts) -> list[Link]:
    """No column is derived twice, or from itself by way of others."""
    usable = {name: cells for name, cells in amounts.items() if _is_measured(cells)}
    if len(usable) < 2:
        return []
    search, columns = _FormulaSearch(usable), np.array(list(usable.values())).T
    search.run(columns, sums)
    logarithms = np.log(np.where(columns == 0, np.nan, np.abs(columns)))
    search.run(np.where(np.isnan(logarithms).all(0), 0, logarithms), products)
    return search.found


class _FormulaSearch:
    def __init__(self, amounts: Amounts) -> None:
        self.found: list[Link] = []
        self._amounts, self._names = amounts, list(amounts)
        self._steps = {name: step_of(cells) for name, cells in amounts.items()}
        self._spreads = {name: np.nanstd(cells) for name, cells in amounts.items()}

    def run(self, columns: Floats, write: Writer) -> None:
        relations, names = Relations(columns), self._names
        pool = np.ones(len(names), bool)
        for target in reversed(range(len(names))):
            checkpoint()
            while pool[target] and (link := self._explain(relations, target, pool, write)):
                self.found.append(link)
                # What a derived column explains, its inputs do too, by a relation of this form.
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
        for place, (right, plain) in enumerate(write(derived, weights, amounts)):
            link = Link.between("formula", derived, right)
            if len(link.columns) < 2 or not _is_near(link, amounts, coarsest):
                continue
            # With free weights, the inputs' rounding would excuse columns that are merely alike.
            exact, *wider = slacks(link, amounts, self._steps)[: 4 if plain else 3]
            choices = [exact, *(slack for slack in wider if slack <= coarsest)]
            level = least_slack(link, amounts, choices)
            rough = choices[level] > exact + self._steps[derived] / 2
            easy = rough or isinstance(right, str) or len(np.unique(cells)) < FEW_RESULTS
            least = HELD_NEARLY_ALWAYS if easy else HELD
            if isinstance(right, str) and len(np.unique(cells)) < FEW_RESULTS:
                least = 1.0  # Two answers to like questions nearly always agree, yet are two.
            if _holds(link, amounts, choices[level], least):
                fill = np.nanquantile(np.abs(link.gap(amounts)), 0.75) / (choices[level] or 1)
                return _Verified(link, level, round(float(fill), 1) * (level > 0), place)
        return None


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


def sums(derived: str, weights: Weights, amounts: Amounts) -> Iterator[tuple[Term, bool]]:
    tried = set()
    for digits in DIGITS:
        if (total := _added(weights, digits)) is None or total in tried:
            continue
        tried.add(total)
        yield total, digits <= 2
        rest = _finite_median(amounts[derived] - evaluate(total, amounts))
        for constant in dict.fromkeys(_rounded(rest, each) for each in DIGITS if rest):
            if max(weights.values()) < 0:
                yield _added(weights, digits, first=constant) or total, False
            else:
                yield ("-" if constant < 0 else "+", total, abs(constant)), False


def products(derived: str, weights: Weights, amounts: Amounts) -> Iterator[tuple[Term, bool]]:
    powers = {name: round(weight) for name, weight in weights.items()}
    if not 0 < sum(map(abs, powers.values())) <= MOST_FACTORS:
        return
    above = [name for name, power in powers.items() for _ in range(power)]
    below = [name for name, power in powers.items() for _ in range(-power)]
    product: Term = above[0] if above else 1.0
    for sign, name in [*(("*", name) for name in above[1:]), *(("/", name) for name in below)]:
        product = sign, product, name
    multiple = _finite_median(evaluate(("/", derived, product), amounts))
    if multiple:
        for digits in DIGITS:
            yield _scaled(product, multiple, digits), digits <= 2


def _added(weights: Weights, digits: int, first: Term | None = None) -> Term | None:
    total = first
    for name, weight in sorted(weights.items(), key=lambda pair: pair[1] < 0):
        if total is None:
            total = _scaled(name, weight, digits)
        else:
            total = "-" if weight < 0 else "+", total, _scaled(name, abs(weight), digits)
    return total


def _scaled(term: Term, weight: float, digits: int) -> Term:
    """The weight to so many digits, or as a division where that is nearer: `x / 12`."""
    times, over = _rounded(weight, digits), _rounded(1 / weight, digits)
    if abs(over) > 1 and abs(1 / over - weight) < abs(times - weight) - 1e-12:
        return "/", term, over
    return term if times == 1 else _times(times, term)


def _times(number: float, term: Term) -> Term:
    """The number in front of a product's first factor, which spares the brackets."""
    if isinstance(term, tuple):
        return term[0], _times(number, term[1]), term[2]
    return ("*", number, term) if isinstance(term, str) else number * term


def _rounded(number: float, digits: int) -> float:
    return float(f"{number:.{digits}g}")


def _finite_median(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.median(finite)) if len(finite) else 0.0

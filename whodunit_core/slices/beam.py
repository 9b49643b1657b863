"""The one search for slices: a beam search over conjunctions of conditions, given a statistic.

A statistic is a function of sums over a slice's rows. One pass over a column gives the sums for
each of its codes, and differences of their running totals give those of every condition. So a step
costs rows × columns, however many conditions there are.

Each condition pays the log of the number of columns, and of the number of conditions that its own
column offers: a weighted Bonferroni correction, in which a column with 3,000 levels does not tax
the others. If the score is minus a log p-value, or a log Bayes factor, the chance that any rule of
one length nets more than t from noise is at most exp(-t).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import betaln

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.slices.conditions import EVERY_LEVEL, Axis, Condition, Rule, covered

CELLS_AT_ONCE = 20_000
SHORTLIST = 16
"""Conditions that are sorted for each one wanted. It changes the time, and never the result."""

_Options = tuple[Floats, Floats, Ints, Floats]
"""For the conditions of one axis: the rows, the score, the test that gave it, and the price."""


@dataclass(frozen=True, eq=False)
class SliceStatistic:
    score: Callable[[Floats], Floats]
    """From sums of shape (1 + weights, ..., strata), of which the first counts the rows, to scores
    of shape (..., tests). A slice gets its best score; the caller pays for having several tests."""
    weights: Sequence[Floats] = ()
    """Quantities with one value a row, such as a residual and its variance."""
    stratum: Ints | None = None
    """Each row's kind, from 0, such as its protected group. Each kind is summed apart."""
    strata: int = 1


@dataclass(frozen=True, eq=False)
class Slice:
    rule: Rule
    score: float
    """Net of `price`."""
    price: float
    test: int = 0
    """Which of the statistic's tests gave the score."""


def search(
    axes: Sequence[Axis],
    statistic: SliceStatistic,
    *,
    depth: int,
    width: int,
    fewest: int = 1,
    largest: float = 1.0,
) -> list[Slice]:
    """The `width` best rules of each length from 1 to `depth`, best first.

    Each covers at least `fewest` rows, and at most the share `largest` of them.
    """
    found: list[Slice] = []
    beam = [Slice((), 0.0, 0.0)]
    while axes and beam and len(beam[0].rule) < depth:
        step = _Step(axes, statistic, beam)
        allowed = step.rows >= fewest
        found += step.best(width, allowed & (step.rows <= largest * len(axes[0].codes)))
        # A rule that is too large may yet be narrowed.
        beam = step.best(width, allowed)
    return sorted(found, key=lambda each: -each.score)


def _by_condition(axis: Axis, by_code: Floats) -> Floats:
    everywhere, totals = by_code[:, :, :1], by_code[:, :, 1:].cumsum(axis=2)
    starts, stops = axis.spans.T
    return totals[:, :, stops] - totals[:, :, starts] + everywhere


class _Step:
    """Every way to add one condition to a rule of the beam. Arrays are (rules, conditions)."""

    def __init__(self, axes: Sequence[Axis], statistic: SliceStatistic, beam: list[Slice]) -> None:
        self._axes, self._beam, self._statistic = axes, beam, statistic
        inside = np.array([covered(each.rule, len(axes[0].codes)) for each in beam])
        rule, self._row = np.nonzero(inside)
        stratum = 0 if statistic.stratum is None else statistic.stratum[self._row]
        self._cell = rule * statistic.strata + stratum
        self._weights = [None, *(each[self._row] for each in statistic.weights)]
        self._sets: dict[Axis, list[Ints]] = {}
        parts = list(self._extensions())
        self._starts = np.cumsum([0, *(part[0].shape[1] for part in parts)])
        self.rows, self._scores, self._tests, prices = map(np.hstack, zip(*parts, strict=True))
        self._prices = prices + np.log(len(axes)) + [[each.price] for each in beam]
        self._scores[self.rows == inside.sum(axis=1, keepdims=True)] = -np.inf

    def best(self, count: int, allowed: Bools) -> list[Slice]:
        net = np.where(allowed, self._scores - self._prices, -np.inf).ravel()
        finite, wanted = np.flatnonzero(np.isfinite(net)), count
        while True:  # A wide table offers a million conditions, so only the best are sorted.
            wanted, top = wanted * SHORTLIST, finite
            if wanted < len(finite):
                top = finite[net[finite] >= np.partition(net[finite], -wanted)[-wanted]]
            order = top[np.argsort(-net[top], kind="stable")]
            # Equal scores mean the same rows, which count once, under their cheapest rule.
            _, firsts = np.unique(self._scores.ravel()[order].astype(np.float32), return_index=True)
            if len(firsts) >= count or len(top) == len(finite):
                break
        places = np.unravel_index(order[np.sort(firsts)[:count]], self.rows.shape)
        return [self._slice(*place) for place in zip(*places, strict=True)]

    def _slice(self, rule: int, place: int) -> Slice:
        which = int(np.searchsorted(self._starts, place, "right")) - 1
        axis, span = self._axes[which], place - self._starts[which]
        codes = self._sets[axis][rule] if axis.offer == "set" else np.arange(*axis.spans[span])
        price = float(self._prices[rule, place])
        score, test = float(self._scores[rule, place]) - price, int(self._tests[rule, place])
        return Slice((*self._beam[rule].rule, Condition(axis, codes)), score, price, test)

    def _extensions(self) -> Iterator[_Options]:
        used = [{each.axis.name for each in found.rule} for found in self._beam]
        for axes in self._batches():
            checkpoint()
            by_code = [self._sums(axis) for axis in axes]
            scored = self._scored(np.concatenate(list(map(_by_condition, axes, by_code)), axis=2))
            stop = 0
            for axis, sums in zip(axes, by_code, strict=True):
                start, stop = stop, stop + len(axis.spans)
                own = np.s_[:, start:stop]
                rows, scores, tests = scored[0][own], scored[1][own], scored[2][own]
                prices = np.full(scores.shape, np.log(stop - start))
                if axis.offer == "set":
                    rows, scores, tests, prices = self._best_set(axis, sums, scores)
                if axis.offer != "tail":
                    scores[[axis.name in names for names in used]] = -np.inf
                yield rows, scores, tests, prices

    def _batches(self) -> Iterator[list[Axis]]:
        """Small axes are scored together, since a call then costs more than its arithmetic."""
        sizes = np.cumsum([len(axis.spans) for axis in self._axes])
        batch = sizes * len(self._beam) * self._statistic.strata // CELLS_AT_ONCE
        for _, members in groupby(zip(batch, self._axes, strict=True), lambda pair: pair[0]):
            yield [axis for _, axis in members]

    def _sums(self, axis: Axis) -> Floats:
        """(1 + weights, rules, codes from `EVERY_LEVEL` up, strata)."""
        shape = (len(axis.values) - EVERY_LEVEL, len(self._beam), self._statistic.strata)
        cells = (axis.codes[self._row] - EVERY_LEVEL) * np.int64(shape[1] * shape[2]) + self._cell
        sums = [np.bincount(cells, each, math.prod(shape)).reshape(shape) for each in self._weights]
        return np.array(sums, float).swapaxes(1, 2)

    def _scored(self, sums: Floats) -> tuple[Floats, Floats, Ints]:
        scores = self._statistic.score(sums)
        return sums[0].sum(axis=-1), scores.max(axis=-1), scores.argmax(axis=-1)

    def _best_set(self, axis: Axis, sums: Floats, alone: Floats) -> _Options:
        """Levels join in the order of their own scores, as in Neill's (2012) fast subset scan."""
        order, sizes = np.argsort(-alone, kind="stable"), np.arange(1, len(axis.values) + 1)
        levels = np.take_along_axis(sums[:, :, 2:], order[None, :, :, None], axis=2)
        rows, scores, tests = self._scored(levels.cumsum(axis=2) + sums[:, :, :1])
        # For the number of sets of each size. It never falls, or empty levels would join.
        prices = np.maximum.accumulate(-betaln(sizes, sizes[::-1]))
        last = (scores - prices).argmax(axis=1, keepdims=True)
        self._sets[axis] = [np.sort(each[: n + 1]) for each, [n] in zip(order, last, strict=True)]
        best = np.arange(len(last))[:, None], last
        return rows[best], scores[best], tests[best], prices[last]

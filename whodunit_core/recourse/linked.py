"""Keeps formulas and bounds as a plan moves the columns that they tie together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.limits import Limits
from whodunit_core.table.links.link import Link, evaluate, in_order
from whodunit_core.table.schema import Schema

RETREATS = 8
"""Halvings, in search of how much of a change a row can make before it breaks a link."""
NUDGE = 1e-4


@dataclass(frozen=True, eq=False)
class LinkedColumns:
    """Columns that are tied to one another and to no others. Arrays hold these columns alone.

    A row that breaks a link to begin with keeps its own discrepancy: a plan neither widens it,
    nor gains anything by mending it.
    """

    positions: Ints
    """Among the features."""
    names: tuple[str, ...]
    formulas: tuple[Link, ...]
    """Each after those that derive its inputs."""
    bounds: tuple[Link, ...]
    limits: Limits
    """A derived column's are those that its new value must meet."""

    @classmethod
    def all_of(cls, schema: Schema, limits: Limits) -> Iterator["LinkedColumns"]:
        groups: list[set[str]] = []
        links = [link for link in schema.links if link.kind != "dummies"]
        for link in links:
            touched = [group for group in groups if group.intersection(link.columns)]
            groups = [group for group in groups if group not in touched]
            groups.append(set(link.columns).union(*touched))
        for group in groups:
            names = tuple(sorted(group, key=schema.position_of))
            positions = np.array([schema.position_of(name) for name in names])
            own = [link for link in links if link.columns[0] in group]
            bounds = tuple(link for link in own if link.kind == "bound")
            yield cls(positions, names, tuple(in_order(own)), bounds, limits.take(positions))

    def keep(self, start: Floats, end: Floats) -> Floats:
        """`end`, with every link kept. Where that breaks a rule, as much of the way as does not."""
        kept, valid = self._settled(start, end)
        if not valid.all():
            start, change = start[~valid], (end - start)[~valid]
            best, reached = start.copy(), np.zeros((len(start), 1))
            for step in 0.5 ** np.arange(1, RETREATS + 1):
                partly = self.limits.move(start, start + (reached + step) * change)
                partly, fits = self._settled(start, partly)
                best[fits] = partly[fits]
                reached[fits] += step
            kept[~valid] = best
        return kept

    def without_pushing(self, start: Floats, end: Floats) -> Floats:
        """Each column of `end` as far as it could go if the other side of a bound stood still."""
        end = end.copy()
        for low, high in self.pairs:
            lower, upper = start[:, low], start[:, high]
            end[:, low] = np.fmin(end[:, low], np.maximum(lower, upper))
            end[:, high] = np.fmax(end[:, high], np.minimum(lower, upper))
        return self.limits.move(start, end)

    def net_slopes(self, start: Floats, slopes: Floats, scale: Floats) -> Floats:
        """From slopes for a standard deviation of each column alone, to those with its links.

        A derived column's slope goes to its inputs. Where the two sides of a bound pull towards
        each other, the weaker gives up its slope and just follows.
        """
        slopes, amounts = slopes / scale, self._named(start)
        for link in reversed(self.formulas):
            derived, result = self._at[link.columns[0]], evaluate(link.right, amounts)
            for name in link.columns[1:]:
                nudge = NUDGE * scale[self._at[name]]
                nudged = evaluate(link.right, amounts | {name: amounts[name] + nudge})
                with np.errstate(invalid="ignore"):
                    rate = (nudged - result) / nudge + 0 * start[:, derived]
                slopes[:, self._at[name]] += slopes[:, derived] * np.where(
                    np.isfinite(rate), rate, 0
                )
            slopes[:, derived] = 0
        for low, high in self.pairs:
            if self.limits.may_rise[low] and self.limits.may_fall[high]:
                up, down = slopes[:, low].copy(), -slopes[:, high]
                slopes[(up > 0) & (up < down), low] = 0
                slopes[(down > 0) & (down <= up), high] = 0
        return slopes * scale

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The lower and upper column of each bound in which either can push the other along."""
        free = set(self.names) - {link.left for link in self.formulas}
        return [
            (self._at[link.columns[0]], self._at[link.columns[1]])
            for link in self.bounds
            if link.left in free and link.right in free
        ]

    def _settled(self, start: Floats, end: Floats) -> tuple[Floats, Bools]:
        """`end` with its bounds met and its formulas worked out, and the rows where that worked."""
        end, valid = np.array(end, order="F"), np.ones(len(end), bool)
        self._meet_bounds(start, end)
        before, after = self._named(start), self._named(end)
        for link in self.formulas:
            column, gap = self._at[link.columns[0]], link.gap(before)
            moved = _any_moved(start, end, [self._at[name] for name in link.columns[1:]])
            limits, own = self._each[column], start[:, column]
            with np.errstate(invalid="ignore"):
                result = evaluate(link.right, after) + np.where(np.abs(gap) > link.slack, gap, 0)
                result = np.round(result * limits.ticks) / limits.ticks + 0.0
            end[:, column] = np.where(moved & ~np.isnan(own), result, own)
            valid &= np.isnan(own) | limits.allows(own, end[:, column])
        for link in self.bounds:
            valid &= ~(link.gap(after) > np.fmax(link.gap(before), link.slack))
        return end, valid

    def _meet_bounds(self, start: Floats, end: Floats) -> None:
        """A column that meets a bound pushes the other side along or, failing that, stops."""
        for pushing in (True, False):
            for _ in self.pairs:  # A push can travel down a chain of bounds.
                if not sum(self._meet(start, end, *pair, pushing) for pair in self.pairs):
                    break

    def _meet(self, start: Floats, end: Floats, low: int, high: int, pushing: bool) -> bool:
        """Whether any row was changed."""
        excess = np.maximum(start[:, low] - start[:, high], 0)
        rows = np.flatnonzero(end[:, low] - end[:, high] > excess)
        if not len(rows):
            return False
        first, last = start[rows], end[rows]
        lower, upper, excess = last[:, low], last[:, high], excess[rows]
        rose, fell = lower > first[:, low], upper < first[:, high]
        if pushing:
            raised = self._onto_grid(first, high, lower - excess, 1)
            lowered = self._onto_grid(first, low, upper + excess, -1)
            lower, upper = np.where(rose, lower, lowered), np.where(fell, upper, raised)
        else:
            stopped = self._onto_grid(first, low, np.maximum(upper + excess, first[:, low]), -1)
            lower = np.where(rose, np.minimum(lower, np.maximum(stopped, first[:, low])), lower)
            stopped = self._onto_grid(first, high, np.minimum(lower - excess, first[:, high]), 1)
            upper = np.where(fell, np.maximum(upper, np.minimum(stopped, first[:, high])), upper)
        end[rows, low], end[rows, high] = lower, upper
        return bool((lower != last[:, low]).any() or (upper != last[:, high]).any())

    def _onto_grid(self, start: Floats, column: int, wanted: Floats, way: int) -> Floats:
        """A move to `wanted`, rounded up or, with a `way` of -1, down."""
        limits, own = self._each[column], start[:, column]
        rounded = way * np.ceil(way * wanted * limits.ticks - 1e-6) / limits.ticks + 0.0
        return limits.move(own, np.where(wanted == own, own, rounded))

    def _named(self, values: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, values.T, strict=True))

    @cached_property
    def _at(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _each(self) -> list[Limits]:
        return [self.limits.take(column) for column in range(len(self.names))]


def _any_moved(start: Floats, end: Floats, columns: Sequence[int]) -> Bools:
    return np.asarray((np.abs(end[:, columns] - start[:, columns]) > 0).any(1))

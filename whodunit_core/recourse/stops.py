"""The values worth moving to, found by probing a model that has no gradient.

Each column is swept for a few rows, and the intervals in which the margin jumps are halved again
and again. For trees that finds their thresholds, whatever pipeline they sit in.
"""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.recourse.problem import Problem

SWEPT_ROWS = 16
QUANTILES = 24
EVEN_STEPS = 8
HALVINGS = 7
HALVED_AT_ONCE = 128
MOST_STOPS = 640
FLAT = 1e-7


@dataclass(frozen=True, eq=False)
class Stops:
    """One entry a stop, ordered by column and then by value."""

    columns: Ints
    values: Floats
    margins: Floats
    """(stops, swept rows): each row's margin when that one column is moved to the stop."""

    def mean_gains(self, start: Floats) -> tuple[Floats, Floats]:
        """(rows, stops): the mean and the spread of what the swept rows gain by the same move."""
        own = np.empty(start.shape, np.intp)
        for column in np.unique(self.columns):
            stops = np.flatnonzero(self.columns == column)
            below = np.searchsorted(self.values[stops], start[:, column], side="right") - 1
            own[:, column] = stops[below.clip(min=0)]
        mean = self.margins.mean(1)
        centred = self.margins - mean[:, None]
        products = centred @ centred.T / centred.shape[1]
        origin, each = own[:, self.columns], np.arange(len(mean))
        variance = products[each, each] + products[origin, origin] - 2 * products[origin, each]
        return mean - mean[origin], np.sqrt(variance.clip(min=0))

    def matter(self) -> tuple[Floats, Floats]:
        """The most that a swept row gains on the last step up to each stop, and down to it."""
        steps = np.diff(self.margins, axis=0) * (np.diff(self.columns) == 0)[:, None]
        return np.r_[0, steps.max(1)], np.r_[(-steps).max(1), 0]


def find_stops(problem: Problem, start: Floats) -> Stops:
    space = problem.space
    known = np.concatenate([_spread(start), _spread(_near_the_boundary(problem))])
    movable = np.flatnonzero((space.may_rise | space.may_fall) & (space.low <= space.high))
    grids = [_grid(problem, column) for column in movable.tolist()]
    columns = np.repeat(movable, [len(grid) for grid in grids])
    stops = _swept(problem, known, columns, np.concatenate([[], *grids]))
    for _ in range(HALVINGS):
        halved = _halved(problem, stops)
        if not len(halved[0]):
            break
        stops = _joined(stops, _swept(problem, known, *halved))
    return _most_telling(problem, stops)


def moved_to(
    problem: Problem, start: Floats, base: Floats, columns: Ints, values: Floats
) -> Floats:
    """Each row of `base`, a plan for that row of `start`, with one column sent to one value."""
    wanted = base.copy()
    wanted[np.arange(len(base)), columns] = values
    return problem.space.move(start, wanted)


def _spread(rows: Floats) -> Floats:
    count = min(len(rows), SWEPT_ROWS // 2)
    return rows[np.linspace(0, len(rows) - 1, count).astype(int)]


def _near_the_boundary(problem: Problem) -> Floats:
    nearest = np.argsort(np.abs(problem.training_margins), kind="stable")
    return problem.training_values[nearest[: len(nearest) // 4 + 1]]


def _grid(problem: Problem, column: int) -> Floats:
    space = problem.space
    low, high, ticks = space.low[column], space.high[column], space.ticks[column]
    if space.is_category[column]:
        return np.arange(low, high + 1)
    seen = problem.training_values[:, column]
    seen = np.append(seen[(seen >= low) & (seen <= high)], low)
    usual = np.quantile(seen, np.linspace(0, 1, QUANTILES), method="nearest")
    return np.unique(np.round(np.r_[usual, np.linspace(low, high, EVEN_STEPS)] * ticks)) / ticks


def _swept(problem: Problem, known: Floats, columns: Ints, values: Floats) -> Stops:
    rows, count = np.tile(known, (len(columns), 1)), len(known)
    moved = moved_to(problem, rows, rows, columns.repeat(count), values.repeat(count))
    return Stops(columns, values, problem.model.margins(moved).reshape(-1, count))


def _halved(problem: Problem, stops: Stops) -> tuple[Ints, Floats]:
    """The middles of the intervals where a blunt stop would waste the most."""
    space, columns = problem.space, stops.columns[:-1]
    ticks, lower, upper = space.ticks[columns], stops.values[:-1], stops.values[1:]
    middles = np.round((lower + upper) / 2 * ticks) / ticks
    inside = (np.diff(stops.columns) == 0) & (lower < middles) & (middles < upper)
    jumps = np.abs(np.diff(stops.margins, axis=0)).mean(1)
    # A wide interval lies where few rows do, so its width counts for less than in full.
    waste = inside * (jumps > FLAT) * jumps * np.abs((upper - lower) / space.scale[columns]) ** 0.5
    chosen = np.argsort(-waste, kind="stable")[: min(HALVED_AT_ONCE, np.count_nonzero(waste))]
    return columns[chosen], middles[chosen]


def _joined(first: Stops, second: Stops) -> Stops:
    columns, values = np.r_[first.columns, second.columns], np.r_[first.values, second.values]
    order = np.lexsort((values, columns))
    return Stops(columns[order], values[order], np.vstack([first.margins, second.margins])[order])


def _most_telling(problem: Problem, stops: Stops) -> Stops:
    """Those beside the largest jumps, with every level and both ends of each column."""
    if not len(stops.columns):
        return stops
    jumps = np.abs(np.diff(stops.margins, axis=0)).mean(1)
    beside = np.maximum(np.r_[0, jumps], np.r_[jumps, 0])
    edges = np.diff(stops.columns, prepend=-1, append=-1) != 0
    always = edges[:-1] | edges[1:] | problem.space.is_category[stops.columns]
    least = max(FLAT, np.sort(beside)[-MOST_STOPS:][0])
    kept = always | (beside >= least)
    return Stops(stops.columns[kept], stops.values[kept], stops.margins[kept])

"""The cheapest accepted change for a model that has no gradient.

First come the stops, the values worth moving to. Each column is swept for a few rows, and the
intervals in which the margin jumps are halved again and again. That finds a model's
thresholds, whatever it is made of.

Then the tangent-plane search goes in steps. Each asks the model what single moves gain around the
best plan so far, takes those gains to add up, solves for the cheapest sets of moves, and puts them
to the model. The first knows only what the moves gained for other rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.constraints import changed_cells
from whodunit_core.recourse.problem import SAFE_MARGIN, Problem, shortened
from whodunit_core.recourse.tangent import greedy_change
from whodunit_core.runtime.compiling import kernel

ITERATIONS = 4
MOVES_ASKED = 48
PLANS_ASKED = 16
RUNGS = 48
TOP_GAIN = 2.5
"""Plans are made for gains up to this many times the need, since gains do not quite add."""
UNASKED_GAIN = 0.8
TIE_BREAK = 1e-3
CELLS_AT_ONCE = 4_000_000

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


def probe_for_plans(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    stops = find_stops(problem, start)
    if not len(stops.columns):
        return start.copy(), np.zeros(len(start), bool)
    cells = len(start) * max(len(stops.columns), MOVES_ASKED * start.shape[1])
    chunks = np.array_split(start, -(-cells // CELLS_AT_ONCE))
    plans = np.concatenate([_ProbingSearch(problem, stops, chunk).run() for chunk in chunks])
    found = problem.accepts(plans)
    if problem.space.limits.is_relative.any() and len(rest := np.flatnonzero(~found)):
        # A person's own limit lies between two stops, and the plan may need all of it.
        slopes = np.tile(problem.typical_slopes, (len(rest), 1))
        plans[rest], found[rest] = greedy_change(problem, start[rest], slopes)
    plans[found] = shortened(problem, start[found], plans[found])
    return plans, found


class _ProbingSearch:
    """`best` is a row's cheapest accepted plan or, until it has one, the most nearly accepted."""

    def __init__(self, problem: Problem, stops: Stops, start: Floats) -> None:
        self.problem, self.stops, self.start = problem, stops, start
        self.best, self.margin = start.copy(), problem.model.margins(start)
        self.price = np.full(len(start), np.inf)
        self.typical, self.spread = stops.mean_gains(start)
        self.prices, self.distances = self._move_prices()

    def run(self) -> Floats:
        rows = np.arange(len(self.start))
        self._try_plans(rows, self.typical, -self.margin)
        for done in range(ITERATIONS):
            before = self.best[rows]
            # The gains at the row itself come first: the first plan may have begun on a wrong foot.
            self._try_plans(rows, *self._ask_gains(rows, before if done else self.start[rows]))
            if done:
                rows = rows[changed_cells(before, self.best[rows]).any(1)]
            if not len(rows):
                break
        return self.best

    def _move_prices(self) -> tuple[Floats, Floats]:
        """As `move_prices`, but infinite too for a move that is of no use."""
        columns, values = self.stops.columns, self.stops.values
        rising, falling = self.stops.matter()
        useful = np.where(values > self.start[:, columns], rising, falling) > FLAT
        useful |= self.problem.space.is_category[columns]
        prices, distances = move_prices(self.problem, columns, values, self.start)
        return np.where(useful, prices, np.inf), np.where(useful, distances, np.inf)

    def _price_of(self, start: Floats, plans: Floats) -> Floats:
        space = self.problem.space
        cost = space.cost(start, plans)
        if space.cost_name == "changes":
            return cost + TIE_BREAK * space.sizes(start, plans).sum(1)
        return cost**2 if space.cost_name == "l2" else cost

    def _ask_gains(self, rows: Ints, base: Floats) -> tuple[Floats, Floats]:
        """(rows, stops) gains over the row's own values, around `base`; and the gain needed."""
        start, columns, model = self.start[rows], self.stops.columns, self.problem.model
        affordable = self.prices[rows] <= self.price[rows, None]
        promise = (self.typical[rows] + self.spread[rows]) / self.distances[rows]
        promise = np.where(affordable & np.isfinite(self.prices[rows]), promise, -np.inf)
        promise[(self.stops.values == base[:, columns]) & (base != start)[:, columns]] = np.inf
        asked_row, asked = _largest(promise, MOVES_ASKED)
        undone_row, undone = np.nonzero(changed_cells(start, base))

        row = np.r_[asked_row, undone_row]
        targets = np.r_[self.stops.values[asked], start[undone_row, undone]]
        moved = moved_to(
            self.problem, start[row], base[row], np.r_[columns[asked], undone], targets
        )
        at_base, at_moves, at_undone = np.split(
            model.margins(np.concatenate([base, moved])), [len(base), len(base) + len(asked)]
        )
        without = np.tile(at_base[:, None], start.shape[1])
        without[undone_row, undone] = at_undone
        gains = UNASKED_GAIN * self.typical[rows]
        gains[asked_row, asked] = at_moves - without[asked_row, columns[asked]]
        self._keep_best(rows[row], moved, np.r_[at_moves, at_undone])
        return gains, (at_base[:, None] - without).sum(1) - at_base

    def _try_plans(self, rows: Ints, gains: Floats, need: Floats) -> None:
        start, price = self.start[rows], self.price[rows, None]
        prices = np.where(self.prices[rows] < price, self.prices[rows], np.inf)
        need = np.maximum(need, 0) + SAFE_MARGIN
        # A row with no plan yet also aims far higher, since its earlier plans fell short.
        tops = TOP_GAIN * np.where(np.isinf(price[:, 0]), need + np.abs(self.margin[rows]), need)
        moves, totals, reached = cheapest_moves(
            self.stops.columns, prices, gains, tops, RUNGS, start.shape[1]
        )
        undercut = np.minimum.accumulate(totals[:, ::-1], axis=1)[:, ::-1] < totals
        wanted = (totals < price) & (reached > 0) & ~undercut
        # Most plans aim near the need; every few rungs, one aims well above or below it.
        rank = -np.abs(np.log((reached + FLAT) / need[:, None])) + 10.0 * (
            np.arange(RUNGS) % 8 == 7
        )
        rank[np.arange(len(rows)), np.where(wanted, reached, 0).argmax(1)] = np.inf
        row, rung = _largest(np.where(wanted, rank, -np.inf), PLANS_ASKED)
        chosen = moves[row, rung]
        plans = np.where(chosen >= 0, self.stops.values[chosen], start[row])
        plans = self.problem.space.move(start[row], plans)
        self._keep_best(rows[row], plans, self.problem.model.margins(plans))

    def _keep_best(self, rows: Ints, plans: Floats, margins: Floats) -> None:
        prices = np.where(margins > SAFE_MARGIN, self._price_of(self.start[rows], plans), np.inf)
        order = np.lexsort((-margins, prices, rows))
        first = order[np.unique(rows[order], return_index=True)[1]]
        price, margin = self.price[rows[first]], self.margin[rows[first]]
        first = first[(prices[first] < price) | (np.isinf(price) & (margins[first] > margin))]
        self.best[rows[first]], self.margin[rows[first]] = plans[first], margins[first]
        self.price[rows[first]] = prices[first]


def move_prices(
    problem: Problem, columns: Ints, values: Floats, start: Floats
) -> tuple[Floats, Floats]:
    """(rows, stops): each move's part of the cost, infinite if it is barred, and its length."""
    space = problem.space
    distances, weights = space.single_moves(start, columns, values), space.weights[columns]
    if space.cost_name == "changes":
        return weights + TIE_BREAK * distances, weights * (1 + TIE_BREAK * distances)
    return (weights * distances) ** (2 if space.cost_name == "l2" else 1), weights * distances


def _largest(scores: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of each row's `count` largest scores, without any that are -inf."""
    count = min(count, scores.shape[1])
    columns = np.argpartition(-scores, count - 1, axis=1)[:, :count].ravel()
    rows = np.arange(len(scores)).repeat(count)
    kept = scores[rows, columns] > -np.inf
    return rows[kept], columns[kept]


@kernel()
def cheapest_moves(
    columns: Ints, prices: Floats, gains: Floats, tops: Floats, rungs: int, features: int
) -> tuple[Ints, Floats, Floats]:
    """For (rows, moves) prices and gains: the cheapest choice in each band of gain up to `tops`.

    Returns (rows, rungs, features) moves, with -1 for a column left alone, and their (rows, rungs)
    total prices and gains. A band that cannot be reached has an infinite price.
    """
    chosen = np.full((len(prices), rungs, features), -1, np.int32)
    totals, reached = np.full((len(prices), rungs), np.inf), np.zeros((len(prices), rungs))
    came_from = np.empty((features, rungs), np.int32)
    taken = np.empty((features, rungs), np.int32)
    for row in range(len(prices)):
        price, gain, per_gain = totals[row], reached[row], (rungs - 1) / tops[row]
        old_price, old_gain, current = price.copy(), gain.copy(), -1
        price[0], taken[:] = 0.0, -1
        for move, column in enumerate(columns):
            if not (gains[row, move] > 0 and prices[row, move] < np.inf):
                continue
            if column != current:
                old_price[:], old_gain[:], current = price, gain, column
            for rung in range(rungs):
                new_price = old_price[rung] + prices[row, move]
                new_gain = old_gain[rung] + gains[row, move]
                higher = int(min(rungs - 1, np.ceil(new_gain * per_gain)))
                if new_price < price[higher]:
                    price[higher], gain[higher] = new_price, new_gain
                    taken[column, higher], came_from[column, higher] = move, rung
        for last in range(rungs):
            rung = last
            for column in range(features - 1, -1, -1):
                if taken[column, rung] >= 0:
                    chosen[row, last, column], rung = taken[column, rung], came_from[column, rung]
    return chosen, totals, reached


def find_stops(problem: Problem, start: Floats) -> Stops:
    known = np.concatenate([_spread(start), _spread(_near_the_boundary(problem))])
    problem = replace(problem, space=problem.space.without_max_change())  # Stops serve everyone.
    stops = _swept(problem, known, *coarse_stops(problem))
    for _ in range(HALVINGS):
        halved = _halved(problem, stops)
        if not len(halved[0]):
            break
        stops = _joined(stops, _swept(problem, known, *halved))
    return _most_telling(problem, stops)


def coarse_stops(problem: Problem) -> tuple[Ints, Floats]:
    """For each column that may move: its levels, or values across its range."""
    space = problem.space
    movable = np.flatnonzero((space.may_rise | space.may_fall) & (space.low <= space.high))
    grids = [_grid(problem, column) for column in movable.tolist()]
    return np.repeat(movable, [len(grid) for grid in grids]), np.concatenate([[], *grids])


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

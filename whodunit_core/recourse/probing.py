"""The cheapest accepted change for a model that has no gradient.

It is the tangent-plane search in steps. A round asks the model what single moves gain around the
best plan so far, takes those gains to add up, solves for the cheapest sets of moves, and puts them
to the model. The first round knows only what the moves gained for other rows.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.knapsack import cheapest_moves
from whodunit_core.recourse.problem import SAFE_MARGIN, Problem
from whodunit_core.recourse.stops import FLAT, Stops, find_stops, moved_to
from whodunit_core.recourse.trimming import shortened

ROUNDS = 4
MOVES_ASKED = 48
PLANS_ASKED = 16
RUNGS = 48
TOP_GAIN = 2.5
"""Plans are made for gains up to this many times the need, since gains do not quite add."""
UNASKED_GAIN = 0.8
TIE_BREAK = 1e-3
CELLS_AT_ONCE = 4_000_000


def probe_for_plans(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    stops = find_stops(problem, start)
    if not len(stops.columns):
        return start.copy(), np.zeros(len(start), bool)
    cells = len(start) * max(len(stops.columns), MOVES_ASKED * start.shape[1])
    chunks = np.array_split(start, -(-cells // CELLS_AT_ONCE))
    plans = np.concatenate([_Search(problem, stops, chunk).run() for chunk in chunks])
    found = problem.accepts(plans)
    plans[found] = shortened(problem, start[found], plans[found])
    return plans, found


class _Search:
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
        for done in range(ROUNDS):
            before = self.best[rows]
            # The gains at the row itself come first: the first plan may have begun on a wrong foot.
            self._try_plans(rows, *self._ask_gains(rows, before if done else self.start[rows]))
            if done:
                rows = rows[(np.abs(self.best[rows] - before) > 0).any(1)]
            if not len(rows):
                break
        return self.best

    def _move_prices(self) -> tuple[Floats, Floats]:
        """(rows, stops): each move's part of the cost, infinite if it is barred, and its length."""
        space, columns = self.problem.space, self.stops.columns
        steps = self.stops.values - space.schema.amounts(self.start)[:, columns]
        category, (rising, falling) = space.is_category[columns], self.stops.matter()
        level = self.problem.encoder.offsets[columns] + category * self.stops.values.astype(int)
        useful = np.where(
            steps > 0,
            space.may_rise[columns] & (category | (rising > FLAT)),
            space.may_fall[columns] & (category | (falling > FLAT)) & (steps < 0),
        )
        sizes = np.where(category, 1.0, np.abs(steps) / space.scale[columns])
        distances = np.where(useful & space.open_inputs[level], sizes, np.inf)
        weights = space.weights[columns]
        if space.cost_name == "changes":
            return weights + TIE_BREAK * distances, weights * (1 + TIE_BREAK * distances)
        return (weights * distances) ** (2 if space.cost_name == "l2" else 1), weights * distances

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
        undone_row, undone = np.nonzero(np.abs(base - start) > 0)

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


def _largest(scores: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of each row's `count` largest scores, without any that are -inf."""
    count = min(count, scores.shape[1])
    columns = np.argpartition(-scores, count - 1, axis=1)[:, :count].ravel()
    rows = np.arange(len(scores)).repeat(count)
    kept = scores[rows, columns] > -np.inf
    return rows[kept], columns[kept]

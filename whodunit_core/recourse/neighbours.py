"""The training rows that are cheapest to imitate."""

from collections.abc import Callable

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.problem import SAFE_MARGIN, Problem
from whodunit_core.runtime import checkpoint
from whodunit_core.runtime.compiling import kernel

CELLS_AT_ONCE = 1_000_000
TIE_BREAK = 1e-6
LAST = 1e4
POWERS = {"changes": 0, "l1": 1, "l2": 2}


def accepted_examples(problem: Problem) -> Ints:
    """The training rows that are labelled and predicted favourable."""
    return np.flatnonzero(problem.model.examples & (problem.training_margins > SAFE_MARGIN))


def imitations(problem: Problem, start: Floats, neighbours: Ints) -> Floats:
    """Each row with a training row's values, wherever the rules let it take them."""
    return problem.space.move(start, problem.encoder.filled(problem.training_values[neighbours]))


def cheapest_to_imitate(
    problem: Problem, start: Floats, pool: Ints, count: int, *, least_margin: float | None = None
) -> Ints:
    """(rows, count) training rows from `pool`, cheapest first.

    Differences that the rules keep a row from closing are free, but break ties. With
    `least_margin`, an imitation that is expected to fall short of it comes after all the others.
    """
    space, count = problem.space, min(count, len(pool))
    filled = problem.encoder.filled(problem.training_values[pool])
    theirs, rows = filled / space.scale, space.schema.amounts(start) / space.scale
    flat, may_rise, may_fall = (
        space.is_category.copy(),
        space.may_rise.copy(),
        space.may_fall.copy(),
    )
    for j in space.distances:  # An ordered category is compared as a number, by its places.
        places = np.array(space.schema.features[j].places, float)
        theirs[:, j], rows[:, j] = (places[each[:, j].astype(np.intp)] for each in (filled, start))
        theirs[:, j] = np.nan_to_num(theirs[:, j], nan=np.nanmean(places))
        steps, flat[j] = (places - places[:, None])[space.switches[j]], False
        may_rise[j], may_fall[j] = may_rise[j] and any(steps > 0), may_fall[j] and any(steps < 0)
    columns, rows = np.ascontiguousarray(theirs.T, np.float32), rows.astype(np.float32)
    power = POWERS[space.cost_name]
    up, down = (
        (space.weights ** max(power, 1) * allowed).astype(np.float32)
        for allowed in (may_rise, may_fall)
    )
    expected = None if least_margin is None else _expected_margins(problem, filled)
    nearest = np.empty((len(start), count), np.intp)
    step = max(1, CELLS_AT_ONCE // len(pool))
    for first in range(0, len(start), step):
        checkpoint()
        costs = _costs(rows[first : first + step], columns, up, down, flat, power)
        if expected and least_margin is not None:
            short = least_margin - expected(start[first : first + step])
            costs += np.where(short > 0, LAST * (1 + short), 0)
        kept = np.argpartition(costs, count - 1, axis=1)[:, :count]
        order = np.argsort(np.take_along_axis(costs, kept, 1), axis=1, kind="stable")
        nearest[first : first + step] = pool[np.take_along_axis(kept, order, 1)]
    return nearest


def _expected_margins(problem: Problem, pool: Floats) -> Callable[[Floats], Floats]:
    """For some rows, (rows, pool) margins of their imitations, exact for a linear model.

    Each is the neighbour's own, less what the values that the row cannot take are worth to it.
    """
    space, encoder = problem.space, problem.encoder
    points = encoder.encode(pool)
    slopes, margins = problem.slopes_at(points).mean(0), problem.model.margins(pool)

    def worth(points: Floats) -> Floats:
        return np.add.reduceat(points * slopes, encoder.offsets[:-1], axis=1).astype(np.float32)

    theirs = worth(points)

    def expected(start: Floats) -> Floats:
        own, totals = worth(encoder.encode(start)), np.tile(margins, (len(start), 1))
        start = space.schema.amounts(start)
        relative = space.limits.is_relative
        limited = ~space.may_rise | ~space.may_fall | np.isnan(start).any(0) | relative
        limited[list(space.distances)] = True
        for j in np.flatnonzero(limited & ~space.is_derived).tolist():
            rises, falls = pool[:, j] > start[:, j, None], pool[:, j] < start[:, j, None]
            taken = (rises & space.may_rise[j]) | (falls & space.may_fall[j])
            if j in space.distances:
                taken &= space.switches[j][np.ix_(start[:, j].astype(int), pool[:, j].astype(int))]
            if relative[j]:
                gone = space.limits.take(j).move(start[:, j, None], pool[:, j]) - start[:, j, None]
                taken = np.nan_to_num(gone / np.where(taken, pool[:, j] - start[:, j, None], 1))
            totals -= (1 - taken) * (theirs[:, j] - own[:, j, None])
        return totals

    return expected


@kernel()
def _costs(
    rows: Floats, columns: Floats, up: Floats, down: Floats, is_category: Bools, power: int
) -> Floats:
    """(rows, pool) costs, squared for L2. `columns` is the pool as (features, pool)."""
    costs = np.zeros((len(rows), columns.shape[1]), np.float32)
    zero, one, tie_break = np.float32(0), np.float32(1), np.float32(TIE_BREAK)
    for row in range(len(rows)):
        totals = costs[row]
        for column in range(len(columns)):
            own, others, rise, fall = rows[row, column], columns[column], up[column], down[column]
            if np.isnan(own):
                continue
            flat = is_category[column] or power == 0
            for other in range(len(others)):
                step = others[other] - own
                size = step * step if power == 2 else abs(step)
                charged = (one if size > zero else zero) if flat else size
                extra = charged if is_category[column] else size
                totals[other] += charged * (rise if step > zero else fall) + tie_break * extra
    return costs

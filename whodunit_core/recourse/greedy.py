"""The cheapest change, in L1 or in the number of changes, that gains a given linear margin.

This is a covering knapsack. Columns are used up from the best value for money; at each stage,
finishing with any one remaining column is tried too, and any overshoot is then given back.
That is exact for continuous numbers, and close for whole numbers and categories.
"""

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.compiling import kernel
from whodunit_core.recourse.problem import SAFE_MARGIN, Path, Problem, column_appeal, least_effort
from whodunit_core.recourse.space import Space

WORTH_A_COLUMN = 0.002
"""A plan that changes one more column must save at least this much."""
AIM = 5 * SAFE_MARGIN
CORRECTIONS = 5


def greedy_change(problem: Problem, start: Floats, slopes: Floats) -> tuple[Floats, Bools]:
    """The cheapest accepted change by the model's `slopes`, and where there is one."""
    space = problem.space
    appeal, levels = column_appeal(problem, start, slopes)
    wanted = np.where(space.is_category, levels, np.where(appeal > 0, space.high, space.low))
    (best, found), *others = (
        _least_gain(problem, start, appeal, far) for far in space.furthest(start, wanted)
    )
    for plan, accepted in others:
        better = accepted & (~found | (space.cost(start, plan) < space.cost(start, best)))
        best[better], found = plan[better], found | accepted
    return best, found


def _least_gain(
    problem: Problem, start: Floats, appeal: Floats, far: Floats
) -> tuple[Floats, Bools]:
    """Ask for the margin that is lacking, corrected by how far the last plan's gain fell short.

    That settles in a few steps, where a blind bisection, the fall-back, takes fifteen.
    """
    path = _path(problem.space, start, appeal, far)
    if problem.space.linked:  # A link adds to a plan, or cuts it short, so its gain is not known.
        return least_effort(problem, path, start)
    lacking = AIM - problem.model.margins(start)
    best, demand = start.copy(), lacking
    low, high = np.zeros(len(start)), np.full(len(start), np.inf)
    for _ in range(CORRECTIONS):
        plans = path(demand)
        margins = problem.model.margins(plans)
        accepted = margins > SAFE_MARGIN
        best[accepted] = plans[accepted]
        low, high = np.where(accepted, low, demand), np.where(accepted, demand, high)
        planned = (problem.space.sizes(start, plans) * np.abs(appeal)).sum(1)
        wanted = lacking * planned / np.maximum(margins + lacking - AIM, planned / 4 + 1e-9)
        wanted = np.where(accepted, np.minimum(wanted, demand), np.maximum(wanted, demand + AIM))
        if (accepted & (demand - wanted < AIM)).all():
            break
        demand = np.where((low < wanted) & (wanted <= high), wanted, (low + high) / 2)
    found = np.isfinite(high)
    if len(rest := np.flatnonzero(~found)):
        path = _path(problem.space, start[rest], appeal[rest], far[rest])
        best[rest], found[rest] = least_effort(problem, path, start[rest])
    return best, found


def _path(space: Space, start: Floats, appeal: Floats, far: Floats) -> Path:
    """The effort is the margin to gain. `far` is as far as each column may go."""
    far = np.where(space.is_category | ((far - start) * appeal > 0), far, start)
    near = np.where(space.is_category, far, np.clip(start, space.low, space.high))
    sizes = space.sizes(start, far)
    gains = sizes * np.abs(appeal)
    counts = space.cost_name == "changes"
    prices = space.weights * (np.ones_like(sizes) if counts else sizes)
    order = np.argsort(-gains / np.where(gains > 0, prices, 1), axis=1, kind="stable")
    flat_price = space.is_category | counts
    ends = np.stack([start, near, far], axis=-1)
    return lambda demands: space.move(
        start, _plan_rows(demands, ends, gains, prices, order, space.ticks, flat_price)
    )


@kernel()
def _plan_rows(
    demands: Floats,
    ends: Floats,
    gains: Floats,
    prices: Floats,
    order: Ints,
    ticks: Floats,
    flat_price: Bools,
) -> Floats:
    plans = ends[:, :, 0].copy()
    for row in range(len(demands)):
        useful = order[row, : np.count_nonzero(gains[row])]
        _plan(
            plans[row], demands[row], ends[row], gains[row], prices[row], useful, ticks, flat_price
        )
    return plans


@kernel()
def _plan(
    best: Floats,
    demand: float,
    ends: Floats,
    gains: Floats,
    prices: Floats,
    order: Ints,
    ticks: Floats,
    flat_price: Bools,
) -> None:
    """Write one row's plan into `best`. `ends` holds each column's start, near and far value."""
    if gains.sum() <= demand:
        for column in order:
            best[column] = ends[column, 2]
        return
    plan, owed, spent = best.copy(), demand, 0.0
    best_cost, surplus = np.inf, 0.0
    for stage, column in enumerate(order):
        if spent + owed * prices[column] / gains[column] >= best_cost - WORTH_A_COLUMN:
            break
        for last in order[stage:]:
            if gains[last] >= owed:
                value, share = _reach(ends[last], owed / gains[last], ticks[last], True)
                cost = spent + prices[last] * (1.0 if flat_price[last] else share)
                if cost < best_cost - WORTH_A_COLUMN:
                    for other in order:
                        best[other] = value if other == last else plan[other]
                    best_cost, surplus = cost, share * gains[last] - owed
        plan[column], share = _reach(ends[column], owed / gains[column], ticks[column], False)
        owed -= share * gains[column]
        spent += prices[column] * (np.ceil(share) if flat_price[column] else share)
    for column in order[::-1]:
        share = (best[column] - ends[column, 0]) / (ends[column, 2] - ends[column, 0])
        best[column], less = _reach(
            ends[column], share - max(surplus, 0.0) / gains[column], ticks[column], True
        )
        surplus -= (share - less) * gains[column]


@kernel()
def _reach(ends: Floats, share: float, ticks: float, at_least: bool) -> tuple[float, float]:
    """The permitted value at least (or at most) `share` of the way, and its own share."""
    start, near, far = ends[0], ends[1], ends[2]
    if share <= 0:
        return start, 0.0
    if share >= 1:
        return far, 1.0
    sign = 1.0 if far > start else -1.0
    wanted = sign * (start + share * (far - start)) * ticks
    value = sign * (np.ceil(wanted - 1e-6) if at_least else np.floor(wanted + 1e-6)) / ticks
    if sign * (value - near) < 0:
        value = near if at_least else start
    return value, (value - start) / (far - start)

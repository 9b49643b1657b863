"""The cheapest change by a model's tangent plane, corrected against the model itself.

In L1, or in the number of changes, this is a covering knapsack (`greedy_change`). Columns are used
up from the best value for money; at each stage, finishing with any one remaining column is tried
too, and any overshoot is then given back. That is exact for continuous numbers, and close for whole
numbers and categories.

An elastic-net cost, of which L2 is a case, has a closed form for each column (`elastic_change`).
With d the change in standard deviations, w the column's weight and t the effort, minimise

    sparsity · w|d| + (w d)² + t · (stiffness · d² − appeal · d)

A category switches to one chosen level or stays. The best level of an ordered one depends on the
rest of the plan, so a few are tried (`_targets`).
"""

from collections.abc import Callable, Iterator

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.constraints import changed_cells
from whodunit_core.recourse.problem import SAFE_MARGIN, Problem
from whodunit_core.recourse.space import Space
from whodunit_core.runtime.compiling import kernel

WORTH_A_COLUMN = 0.002
"""A plan that changes one more column must save at least this much."""
AIM = 5 * SAFE_MARGIN
CORRECTIONS = 5
TIGHT = 0.002
"""A demand is settled once one that is smaller by this share has been refused."""
EFFORT_RANGE = (1e-4, 1e4)
BISECTIONS = 15

Path = Callable[[Floats], Floats]
"""For an effort on each row, a valid candidate for each row. More effort goes further."""


def least_effort(problem: Problem, path: Path, start: Floats) -> tuple[Floats, Bools]:
    """Bisect each row's effort against the true model.

    Returns the accepted candidates and where there is one; elsewhere, the furthest candidate.
    """
    low, high = (np.full(len(start), np.log(end)) for end in EFFORT_RANGE)
    best, found = start.copy(), np.zeros(len(start), bool)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        candidates = path(np.exp(middle))
        accepted = problem.accepts(candidates)
        found |= accepted
        np.copyto(best, candidates, where=(accepted | ~found)[:, None])
        low, high = np.where(accepted, low, middle), np.where(accepted, middle, high)
    return best, found


def column_appeal(problem: Problem, start: Floats, input_appeal: Floats) -> tuple[Floats, Floats]:
    """Turn the appeal of each model input into that of each column.

    Returns, as (rows, features): a number's appeal for one standard deviation, or a category's
    for switching to its best open level; and that level. A derived column's goes to its inputs.
    """
    encoder = problem.encoder
    firsts, is_category = encoder.offsets[:-1], encoder.is_category
    options = np.where(problem.space.open_inputs, input_appeal, -np.inf)
    own = firsts + np.where(is_category, start, 0).astype(np.intp)
    appeal, levels = input_appeal[np.arange(len(start))[:, None], own], start.copy()
    best = np.zeros(start.shape, np.intp)
    for column in np.flatnonzero(is_category).tolist():
        best[:, column] = options[:, encoder.inputs_of(column)].argmax(1)
    gains = options[np.arange(len(start))[:, None], firsts + best] - appeal
    np.copyto(appeal, np.maximum(gains, 0), where=is_category)
    np.copyto(levels, best, where=is_category & (gains > 0))
    return problem.space.net_slopes(start, appeal), levels


def _targets(
    problem: Problem, start: Floats, input_appeal: Floats, lacking: Floats
) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Rows, with their `column_appeal`, for each choice of the ordered categories' levels.

    The choices are the level that gains most, the one that gains most for its distance, and the
    nearest that is enough by itself. The later ones are for the rows to which they are new.
    """
    space, every = problem.space, np.arange(len(start))
    appeal, levels = column_appeal(problem, start, input_appeal)
    choices = [(appeal.copy(), levels.copy()) for _ in range(3 if space.distances else 1)]
    for column, distances in space.distances.items():
        own, worth = (
            start[:, column].astype(np.intp),
            input_appeal[:, problem.encoder.inputs_of(column)],
        )
        gains = (worth - worth[every, own, None]).clip(min=0) * space.switches[column][own]
        lengths = np.where(gains > 0, distances[own], 1)
        rates = gains / lengths
        for (appeal, levels), merit in zip(
            choices,
            (gains, rates, np.where(gains >= lacking[:, None], 1 / lengths, -1 / (1 + gains))),
            strict=True,
        ):
            best = merit.argmax(1)
            appeal[:, column] = rates[every, best]
            levels[:, column] = np.where(appeal[:, column] > 0, best, own)
    for tried, (appeal, levels) in enumerate(choices):
        is_new = np.ones(len(start), bool)
        for _, earlier in choices[:tried]:
            is_new &= changed_cells(earlier, levels).any(1)
        if not tried or is_new.any():
            yield every[is_new], appeal[is_new], levels[is_new]


def _joined(tries: Iterator[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
    return [np.concatenate(parts) for parts in zip(*tries, strict=True)]


def _cheapest(
    space: Space, start: Floats, rows: Ints, plans: Floats, accepted: Bools
) -> tuple[Floats, Bools]:
    """Of several plans for each row, the cheapest that is accepted, or else the first."""
    if len(rows) == len(start):
        return plans, accepted
    order = np.lexsort((np.where(accepted, space.cost(start[rows], plans), np.inf), rows))
    chosen = order[np.searchsorted(rows[order], np.arange(len(start)))]
    return plans[chosen], accepted[chosen]


def greedy_change(problem: Problem, start: Floats, slopes: Floats) -> tuple[Floats, Bools]:
    """The cheapest accepted change by the model's `slopes`, and where there is one."""
    space, lacking = problem.space, AIM - problem.model.margins(start)
    # All tries go as one batch, since a step costs little more for hundreds of rows than for one.
    rows, appeal, levels = _joined(_targets(problem, start, slopes, lacking))
    wanted = np.where(space.is_category, levels, np.where(appeal > 0, space.high, space.low))
    at, far = _joined(space.furthest(start[rows], np.where(appeal != 0, wanted, start[rows])))
    rows = rows[at]
    knapsack = _Knapsack(space, start[rows], appeal[at], far)
    return _cheapest(space, start, rows, *_least_gain(problem, knapsack, lacking[rows]))


class _Knapsack:
    """Each row's plan for a demand, the margin to gain. `far` is as far as each column may go."""

    def __init__(self, space: Space, start: Floats, appeal: Floats, far: Floats) -> None:
        far = np.where(space.is_category | ((far - start) * appeal > 0), far, start)
        near = np.where(space.is_category, far, np.clip(start, space.low, space.high))
        sizes = space.sizes(start, far)
        gains = sizes * np.abs(appeal)
        counts = space.cost_name == "changes"
        prices = space.weights * (np.ones_like(sizes) if counts else sizes)
        order = np.argsort(-gains / np.where(gains > 0, prices, 1), axis=1, kind="stable")
        ends, useful = np.stack([start, near, far], axis=-1), np.count_nonzero(gains, axis=1)
        self.space, self.start, self.most = space, start, gains.sum(1)
        self._terms = ends, gains, prices, order, useful, space.ticks, space.is_category | counts

    def plans(self, rows: Ints, demands: Floats) -> tuple[Floats, Floats]:
        """With what each would gain by the tangent, before any link adds to it or cuts it short."""
        start, planned = self.start[rows], np.zeros(len(rows))
        plans = start.copy()
        _plan_rows(plans, start.copy(), planned, rows, demands, *self._terms)
        return self.space.settled(start, plans), planned


def _least_gain(problem: Problem, knapsack: _Knapsack, lacking: Floats) -> tuple[Floats, Bools]:
    """Ask for the margin that is lacking, corrected by how far the last plan's gain fell short.

    Most rows settle in a few steps, and leave the batch. Where a link or a whole number makes the
    gain jump or stall, the demand is doubled until a plan is accepted, and then bisected.
    """
    best, found = knapsack.start.copy(), np.zeros(len(lacking), bool)
    rows, demand = np.arange(len(lacking)), lacking
    low, high = np.zeros(len(rows)), np.full(len(rows), np.inf)
    for step in range(CORRECTIONS + BISECTIONS):
        plans, planned = knapsack.plans(rows, demand)
        margins, needed = problem.model.margins(plans), lacking[rows]
        accepted = margins > SAFE_MARGIN
        latest = accepted | ~found[rows]
        best[rows[latest]], found[rows[accepted]] = plans[latest], True
        # A plan that overshoots its demand would be the answer to any up to its gain.
        low = np.where(accepted, low, np.maximum(demand, planned))
        high = np.where(accepted, demand, high)
        wanted = needed * planned / np.maximum(margins + needed - AIM, planned / 4 + 1e-9)
        going = np.where(accepted, demand - wanted >= AIM, demand < knapsack.most[rows])
        going &= high - low > TIGHT * low + AIM
        trusted = (low < wanted) & (wanted < high) & (step < CORRECTIONS or step % 2 == 1)
        further = np.maximum(wanted, low + AIM) * 2 ** max(0, step + 2 - CORRECTIONS)
        demand = np.where(np.isinf(high), further, np.where(trusted, wanted, (low + high) / 2))
        rows, demand, low, high = rows[going], demand[going], low[going], high[going]
        if not len(rows):
            break
    return best, found


@kernel(_nrt=False)
def _plan_rows(
    plans: Floats,
    trials: Floats,
    planned: Floats,
    rows: Ints,
    demands: Floats,
    ends: Floats,
    gains: Floats,
    prices: Floats,
    order: Ints,
    useful: Ints,
    ticks: Floats,
    flat_price: Bools,
) -> None:
    for at, row in enumerate(rows):
        columns = order[row, : useful[row]]
        terms = ends[row], gains[row], prices[row], columns, ticks, flat_price
        _plan(plans[at], trials[at], demands[at], *terms)
        for column in columns:
            start, far = ends[row, column, 0], ends[row, column, 2]
            planned[at] += gains[row, column] * (plans[at, column] - start) / (far - start)


@kernel(_nrt=False)
def _plan(
    best: Floats,
    plan: Floats,
    demand: float,
    ends: Floats,
    gains: Floats,
    prices: Floats,
    order: Ints,
    ticks: Floats,
    flat_price: Bools,
) -> None:
    """Write one row's plan into `best`. `ends` holds each column's start, near and far value."""
    most = 0.0
    for gain in gains:
        most += gain
    if most <= demand:
        for column in order:
            best[column] = ends[column, 2]
        return
    owed, spent = demand, 0.0
    best_cost, surplus = np.inf, 0.0
    for stage, column in enumerate(order):
        if spent + owed * prices[column] / gains[column] >= best_cost - WORTH_A_COLUMN:
            break
        for last in order[stage:]:
            if spent + owed * prices[last] / gains[last] >= best_cost - WORTH_A_COLUMN:
                break  # The columns that follow are worse value still.
            if gains[last] >= owed:
                value, share = _reach(ends[last], owed / gains[last], ticks[last], np.True_)
                cost = spent + prices[last] * (1.0 if flat_price[last] else share)
                if cost < best_cost - WORTH_A_COLUMN:
                    for other in order:
                        best[other] = value if other == last else plan[other]
                    best_cost, surplus = cost, share * gains[last] - owed
        plan[column], share = _reach(ends[column], owed / gains[column], ticks[column], np.False_)
        owed -= share * gains[column]
        spent += prices[column] * (np.ceil(share) if flat_price[column] else share)
    for column in order[::-1]:
        share = (best[column] - ends[column, 0]) / (ends[column, 2] - ends[column, 0])
        best[column], less = _reach(
            ends[column], share - max(surplus, 0.0) / gains[column], ticks[column], np.True_
        )
        surplus -= (share - less) * gains[column]


@kernel(_nrt=False)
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


def elastic_change(
    problem: Problem,
    start: Floats,
    input_appeal: Floats,
    *,
    sparsity: float = 0.0,
    stiffness: float = 0.0,
) -> tuple[Floats, Bools]:
    """The accepted change of least effort, and where there is one."""
    tries = _targets(problem, start, input_appeal, AIM - problem.model.margins(start))
    rows, appeal, levels = _joined(tries)
    plans, accepted = _elastic(problem, start[rows], appeal, levels, sparsity, stiffness)
    return _cheapest(problem.space, start, rows, plans, accepted)


def _elastic(
    problem: Problem,
    start: Floats,
    appeal: Floats,
    levels: Floats,
    sparsity: float,
    stiffness: float,
) -> tuple[Floats, Bools]:
    """Switching a category overshoots the boundary. So the numbers are settled again with the last
    switch and without it, and the cheapest of the three answers is kept.
    """
    space = problem.space
    strength, stride = np.abs(appeal), np.sign(appeal) * space.scale
    entry, squared = sparsity * space.weights, space.weights**2
    hurdles = squared * np.where(
        space.is_category & (levels != start), space.sizes(start, levels), 1
    )

    def settle(rows: Bools, switches: Bools | None = None) -> tuple[Floats, Bools]:
        origin, pull, step, level = start[rows], strength[rows], stride[rows], levels[rows]

        def candidates(efforts: Floats) -> Floats:
            effort = efforts[:, None]
            excess = np.maximum(effort * pull - entry, 0)
            numbers = origin + step * excess / (2 * (squared + effort * stiffness))
            categories = np.where(
                excess > hurdles[rows] if switches is None else switches, level, origin
            )
            return space.move(origin, np.where(space.is_category, categories, numbers))

        return least_effort(problem, candidates, origin)

    best, found = settle(np.ones(len(start), bool))
    switched = space.is_category & (best != start) & found[:, None]
    if (rows := switched.any(1)).any():
        readiness = np.where(switched, strength / (entry + hurdles), np.inf)
        not_last = np.arange(start.shape[1]) != readiness.argmin(1)[:, None]
        for switches in (switched, switched & not_last):
            other, accepted = settle(rows, switches[rows])
            cheaper = space.cost(start[rows], other) < space.cost(start[rows], best[rows])
            best[rows] = np.where((accepted & cheaper)[:, None], other, best[rows])
    return best, found

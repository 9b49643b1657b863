"""The cheapest accepted change for a model whose trees are known.

One pass through the trees gives what every single move would gain, from any plan. The way up to the
cut-off is divided into rungs. Each holds the plan that reached it at the best price for its gain,
and the rungs are taken from the lowest, so that each plan builds on the best below it. Then each of
the cheapest plan's moves is undone in turn, in search of a cheaper way to make up for it.
"""

from typing import Any

import numpy as np

from whodunit_core.model.ensemble import LEAF
from whodunit_core.model.traversal import child
from whodunit_core.model.trees import Trees
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.constraints import changed_cells
from whodunit_core.recourse.probing import move_prices, probe_for_plans
from whodunit_core.recourse.problem import SAFE_MARGIN, Problem
from whodunit_core.recourse.thresholds import Edges, find_edges
from whodunit_core.runtime import checkpoint
from whodunit_core.runtime.compiling import kernel

RUNGS = 12
REPAIR_RUNGS = 3
ROWS_AT_ONCE = 128
FLAT = 1e-9

Splits = tuple[np.ndarray, ...]
Terrain = tuple[Any, ...]
"""The trees and their stops, as the kernels read them."""


def plans_without_gradients(problem: Problem, start: Floats) -> tuple[Floats, Bools]:
    """Climb the trees, if they are known. Probe for the rows that this may have served badly."""
    model, space = problem.model, problem.space
    if not isinstance(model, Trees) or not (edges := find_edges(problem, model)):
        return probe_for_plans(problem, start)
    wanted = _climbed(problem, model, edges, start)
    plans = space.move(start, wanted)
    found = problem.accepts(plans)
    # The climb knows no links, and sees no gain that takes two moves at once.
    doubtful = ~found | changed_cells(wanted, plans).any(1) | _reads_a_formula(problem, model)
    if len(rows := np.flatnonzero(doubtful)):
        probed, helped = probe_for_plans(problem, start[rows])
        cheaper = space.cost(start[rows], probed) < space.cost(start[rows], plans[rows])
        better = helped & (cheaper | ~found[rows])
        plans[rows[better]], found[rows[better]] = probed[better], True
    return plans, found


def _reads_a_formula(problem: Problem, model: Trees) -> bool:
    is_derived, rows = problem.space.is_derived, problem.training_values[:ROWS_AT_ONCE]
    if not is_derived.any():
        return False
    swapped = np.where(is_derived, rows[::-1], rows)
    return not np.array_equal(model.margins(swapped), model.margins(rows))


def _climbed(problem: Problem, model: Trees, edges: Edges, start: Floats) -> Floats:
    trees, inputs = model.ensemble, np.require(model.inputs(start), float, ["C", "W"])
    at_stops = np.require(edges.inputs, float, ["C", "W"])
    first = np.searchsorted(edges.columns, np.arange(start.shape[1] + 1))
    turns = _turns(trees.splits, edges.owners, first, at_stops)
    terrain = (trees.starts, trees.splits, trees.value, edges.owners, first, at_stops, *turns)
    goal = trees.total_for(model.threshold + SAFE_MARGIN) + FLAT
    plans = start.copy()
    for top in range(0, len(start), ROWS_AT_ONCE):
        checkpoint()
        rows = slice(top, top + ROWS_AT_ONCE)
        prices, _ = move_prices(problem, edges.columns, edges.values, start[rows])
        chosen = _cheapest(terrain, inputs[rows], np.ascontiguousarray(prices), goal)
        plans[rows] = np.where(chosen >= 0, edges.values[chosen], start[rows])
    return plans


@kernel()
def _turns(splits: Splits, owners: Ints, first: Ints, at_stops: Floats) -> tuple[Ints, Ints]:
    """For each node, the stops at which a row starts to go the other way; then its column's end."""
    feature = splits[0]
    turns = [0]
    starts = np.zeros(len(feature), np.int64)
    for node, read in enumerate(feature):
        if read != LEAF and owners[read] >= 0:
            starts[node], low, high = len(turns), first[owners[read]], first[owners[read] + 1]
            way = child(splits, node, at_stops[low, read])
            for stop in range(low + 1, high):
                now = child(splits, node, at_stops[stop, read])
                if now != way:
                    turns.append(stop)
                    way = now
            turns.append(high)
    return starts, np.array(turns)


@kernel(forceinline=True, _nrt=False)
def _next_turn(turns: Ints, start: int, stop: int) -> int:
    while turns[start] <= stop:
        start += 1
    return int(turns[start])


@kernel()
def _gains(terrain: Terrain, own: Floats, plan: Ints, reach: Ints, gains: Floats) -> float:
    """The total of a plan's leaves. Fills in what it would gain by moving a column to each stop.

    A plan is each column's stop, or -1 where the row keeps its `own` inputs. Only the stops from
    `reach[column, 0]` up to `reach[column, 1]` are looked at.
    """
    starts, splits, value, owners, _, at_stops, turn_starts, turns = terrain
    feature, row, met_in = splits[0], own.copy(), np.full(len(plan), -1)
    for read, column in enumerate(owners):
        if column >= 0 and plan[column] >= 0:
            row[read] = at_stops[plan[column], read]
    total, gains[:] = 0.0, 0.0
    for root in starts[:-1]:
        leaf = root
        while feature[leaf] != LEAF:
            leaf = child(splits, leaf, row[feature[leaf]])
        total, onward = total + value[leaf], root
        while onward != leaf:
            fork, read = onward, feature[onward]
            column, onward = owners[read], child(splits, fork, row[read])
            if column < 0 or met_in[column] == root or reach[column, 0] >= reach[column, 1]:
                continue
            stop, last = reach[column, 0], reach[column, 1]
            keeps_on = child(splits, fork, at_stops[stop, read]) == onward
            if keeps_on and _next_turn(turns, turn_starts[fork], stop) >= last:
                continue
            met_in[column] = root
            while stop < last:  # Once for each run of stops that share a leaf.
                node, end = fork, last
                while feature[node] != LEAF:
                    cell = row[feature[node]]
                    if owners[feature[node]] == column:
                        cell = at_stops[stop, feature[node]]
                        end = min(end, _next_turn(turns, turn_starts[node], stop))
                    node = child(splits, node, cell)
                gains[stop] += value[node] - value[leaf]
                gains[end] -= value[node] - value[leaf]
                stop = end
    for stop in range(1, len(gains)):
        gains[stop] += gains[stop - 1]
    return total


@kernel()
def _within_reach(first: Ints, prices: Floats, plan: Ints, spare: float) -> Ints:
    """(columns, 2): the stops between which a move adds less than `spare` to the plan's price."""
    reach = np.empty((len(plan), 2), np.int64)
    for column, now in enumerate(plan):
        low, high, most = first[column], first[column + 1], spare + (prices[now] if now >= 0 else 0)
        while low < high and prices[low] >= most:
            low += 1
        while low < high and prices[high - 1] >= most:
            high -= 1
        reach[column, 0], reach[column, 1] = low, high
    return reach


@kernel()
def _climb(
    terrain: Terrain, own: Floats, prices: Floats, goal: float, plan: Ints, rungs: int, bound: float
) -> tuple[Ints, float]:
    """From `plan` to one that reaches the goal for less than `bound`, and its price, if it can."""
    first, gains = terrain[4], np.empty(len(prices) + 1)
    plans, best = np.full((rungs, len(plan)), -1), plan.copy()
    rates, plans[0] = np.full(rungs, np.inf), plan
    rates[0] = rung = 0
    bottom = outlay = 0.0
    while rung < rungs:
        plan, price = plans[rung].copy(), 0.0
        for stop in plan:
            price += prices[stop] if stop >= 0 else 0.0
        if rates[rung] == np.inf or price >= bound:
            rung += 1
            continue
        reach = _within_reach(first, prices, plan, bound - price)
        total = _gains(terrain, own, plan, reach, gains)
        if total > goal:
            return plan, price
        if rung == 0:
            bottom, outlay = total, price
        rates[rung], steepest = np.inf, FLAT
        for column, now in enumerate(plan):
            others = price - (prices[now] if now >= 0 else 0.0)
            for stop in range(reach[column, 0], reach[column, 1]):
                cost, reached = others + prices[stop], total + gains[stop]
                if gains[stop] <= FLAT or cost >= bound:
                    continue
                if reached > goal:
                    best[:], best[column], bound = plan, stop, cost
                    continue
                higher = max(rung + 1, int(rungs * (reached - bottom) / (goal - bottom)))
                higher, rate = min(higher, rungs - 1), (cost - outlay) / (reached - bottom)
                if higher == rung:  # On the top rung, a row that has no plan yet takes any gain.
                    if bound == np.inf and gains[stop] > steepest:
                        plans[rung], plans[rung, column] = plan, stop
                        rates[rung], steepest = rate, gains[stop]
                elif rate < rates[higher]:
                    plans[higher], plans[higher, column], rates[higher] = plan, stop, rate
    return best, bound


@kernel()
def _cheapest(terrain: Terrain, inputs: Floats, prices: Floats, goal: float) -> Ints:
    """(rows, columns): the stop that each column moves to, or -1."""
    chosen = np.full((len(inputs), len(terrain[4]) - 1), -1)
    for row, best in enumerate(chosen):
        best[:], price = _climb(terrain, inputs[row], prices[row], goal, best, RUNGS, np.inf)
        column = 0
        while column < len(best):
            if best[column] >= 0:
                plan = best.copy()
                plan[column] = -1
                plan, cost = _climb(
                    terrain, inputs[row], prices[row], goal, plan, REPAIR_RUNGS, price - FLAT
                )
                if cost < price - FLAT:
                    best[:], price, column = plan, cost, -1
            column += 1
    return chosen

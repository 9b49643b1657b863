"""The cheapest sets of moves, one a column at most, for a ladder of gains that are taken to add."""

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.compiling import kernel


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

"""Compiled walks down an `Ensemble`'s trees, in which a leaf has a negative feature.

They stand apart so that a saved audit, or the first page, opens without numba.
"""

import numpy as np

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.runtime.compiling import kernel


# Without numba's runtime, which would count references to each array at every node.
@kernel(forceinline=True, _nrt=False)
def child(splits: tuple[np.ndarray, ...], node: int, value: float) -> int:
    """Where a row goes from this node, given its value of the node's feature."""
    _, threshold, left, right, blank_left, exception_starts, exceptions = splits
    goes_left = blank_left[node] if np.isnan(value) else value <= threshold[node]
    for place in range(exception_starts[node], exception_starts[node + 1]):
        if exceptions[place] == value:
            goes_left = not goes_left
            break
    return int(left[node] if goes_left else right[node])


@kernel()
def leaves_of(starts: Ints, splits: tuple[np.ndarray, ...], rows: Floats) -> Ints:
    feature, leaves = splits[0], np.empty((len(starts) - 1, len(rows)), np.int32)
    for tree in range(len(leaves)):
        for row in range(len(rows)):
            node = starts[tree]
            while feature[node] >= 0:
                node = child(splits, node, rows[row, feature[node]])
            leaves[tree, row] = node
    return leaves


@kernel()
def totals_of(starts: Ints, splits: tuple[np.ndarray, ...], value: Floats, rows: Floats) -> Floats:
    feature, totals = splits[0], np.zeros(len(rows))
    for root in starts[:-1]:
        for row in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = child(splits, node, rows[row, feature[node]])
            totals[row] += value[node]
    return totals

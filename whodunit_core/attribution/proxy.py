"""The figures that the compiled kernel follows, from the margins of its probe rows.

A rejected probe's cost is its logit proxy (Sharma et al. 2021): how far its margin is below zero.
`sides` holds each probe's group, or its label for accuracy. An undefined figure is NaN.
A gap is signed: its size would turn round each time that a walk takes it through zero, and the
credits of those orderings would cancel the others'.
"""

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.compiling import kernel
from whodunit_core.recourse.objectives import Objective

MEAN, MEAN_GAP, WORST_GAP, ACCURACY = range(4)

SOFT_WIDTH = 0.2
"""In first-order mode, a probe this near the boundary is taken as partly across it."""


def figure_for(objective: Objective) -> int:
    """The nearest figure to an objective: any statistic but a gap's maximum is taken as a mean."""
    if not objective.gap:
        return MEAN
    return WORST_GAP if objective.worst else MEAN_GAP


@kernel(forceinline=True)
def figure(kind: int, margins: Floats, sides: Ints) -> float:
    if kind == ACCURACY:
        rows_0, rejected_0, _, _ = _tally(margins, sides, 0)
        rows_1, rejected_1, _, _ = _tally(margins, sides, 1)
        return (rejected_0 / rows_0 + 1 - rejected_1 / rows_1) / 2 if rows_0 and rows_1 else np.nan
    first = _cost(kind, margins, sides, 0)
    return first if kind == MEAN else first - _cost(kind, margins, sides, 1)


@kernel(forceinline=True)
def figure_slopes(kind: int, margins: Floats, sides: Ints, slopes: Floats) -> None:
    """Write the figure's derivative in each margin into `slopes`; zero where it is undefined."""
    slopes[:] = 0
    if np.isnan(figure(kind, margins, sides)):
        return
    for side in range(1 if kind == MEAN else 2):
        rows, rejected, total, worst = _tally(margins, sides, side)
        sign = 1 - 2 * side
        for probe, margin in enumerate(margins):
            if sides[probe] != side:
                continue
            crossing = max(1 - abs(margin) / SOFT_WIDTH, 0) / SOFT_WIDTH
            if kind == ACCURACY:
                slopes[probe] = (2 * side - 1) * crossing / (2 * rows)
            elif kind == WORST_GAP:
                slopes[probe] = -sign * (-margin == worst)
            else:
                slopes[probe] = sign * (crossing * total / rejected - (margin <= 0)) / rejected


@kernel(forceinline=True)
def _cost(kind: int, margins: Floats, sides: Ints, side: int) -> float:
    _, rejected, total, worst = _tally(margins, sides, side)
    if not rejected:
        return np.nan
    return worst if kind == WORST_GAP else total / rejected


@kernel(fastmath=True, forceinline=True)
def _tally(margins: Floats, sides: Ints, side: int) -> tuple[int, int, float, float]:
    """A side's rows, its rejected rows, and their total and worst cost."""
    rows, rejected, total, worst = 0, 0, 0.0, 0.0
    for probe in range(len(margins)):
        member = sides[probe] == side
        cost = max(-margins[probe], 0.0) * member
        rows += member
        rejected += member & (margins[probe] <= 0)
        total += cost
        worst = max(worst, cost)
    return rows, rejected, total, worst

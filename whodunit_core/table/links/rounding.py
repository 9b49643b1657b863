"""Whether a formula holds to the rounding of its columns."""

from collections.abc import Mapping

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.table.links.link import Link, evaluate, names_in

FLOAT_ERROR = 1e-6
"""Relative. Enough for a column that was once held in single precision."""
SAME_SHARE = 0.02
POWERS = 10.0 ** np.arange(6, -10, -1)


def step_of(amounts: Floats) -> float:
    """The power of ten that nearly all of a column's values are multiples of; 0 if none is."""
    known = amounts[~np.isnan(amounts) & (amounts != 0)]
    for step in POWERS if len(known) else ():
        steps = known / step
        if np.mean(np.abs(steps - np.rint(steps)) <= 1e-13 * np.abs(steps)) >= 0.85:
            return float(step)
    return 0.0


def float_error(link: Link, amounts: Mapping[str, Floats]) -> float:
    """What arithmetic alone can part the sides by. Two bare columns take none."""
    if link.kind == "bound" and link.columns == (link.left, link.right):
        return 0.0
    sizes = np.abs(np.atleast_1d(evaluate(link.left, amounts)))
    sizes = sizes[np.isfinite(sizes)]
    return FLOAT_ERROR * float(np.quantile(sizes, 0.95)) if len(sizes) else 0.0


def slacks(link: Link, amounts: Mapping[str, Floats], steps: Mapping[str, float]) -> list[float]:
    """How far the sides may part: if the formula is exact, if its result was rounded, if that was
    cut short, and if its inputs were rounded afterwards too."""
    derived = str(link.left)
    exact = float_error(link, amounts)
    result = evaluate(link.right, amounts)
    carried = np.zeros(len(result))
    for name in set(names_in(link.right)):
        nudged = evaluate(link.right, {**amounts, name: amounts[name] + steps[name] / 2})
        with np.errstate(invalid="ignore"):
            carried += np.abs(nudged - result)
    carried = carried[np.isfinite(carried)]
    half = steps[derived] / 2
    inputs = float(np.quantile(carried, 0.95)) if len(carried) else 0.0
    return [exact, exact + half, exact + 2 * half, exact + half + max(half, inputs)]


def least_slack(link: Link, amounts: Mapping[str, Floats], choices: list[float]) -> int:
    """The first of the choices that admits about as many rows as the widest."""
    misses = np.abs(link.gap(amounts))
    held = np.array([np.sum(misses <= slack) for slack in choices])
    return int(np.argmax(held >= (1 - SAME_SHARE) * held.max()))

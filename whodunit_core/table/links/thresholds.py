"""Yes/no columns that say whether a number passes a threshold."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata

from whodunit_core.records.arrays import Floats
from whodunit_core.table.links.link import POWERS, Amounts, Link, Term

LEAST_APART = 0.4
"""A threshold puts the mean ranks of the set and unset rows half the rows apart."""
SHORTLIST = 3
LEAST_A_SIDE = 15
EXCEPTIONS = 0.02
"""The rows that may break it, as a share of the rarer side."""


def find_thresholds(flags: Amounts, amounts: Amounts, sample: Amounts) -> Iterator[Link]:
    """Every pair is screened at once on the `sample` of both. The cut comes from all rows."""
    names = [name for name in amounts if name not in flags]
    if not flags or not names:
        return
    ranks = rankdata([sample[name] for name in names], axis=1, nan_policy="omit")
    known = ~np.isnan(ranks)
    ranks = np.nan_to_num(ranks) / known.sum(1, keepdims=True).clip(1)
    marks = np.array([sample[name] for name in flags])
    unset, is_set = (
        side @ ranks.T / (side @ known.T.astype(float)).clip(1) for side in (marks == 0, marks == 1)
    )
    for flag, apart in zip(flags, is_set - unset, strict=True):
        best = np.argsort(-np.abs(apart), kind="stable")[:SHORTLIST]
        for at in best[np.abs(apart[best]) >= LEAST_APART]:
            if right := _threshold(flags[flag], names[at], amounts[names[at]], apart[at] > 0):
                yield Link.between("formula", flag, right)
                break


def _threshold(flag: Floats, name: str, cells: Floats, set_above: bool) -> Term | None:
    known = ~np.isnan(flag + cells)
    above = flag[known] == set_above
    values, places = np.unique(cells[known], return_inverse=True)
    rarer = min(above.sum(), (~above).sum())
    if rarer < LEAST_A_SIDE or len(values) < 3:
        return None
    broken = (~above).sum() + np.bincount(places, 2.0 * above - 1).cumsum()[:-1]
    if broken.min() > EXCEPTIONS * rarer:
        return None
    low, high = values[broken.argmin() :][:2].tolist()
    cut = _roundest(low, high)
    signs = (">=", "<") if cut == high else (">", "<=")
    return signs[not set_above], name, cut


def _roundest(low: float, high: float) -> float:
    """The number between the two that a person is likeliest to have written."""
    for step in POWERS:
        if low <= (cut := round(float(np.ceil(low / step) * step), 9) + 0.0) <= high:
            return cut
    return low

"""Columns that hold each other's values: two that were swapped, or several that slid along."""

from collections.abc import Sequence

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.changes import Change
from whodunit_core.suspicion.changes.fields import Field

SAMPLE = 2_000
APART, ALIKE = 1.95, 1.63
"""Kolmogorov-Smirnov distances, in units of their noise, with p-values of 0.001 and 0.01."""
SLACK = 0.05
FARTHEST_SLIDE = 2


def find_move(name: str, fields: Sequence[Field], new: Bools, old: Bools) -> Change | None:
    """The move that the named column is part of in these rows, if there is one.

    `values` holds the column that each of `columns` seems to have its cells from, or "".
    """
    now = [_sample(field.new[new]) for field in fields]
    then = [_sample(field.old[old]) for field in fields]
    own = [distance(*pair) for pair in zip(now, then, strict=True)]
    changed = [place for place, (far, noise) in enumerate(own) if far > APART * noise + SLACK]
    sources = {}
    for place in changed:
        beside = range(max(0, place - FARTHEST_SLIDE), min(len(fields), place + FARTHEST_SLIDE + 1))
        for others in (changed, beside):
            (far, noise), source = min((distance(now[place], then[i]), i) for i in others)
            if far <= min(ALIKE * noise + SLACK, own[place][0] / 2):
                sources[place] = source
                break
    named = [field.name for field in fields].index(name)
    if sources.get(sources.get(named, -1)) == named:
        moved = sorted((named, sources[named]))
    elif len(sources) >= 2 and set(sources.values()) & set(changed):
        ends = [*sources, *sources.values()]
        moved = [place for place in changed if min(ends) <= place <= max(ends)]
    else:
        return None
    if named not in moved:
        return None
    return Change(
        kind="swapped" if len(moved) == 2 else "shifted",
        columns=tuple(fields[place].name for place in moved),
        values=tuple(fields[sources[place]].name if place in sources else "" for place in moved),
    )


def distance(first: Floats, second: Floats) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance between two sorted samples, and the unit of its noise."""
    if not (len(first) and len(second)):
        return 1.0, np.inf
    cells = np.concatenate([first, second])
    shares = [np.searchsorted(each, cells, side="right") / len(each) for each in (first, second)]
    return float(np.abs(shares[0] - shares[1]).max()), (1 / len(first) + 1 / len(second)) ** 0.5


def differs(new: Floats, old: Floats, by: float) -> bool:
    """Whether the cells are further apart than `by`, and than chance would put them."""
    far, noise = distance(_sample(new), _sample(old))
    return far > max(by, APART * noise)


def _sample(cells: Floats) -> Floats:
    cells = cells[~np.isnan(cells)]
    return np.sort(cells[:: max(1, len(cells) // SAMPLE)])

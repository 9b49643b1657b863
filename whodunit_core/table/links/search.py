"""The links that a table shows, together with those that the user gave or dropped."""

from dataclasses import replace
from graphlib import CycleError

import numpy as np

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import listed, quoted
from whodunit_core.runtime.threads import checkpoint
from whodunit_core.table.links.derived import find_formulas
from whodunit_core.table.links.dummies import find_dummies
from whodunit_core.table.links.link import (
    Amounts,
    Link,
    float_error,
    in_order,
    least_slack,
    slacks,
    step_of,
)
from whodunit_core.table.links.thresholds import find_thresholds

SEARCH_ROWS = 1_000
DUMMY_ROWS = 50_000
"""More than for numbers, so that a rare level is seen."""
MOST_NUMBERS = 500
"""Formulas and bounds are looked for among this many columns, from the left."""


EXCEPTIONS = 0.01
"""The share of rows that may break a bound."""
LEAST_VALUES = 5
LEAST_CLOSE = 15
"""Rows near the bound. With none beyond it, a smooth tail would seldom hold so many."""
CLOSE_SHARE = 0.03
CLOSE = 0.15
"""Near the bound is within this share of the usual distance from it."""
CLIFF = 15
"""There must be this many rows just inside the bound for each row outside it."""
BY_CHANCE = 0.05
"""The share of rows that must break the bound if the two columns are paired at random."""
BLOCK = 16


def _sampled(columns: Amounts, count: int) -> dict[str, Floats]:
    rows = max(map(len, columns.values()), default=0)
    if rows <= count:
        return dict(columns)
    chosen = np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
    return {name: cells[chosen] for name, cells in columns.items()}


def find_links(amounts: Amounts, flags: Amounts, answers: Amounts | None = None) -> list[Link]:
    """`amounts` are the columns of numbers, and `flags` those of yes and no; some are both.

    `answers` are the flags that may turn out to be thresholds.
    """
    dummies = find_dummies(_sampled(flags, DUMMY_ROWS))
    taken = {name for link in dummies for name in link.columns}
    names = [name for name in amounts if name not in taken][:MOST_NUMBERS]
    sample = _sampled({name: amounts[name] for name in names}, SEARCH_ROWS)
    formulas = find_formulas(sample)
    # The range of a ratio or difference already keeps its two inputs in order.
    bounds = [
        bound
        for bound in _find_bounds(sample)
        if not any({*bound.columns} <= {*formula.columns} for formula in formulas)
    ]
    free = {name: cells for name, cells in (answers or {}).items() if name not in taken}
    thresholds = find_thresholds(
        free, {name: amounts[name] for name in names}, sample | _sampled(free, SEARCH_ROWS)
    )
    return [*dummies, *formulas, *thresholds, *bounds]


def in_force(
    given: list[Link], found: list[Link], amounts: Amounts, flags: Amounts, answers: Amounts
) -> tuple[Link, ...]:
    """Each with its slack. Where the two disagree, the user's link stands."""
    links: list[Link] = []
    for link in dict.fromkeys(given):
        if link.kind == "dummies":
            _check_kind(link, link.columns, flags, "yes/no or 0/1")
        elif link.threshold:
            _check_kind(link, link.columns[:1], answers, "0/1, or of yes/no with no blank")
            _check_kind(link, link.columns[1:], amounts, "numbers")
        else:
            _check_kind(link, link.columns, amounts, "numbers")
        if clash := _clash(link, links):
            raise InputError(f"The link {quoted(str(link))} cannot be kept: {clash}.")
        links.append(link)
    for link in found:
        if not any(map(link.restates, links)) and not _clash(link, links):
            links.append(link)
    return tuple(_with_slack(link, amounts) for link in links)


def _check_kind(link: Link, names: tuple[str, ...], fit: Amounts, kind: str) -> None:
    if unfit := [name for name in names if name not in fit]:
        raise InputError(
            f"The link {quoted(str(link))} needs columns of {kind}, which {listed(unfit)} is "
            "not. Change the column's kind, or remove the link."
        )


def _with_slack(link: Link, amounts: Amounts) -> Link:
    if link.kind == "dummies" or link.threshold:
        return link
    sample = _sampled({name: amounts[name] for name in link.columns}, SEARCH_ROWS)
    if link.kind == "bound":
        return replace(link, slack=float_error(link, sample))
    steps = {name: step_of(cells) for name, cells in sample.items()}
    choices = slacks(link, sample, steps)
    return replace(link, slack=choices[least_slack(link, sample, choices)])


def _clash(link: Link, others: list[Link]) -> str | None:
    for other in others:
        shared = [name for name in link.columns if name in other.columns]
        if shared and "dummies" in (link.kind, other.kind):
            return f"{quoted(shared[0])} is in a set of dummies, and so can be in no other link"
        if link.kind == other.kind == "formula" and link.left == other.left:
            return f"{quoted(link.columns[0])} has a formula already"
    try:
        in_order([*others, link])
    except CycleError:
        return f"it would derive {quoted(link.columns[0])} from itself"
    return None


def _find_bounds(amounts: Amounts) -> list[Link]:
    """One never exceeds the other, and often comes close. None that follows from two others."""
    names = [name for name, cells in amounts.items() if len(np.unique(cells)) >= LEAST_VALUES]
    columns = np.array([amounts[name] for name in names])
    if not names:
        return []
    pairs = []
    for name, lower, overlaps in zip(names, columns, _may_overlap(columns), strict=True):
        checkpoint()
        beyond = np.count_nonzero(lower > columns[overlaps], axis=1)
        for upper in np.flatnonzero(overlaps)[beyond <= EXCEPTIONS * len(lower)]:
            if _is_tight(lower, columns[upper]):
                pairs.append((name, names[upper]))
    above = {name: {upper for lower, upper in pairs if lower == name} for name in names}
    return [
        Link.between("bound", lower, upper)
        for lower, upper in pairs
        if not any(upper in above[middle] for middle in above[lower])
    ]


def _may_overlap(columns: Floats) -> Bools:
    """(lower, upper): False where the two lie too far apart to meet `BY_CHANCE`.

    Most pairs in which one never exceeds the other are such, as a count beside an amount. Each
    block of the lower's sorted cells is counted as its largest, so no bound is lost.
    """
    telling = ~np.isnan(columns) & (columns != 0)
    rows = telling.astype(float) @ ~np.isnan(columns.T)
    tops = np.sort(np.where(telling, columns, -np.inf))[:, ::-BLOCK]
    crossed = [BLOCK * np.searchsorted(upper, tops).sum(1) for upper in np.sort(columns)]
    return np.transpose(crossed) >= BY_CHANCE * rows**2


def _is_tight(lower: Floats, upper: Floats) -> bool:
    # Two zeros say nothing: a column of mostly zeros is below every column of counts.
    telling = ~np.isnan(lower + upper) & (lower != 0)
    lower, upper = lower[telling], upper[telling]
    if (lower < upper).sum() < LEAST_CLOSE:
        return False
    # Sizes come close in proportion, and any two small ones do: the larger half must as well.
    room = (upper - lower) / (np.maximum(upper, lower) if lower.min() > 0 else 1)
    room /= np.median(room[room > 0])
    close = np.sum((room >= 0) & (room <= CLOSE))
    enough = max(LEAST_CLOSE, CLOSE_SHARE * len(room), CLIFF * np.sum(room < 0))
    large_and_near = np.sum((lower > np.median(lower)) & (room >= 0) & (room <= 2 * CLOSE))
    by_chance = np.searchsorted(np.sort(upper), lower).mean() / len(upper)
    return bool(close >= enough and large_and_near >= enough / 2 and by_chance >= BY_CHANCE)

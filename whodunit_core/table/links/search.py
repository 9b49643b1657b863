"""The links that a table shows, together with those that the user gave or dropped."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.errors import InputError
from whodunit_core.table.links import rounding
from whodunit_core.table.links.bounds import find_bounds
from whodunit_core.table.links.dummies import find_dummies
from whodunit_core.table.links.formulas import find_formulas
from whodunit_core.table.links.link import Link, in_order, parse_link
from whodunit_core.wording import listed, quoted

SEARCH_ROWS = 1_000
DUMMY_ROWS = 50_000
"""More than for numbers, so that a rare level is seen."""
MOST_NUMBERS = 500
"""Formulas and bounds are looked for among this many columns, from the left."""

Cells = Mapping[str, Floats]


def sampled(columns: Cells, count: int) -> dict[str, Floats]:
    rows = max(map(len, columns.values()), default=0)
    if rows <= count:
        return dict(columns)
    chosen = np.sort(np.random.default_rng(0).choice(rows, count, replace=False))
    return {name: cells[chosen] for name, cells in columns.items()}


def find_links(amounts: Cells, flags: Cells) -> list[Link]:
    """`amounts` are the columns of numbers, and `flags` those of yes and no; some are both."""
    dummies = find_dummies(sampled(flags, DUMMY_ROWS))
    taken = {name for link in dummies for name in link.columns}
    names = [name for name in amounts if name not in taken][:MOST_NUMBERS]
    sample = sampled({name: amounts[name] for name in names}, SEARCH_ROWS)
    formulas = find_formulas(sample)
    # The range of a ratio or difference already keeps its two inputs in order.
    bounds = [
        bound
        for bound in find_bounds(sample)
        if not any({*bound.columns} <= {*formula.columns} for formula in formulas)
    ]
    return [*dummies, *formulas, *bounds]


def without_dropped(links: Iterable[Link], dropped: Sequence[str], names: list[str]) -> list[Link]:
    """Each of `dropped` is a link, or a column, which drops every link that it is in."""
    columns = {text for text in dropped if text in names}
    rules = [parse_link(text, names) for text in dropped if text not in columns]
    return [
        link
        for link in links
        if columns.isdisjoint(link.columns)
        and not any(rule.kind == link.kind and {*rule.columns} == {*link.columns} for rule in rules)
    ]


def check_columns(link: Link, amounts: Cells, flags: Cells) -> None:
    fit, kind = (flags, "yes/no or 0/1") if link.kind == "dummies" else (amounts, "numbers")
    if unfit := [name for name in link.columns if name not in fit]:
        raise InputError(
            f"The link {quoted(str(link))} needs columns of {kind}, which {listed(unfit)} is not. "
            "Change the column's kind, or remove the link."
        )


def combined(given: Iterable[Link], found: Iterable[Link]) -> list[Link]:
    """Where the two disagree, the user's link stands."""
    links: list[Link] = []
    for link in dict.fromkeys(given):
        if clash := _clash(link, links):
            raise InputError(f"The link {quoted(str(link))} cannot be kept: {clash}.")
        links.append(link)
    for link in found:
        restated = any(
            each.kind == link.kind and {*each.columns} == {*link.columns} for each in links
        )
        if not restated and not _clash(link, links):
            links.append(link)
    return links


def with_slack(link: Link, amounts: Cells) -> Link:
    if link.kind == "dummies":
        return link
    sample = sampled({name: amounts[name] for name in link.columns}, SEARCH_ROWS)
    if link.kind == "bound":
        return replace(link, slack=rounding.float_error(link, sample))
    steps = {name: rounding.step_of(cells) for name, cells in sample.items()}
    choices = rounding.slacks(link, sample, steps)
    return replace(link, slack=choices[rounding.least_slack(link, sample, choices)])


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

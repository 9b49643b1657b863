"""The two protected groups."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.text import BLANK
from whodunit_core.table.categories import Categories
from whodunit_core.table.choices import find_levels
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import Columns
from whodunit_core.table.dataset import NO_GROUP
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.numbers import show_number
from whodunit_core.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class Groups:
    members: Ints
    names: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()


def read_groups(columns: Columns, config: AuditConfig, usable: Bools) -> Groups:
    """The group of each usable row."""
    name = config.protected
    if name is None:
        return Groups(np.full(np.count_nonzero(usable), NO_GROUP))
    mark = config.decimal_marks.get(name)
    column = columns.get(name, config.kinds.get(name), mark)
    many_numbers = column.numbers is not None and column.profile.distinct > FEW_VALUES
    if config.cut is not None or (many_numbers and not config.groups):
        if column.numbers is None:
            raise InputError(
                f"A cut needs numbers, and {quoted(name)} is read as {column.profile.kind}. "
                "Choose groups by value, or change the column's kind."
            )
        groups = _by_cut(name, column.numbers[usable], config.cut)
    else:
        groups = _by_values(column, columns.values(name, mark), usable, config.groups)
    if outside := int(np.count_nonzero(groups.members == NO_GROUP)):
        notice = (
            f"{counted(outside, 'row')} in neither group of {quoted(name)}: used for fitting and "
            "scored, but not counted in a gap."
        )
        return Groups(groups.members, groups.names, (*groups.notices, notice))
    return groups


def _by_cut(name: str, numbers: Floats, cut: float | None) -> Groups:
    known = numbers[~np.isnan(numbers)]
    if not len(known) or known.min() == known.max():
        raise InputError(_one_group(name))
    notices = []
    if cut is None:
        cut, where = float(np.quantile(known, 0.5, method="lower")), "at its median"
        if cut == known.max():
            cut, where = float(known[known < cut].max()), "just below its median"
        notices.append(
            f"{quoted(name)} is split {where}: up to {show_number(cut)}, and above. "
            "Choose a cut to change that."
        )
    elif not known.min() <= cut < known.max():
        raise InputError(
            f"The cut {show_number(cut)} leaves one group empty: {quoted(name)} runs from "
            f"{show_number(known.min())} to {show_number(known.max())}. Choose a cut between them."
        )
    members = np.where(np.isnan(numbers), NO_GROUP, numbers > cut)
    names = (f"{name} ≤ {show_number(cut)}", f"{name} > {show_number(cut)}")
    return Groups(members, names, tuple(notices))


def _by_values(column: Column, values: Categories, usable: Bools, typed: tuple[str, ...]) -> Groups:
    name, codes, order = column.profile.name, values.codes[usable], values.by_count(usable)
    if len(order) < 2:
        raise InputError(_one_group(name))
    chosen = [_level(text, column, values, order) for text in typed] or [order[0]]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"The groups {listed(typed)} are one value. Choose two that differ.")
    if len(chosen) == 1 and len(order) == 2:
        chosen.append(order[order != chosen[0]][0])
    names = values.names(np.array(chosen))
    second = codes == chosen[1] if len(chosen) == 2 else codes != BLANK
    members = np.select([codes == chosen[0], second], [0, 1], NO_GROUP)
    notices = []
    if len(chosen) == 1 and not typed:
        notices.append(
            f"{quoted(name)} has {len(order):,} values. The largest group, {quoted(names[0])}, is "
            "compared with the rest; choose groups to change that."
        )
    if column.profile.decimal_mark:  # A bare 1 or 2 would say nothing in a chart.
        rest, names = f"{name} ≠ {names[0]}", [f"{name} = {level}" for level in names]
    else:
        rest = f"not {names[0]}"
    return Groups(members, (*names, rest)[:2], tuple(notices))


def _level(typed: str, column: Column, values: Categories, present: Ints) -> int:
    found = np.intersect1d(find_levels(typed, column, values), present)
    if not len(found):
        raise InputError(
            f"No usable row has {quoted(typed)} as its {quoted(column.profile.name)}. Choose "
            f"among {listed(values.names(present), 10)}."
        )
    return int(found[0])


def _one_group(name: str) -> str:
    return (
        f"The protected attribute {quoted(name)} has fewer than two values, so there are no "
        "groups to compare. Choose another column, or none."
    )

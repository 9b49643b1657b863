"""What a table shows of its columns unasked, with the user's corrections applied."""

import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.config import AuditConfig
from whodunit_core.reading.cells import Table
from whodunit_core.table.codes import Suspected, find_codes
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import columns_of
from whodunit_core.table.inferred import ColumnCodes, ColumnLink, Inferred
from whodunit_core.table.inputs import is_wanted
from whodunit_core.table.links import search
from whodunit_core.table.links.dummies import as_flags, faulty_rows
from whodunit_core.table.links.link import Link, parse_link
from whodunit_core.table.personal import find_personal

Found = TypeVar("Found")
REMEMBERED_SEARCHES = 16


@dataclass(frozen=True, eq=False)
class Inference:
    records: Inferred
    links: tuple[Link, ...]
    flags: Mapping[str, Floats]
    """The columns of the sets of dummies, as 0, 1 or NaN."""

    def settled(self, config: AuditConfig) -> AuditConfig:
        """The settings with every code and link that is in force spelled out."""
        codes = {each.column: each.states for each in self.records.codes if each.states}
        links = [*(each.rule for each in self.records.links), *self.records.idle_links]
        return replace(config, codes={**codes, **config.codes}, links=tuple(links))


def infer(table: Table, config: AuditConfig) -> Inferred:
    """The codes, links and personal columns among the features. The outcome is not read."""
    columns = columns_of(table, config.edition)
    wanted = [name for name in config.features or columns.names if is_wanted(name, config)]
    typed = [columns.as_set(name, config) for name in wanted]
    return infer_among(
        table, [each for each in typed if each.profile.can_be_feature], config
    ).records


def infer_among(table: Table, features: list[Column], config: AuditConfig) -> Inference:
    """Every row counts, with an outcome or without, so the answer is the same for any question."""
    columns = columns_of(table, config.edition)
    names, asked = columns.names, config.edition > 1
    named = {column.profile.name: column for column in features}
    for name in (*config.codes, *config.allow_change):
        columns.check_name(name, "a column with codes, or one that may change")
    numbers = {name: each.numbers for name, each in named.items() if each.numbers is not None}
    suspected = _remembered(table, _find_codes, tuple(features)) if asked else {}
    suspected = suspected | {name: Suspected(given) for name, given in config.codes.items()}
    codes = [_codes(name, numbers[name], suspected[name]) for name in numbers if name in suspected]
    states = tuple((each.column, each.states) for each in codes if each.states)
    amounts, flags = _amounts(features, states), _flags(features, states)

    stated = [parse_link(text, names) for text in config.links]
    rules_only = [text for text in config.drop_links if text not in names]
    dropped = {parse_link(text, names) for text in rules_only}
    stated = [link for link in stated if link not in dropped]
    given = [link for link in stated if set(link.columns) <= set(named)]
    for link in given:
        search.check_columns(link, amounts, flags)
    found = _remembered(table, _find_links, tuple(features), states) if asked else []
    found = search.without_dropped(found, config.drop_links, names)
    links = tuple(search.with_slack(link, amounts) for link in search.combined(given, found))

    personal = (find_personal(name, column) for name, column in named.items())
    records = Inferred(
        codes=tuple(each for each in codes if each.values),
        links=tuple(_link(link, amounts, flags) for link in links),
        personal=tuple(each for each in personal if each),
        idle_links=tuple(str(link) for link in stated if link not in given),
    )
    return Inference(records, links, flags)


_States = tuple[tuple[str, tuple[float, ...]], ...]
_searches: weakref.WeakKeyDictionary[Table, Callable[..., Any]] = weakref.WeakKeyDictionary()


def _remembered(table: Table, find: Callable[..., Found], *arguments: object) -> Found:
    """A page asks again at every click, and most clicks change no column."""
    if table not in _searches:
        _searches[table] = lru_cache(REMEMBERED_SEARCHES)(lambda call, *given: call(*given))
    return _searches[table](find, *arguments)


def _find_codes(features: tuple[Column, ...]) -> dict[str, Suspected]:
    return find_codes(_amounts(list(features), ()))


def _find_links(features: tuple[Column, ...], states: _States) -> list[Link]:
    return search.find_links(_amounts(list(features), states), _flags(list(features), states))


def _amounts(features: list[Column], states: _States) -> dict[str, Floats]:
    amounts = {each.profile.name: each.numbers for each in features if each.numbers is not None}
    for name, codes in states:
        amounts[name] = np.where(np.isin(amounts[name], codes), np.nan, amounts[name])
    return amounts


def _flags(features: list[Column], states: _States) -> dict[str, Floats]:
    flags = {each.profile.name: as_flags(each) for each in features}
    return {
        name: cells
        for name, cells in flags.items()
        if cells is not None and name not in dict(states)
    }


def _codes(name: str, numbers: Floats, suspected: Suspected) -> ColumnCodes:
    values = tuple(sorted((*suspected.clear, *suspected.likely)))
    return ColumnCodes(name, values, int(np.isin(numbers, values).sum()), suspected.likely)


def _link(link: Link, amounts: Mapping[str, Floats], flags: Mapping[str, Floats]) -> ColumnLink:
    if link.kind == "dummies":
        broken = faulty_rows([flags[name] for name in link.columns])
    else:
        broken = link.broken(amounts)
    return ColumnLink(link.kind, link.columns, str(link), int(broken.sum()))

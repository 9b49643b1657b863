"""What a table shows of its columns unasked, with the user's corrections applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.reading.cells import Table
from whodunit_core.records.column_facts import ColumnCodes, ColumnLink, ColumnOrder, Inferred
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.codes import Suspected, find_codes
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import Columns, columns_of, with_dummies_named
from whodunit_core.table.conventions import Conventions
from whodunit_core.table.links.dummies import as_flags, faulty_rows
from whodunit_core.table.links.link import Amounts, Link, parse_link
from whodunit_core.table.links.search import find_links, in_force
from whodunit_core.table.orders import find_order
from whodunit_core.table.traits import find_personal, is_unruled, names_an_age

_States = tuple[tuple[str, tuple[float, ...]], ...]


@dataclass(frozen=True, eq=False)
class Inference:
    records: Inferred
    links: tuple[Link, ...]
    flags: Amounts
    """The columns of the sets of dummies, as 0, 1 or NaN."""

    def settled(self, config: AuditConfig) -> AuditConfig:
        """The settings with every code and link that is in force spelled out."""
        codes = {each.column: each.states for each in self.records.codes if each.states}
        links = [*(each.rule for each in self.records.links), *self.records.idle_links]
        return replace(config, codes={**codes, **config.codes}, links=tuple(links))


def is_wanted(name: str, columns: Columns, config: AuditConfig) -> bool:
    """Whether the settings ask for a column as a feature, whatever it holds."""
    if config.features:
        return name in config.features
    hidden = () if config.protected_is_feature else columns.spread(config.protected_columns)
    return name not in (config.label, config.person, config.score, *config.ignore, *hidden)


def infer(table: Table, config: AuditConfig) -> Inferred:
    """The codes, orders, links and personal columns among the features. The outcome is not read."""
    columns = columns_of(table, config)
    config = with_dummies_named(columns, config)
    wanted = [name for name in config.features or columns.names if is_wanted(name, columns, config)]
    typed = [columns.as_set(name, config) for name in wanted]
    features = tuple(each for each in typed if each.profile.can_be_feature)
    return infer_among(columns, features, config).records


def infer_among(columns: Columns, features: tuple[Column, ...], config: AuditConfig) -> Inference:
    """Every row counts, with an outcome or without, so the answer is the same for any question."""
    for name in (*config.codes, *config.allow_change):
        columns.check_name(name, "a column with codes, or one that may change")
    names, searches = columns.names, columns.conventions.finds_codes_and_links
    suspected = columns.recall(_find_codes, features, columns.conventions) if searches else {}
    suspected = suspected | {name: Suspected(given) for name, given in config.codes.items()}
    codes = []
    for name, numbers in _amounts(features).items():
        if (each := suspected.get(name)) and (values := tuple(sorted(each.clear + each.likely))):
            codes.append(
                ColumnCodes(name, values, int(np.isin(numbers, values).sum()), each.likely)
            )
    states = tuple((each.column, each.states) for each in codes if each.states)
    amounts, flags = _amounts(features, states), _flags(features, states)

    # To drop a column's name is to drop every link that was found for it.
    dropped = [parse_link(text, names) for text in config.drop_links if text not in names]
    stated = [link for text in config.links if (link := parse_link(text, names)) not in dropped]
    given = [link for link in stated if {*link.columns} <= {each.profile.name for each in features}]
    found = [
        link
        for link in (columns.recall(_find_links, features, states) if searches else [])
        if {*link.columns}.isdisjoint(config.drop_links)
        and not any(map(link.restates, dropped))
        and (columns.conventions.finds_thresholds or not link.threshold)
    ]
    links = in_force(given, found, amounts, flags, _answers(features, flags))
    records = Inferred(
        codes=tuple(codes),
        links=tuple(_link(link, amounts, flags) for link in links),
        personal=tuple(filter(None, map(find_personal, features))),
        idle_links=tuple(str(link) for link in stated if link not in given),
        orders=tuple(_orders(columns, features, config)),
    )
    return Inference(records, links, flags)


def order_of(columns: Columns, column: Column, config: AuditConfig) -> ColumnOrder | None:
    name = column.profile.name
    given = config.orders.get(name, None if columns.conventions.finds_orders else ())
    return find_order(column, given, columns.stored_order(name))


def _orders(
    columns: Columns, features: tuple[Column, ...], config: AuditConfig
) -> Iterator[ColumnOrder]:
    for column in (*features, *map(columns.get, filter(columns.dummies, config.orders))):
        if order := order_of(columns, column, config):
            only_rises = names_an_age(order.column) and is_unruled(order.column, config)
            yield replace(order, only_rises=only_rises)


def _find_codes(features: tuple[Column, ...], conventions: Conventions) -> dict[str, Suspected]:
    return find_codes(_amounts(features), spikes=conventions.finds_spikes)


def _find_links(features: tuple[Column, ...], states: _States) -> list[Link]:
    flags = _flags(features, states)
    return find_links(_amounts(features, states), flags, _answers(features, flags))


def _amounts(features: tuple[Column, ...], states: _States = ()) -> Amounts:
    amounts = {each.profile.name: each.numbers for each in features if each.numbers is not None}
    for name, codes in states:
        amounts[name] = np.where(np.isin(amounts[name], codes), np.nan, amounts[name])
    return amounts


def _flags(features: tuple[Column, ...], states: _States) -> Amounts:
    uncoded = (each for each in features if each.profile.name not in dict(states))
    return {each.profile.name: cells for each in uncoded if (cells := as_flags(each)) is not None}


def _answers(features: tuple[Column, ...], flags: Amounts) -> Amounts:
    """The flags that a dataset holds as 0 and 1. A blank or a spelling would be a third level."""
    return {
        name: flags[name]
        for each in features
        if (name := each.profile.name) in flags
        and not (each.categories and (each.profile.missing or each.categories.merged))
    }


def _link(link: Link, amounts: Amounts, flags: Amounts) -> ColumnLink:
    if link.kind == "dummies":
        broken = faulty_rows([flags[name] for name in link.columns])
    else:
        broken = link.broken({**flags, **amounts})
    return ColumnLink(link.kind, link.columns, str(link), int(broken.sum()))

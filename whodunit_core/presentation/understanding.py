"""What was understood of a table, for the pages that show it before any audit."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.model.user_code import columns_wanted
from whodunit_core.reading.cells import Table
from whodunit_core.records.column_facts import ColumnProfile
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig, ColumnKind, DecimalMark
from whodunit_core.records.wording import show_number
from whodunit_core.table.columns import column_numbers, columns_of
from whodunit_core.table.frame_columns import labels_of
from whodunit_core.table.groups import read_groups
from whodunit_core.table.inference import order_of
from whodunit_core.table.links.link import parse_link
from whodunit_core.table.numbers import read_number
from whodunit_core.table.outcome import read_outcome


def typed_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """Either decimal mark is understood; `mark` settles a text that both would fit."""
    value = read_number(text, mark or ".")
    return value if math.isfinite(value) else None


def as_typed(value: float, mark: DecimalMark | None = None) -> str:
    return show_number(value).replace(".", mark or ".")


def kind_as_feature(table: Table, profile: ColumnProfile) -> ColumnKind:
    """The kind that makes a feature of an identifier, a date, a weight or free text."""
    if profile.is_weight:
        return profile.kind
    if profile.kind != "id":
        return "category"
    return (
        "integer" if np.isfinite(column_numbers(table, profile.name)).mean() > 0.5 else "category"
    )


def recorded_acceptance(table: Table, config: AuditConfig) -> float:
    outcome = read_outcome(columns_of(table, config), config)
    return float(outcome.favourable[outcome.known].mean())


def group_choices(table: Table, config: AuditConfig) -> tuple[str, ...]:
    """The groups that these settings make, whichever of them have been chosen."""
    columns, unchosen = (
        columns_of(table, config),
        replace(config, groups=(), reference=None),
    )
    attributes, _ = read_groups(columns, unchosen, read_outcome(columns, config).known)
    return attributes[0].names if attributes else ()


def stray_rows(table: Table) -> dict[str, list[int]]:
    """The numbers of the rows that hold no decision, by what they are, such as "a totals row"."""
    rows = defaultdict(list)
    for position, cause in columns_of(table).strays.items():
        rows[cause].append(position + 1)
    return rows


def orders_in(table: Table, config: AuditConfig) -> dict[str, tuple[str, ...]]:
    """Among all columns. An order that does not fit its column is left out."""
    columns, orders = columns_of(table, config), {}
    for name in (*columns.names, *columns.sets):
        with suppress(InputError):
            if order := order_of(columns, columns.as_set(name, config), config):
                orders[name] = order.levels
    return orders


def link_rule(typed: str, table: Table) -> str:
    """The link in the spelling under which it is listed and dropped."""
    return str(parse_link(typed, table.cells.columns))


def model_columns(model: Any, table: Table) -> list[str]:
    """The table's columns that a fitted model names."""
    wanted = columns_wanted(model, table)
    return [name for name, label in labels_of(table).items() if label in wanted]

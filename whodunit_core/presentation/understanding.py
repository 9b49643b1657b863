"""What was understood of a table, for the pages that show it before any audit."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.config import AuditConfig, ColumnKind, DecimalMark
from whodunit_core.model.own import columns_wanted
from whodunit_core.reading import limits
from whodunit_core.reading.cells import Table
from whodunit_core.table.column_typing import NUMERIC_KINDS, ColumnProfile
from whodunit_core.table.columns import column_numbers, columns_of, describe_columns
from whodunit_core.table.groups import read_groups
from whodunit_core.table.guessing import guess_favourable, guess_roles
from whodunit_core.table.inference import infer
from whodunit_core.table.inferred import Inferred, PersonalColumn
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.links.link import parse_link
from whodunit_core.table.numbers import read_number, show_number
from whodunit_core.table.outcome import read_outcome
from whodunit_core.table.outcome_values import OutcomeValue
from whodunit_core.table.personal import personal_columns
from whodunit_core.table.sources import labels_of

__all__ = [
    "FEW_VALUES",
    "NUMERIC_KINDS",
    "ColumnProfile",
    "DecimalMark",
    "Inferred",
    "OutcomeValue",
    "PersonalColumn",
    "as_typed",
    "column_numbers",
    "describe_columns",
    "group_choices",
    "guess_favourable",
    "guess_roles",
    "infer",
    "kind_as_feature",
    "limits",
    "link_rule",
    "model_columns",
    "personal_columns",
    "recorded_acceptance",
    "stray_rows",
    "typed_number",
]


def typed_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """Either decimal mark is understood; `mark` settles a text that both would fit."""
    value = read_number(text, mark or ".")
    return value if math.isfinite(value) else None


def as_typed(value: float, mark: DecimalMark | None = None) -> str:
    return show_number(value).replace(".", mark or ".")


def kind_as_feature(table: Table, profile: ColumnProfile) -> ColumnKind:
    """The kind that makes a feature of an identifier, a date or free text."""
    if profile.kind != "id":
        return "category"
    return (
        "integer" if np.isfinite(column_numbers(table, profile.name)).mean() > 0.5 else "category"
    )


def recorded_acceptance(table: Table, config: AuditConfig) -> float:
    outcome = read_outcome(columns_of(table, config.edition), config)
    return float(outcome.favourable[outcome.known].mean())


def group_choices(table: Table, config: AuditConfig) -> tuple[str, ...]:
    """The groups that these settings make, whichever of them have been chosen."""
    columns, unchosen = (
        columns_of(table, config.edition),
        replace(config, groups=(), reference=None),
    )
    groups, _ = read_groups(columns, unchosen, read_outcome(columns, config).known)
    return groups.names if groups else ()


def stray_rows(table: Table, edition: int) -> dict[str, list[int]]:
    """The numbers of the rows that hold no decision, by what they are, such as "a totals row"."""
    rows = defaultdict(list)
    for position, cause in columns_of(table, edition).strays.items():
        rows[cause].append(position + 1)
    return rows


def link_rule(typed: str, table: Table) -> str:
    """The link in the spelling under which it is listed and dropped."""
    return str(parse_link(typed, table.cells.columns))


def model_columns(model: Any, table: Table) -> list[str]:
    """The table's columns that a fitted model names."""
    wanted = columns_wanted(model, table)
    return [name for name, label in labels_of(table).items() if label in wanted]

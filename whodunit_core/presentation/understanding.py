"""What was understood of a table, for the pages that show it before any audit."""

import math

from whodunit_core.config import DecimalMark
from whodunit_core.reading import limits
from whodunit_core.table.column_typing import NUMERIC_KINDS, ColumnProfile
from whodunit_core.table.columns import column_numbers, describe_columns
from whodunit_core.table.guessing import guess_favourable, guess_roles
from whodunit_core.table.inference import infer
from whodunit_core.table.inferred import ColumnCodes, ColumnLink, Inferred, PersonalColumn
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.numbers import read_number, show_number
from whodunit_core.table.outcome import OutcomeValue
from whodunit_core.table.personal import restrained

__all__ = [
    "FEW_VALUES",
    "NUMERIC_KINDS",
    "ColumnCodes",
    "ColumnLink",
    "ColumnProfile",
    "DecimalMark",
    "Inferred",
    "OutcomeValue",
    "PersonalColumn",
    "as_typed",
    "column_numbers",
    "describe_columns",
    "guess_favourable",
    "guess_roles",
    "infer",
    "limits",
    "restrained",
    "typed_number",
]


def typed_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """Either decimal mark is understood; `mark` settles a text that both would fit."""
    value = read_number(text, mark or ".")
    return value if math.isfinite(value) else None


def as_typed(value: float, mark: DecimalMark | None = None) -> str:
    return show_number(value).replace(".", mark or ".")

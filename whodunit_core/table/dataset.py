"""The usable rows of a table as numbers, with each column's role."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.errors import InputError
from whodunit_core.table.feature import Feature
from whodunit_core.table.schema import Schema

__all__ = ["NO_GROUP", "Dataset", "Feature"]

NO_GROUP = -1


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each array has one entry a usable row, in input order."""

    features: tuple[Feature, ...]
    values: Floats
    """(rows, features), float64. A missing number is NaN; a missing category is a level."""
    labels: Bools
    """True where the outcome is favourable."""
    groups: Ints
    """0 for the first protected group, 1 for the second, `NO_GROUP` for neither."""
    row_numbers: Ints
    """The `whodunit_row` of each: 1 is the file's first data row."""
    persons: Ints
    """Equal for rows of one person; all different when there is no person column."""
    context: tuple[Feature, ...]
    context_values: Floats
    """Columns that are not features but can describe a group of rows, such as an ignored one."""
    label_name: str
    outcome_names: tuple[str, str]
    """The unfavourable and the favourable outcome, in the user's words."""
    protected_name: str | None = None
    group_names: tuple[str, ...] = ()
    """Both groups, or none without a protected attribute."""

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.features)

    @property
    def is_category(self) -> Bools:
        return self.schema.is_category

    def positions_of(self, row_numbers: Sequence[int]) -> Ints:
        wanted = np.asarray(row_numbers, np.int64)
        positions = np.searchsorted(self.row_numbers, wanted).clip(max=len(self) - 1)
        absent = wanted[self.row_numbers[positions] != wanted]
        if len(absent):
            raise InputError(f"Row {absent[0]} is not one of the table's usable rows.")
        return positions

    def take(self, rows: Ints) -> "Dataset":
        """The rows at these positions."""
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            groups=self.groups[rows],
            row_numbers=self.row_numbers[rows],
            persons=self.persons[rows],
            context_values=self.context_values[rows],
        )

"""The usable rows of a table as numbers, with each column's role."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.errors import InputError
from whodunit_core.table.contrast import NO_GROUP, Groups
from whodunit_core.table.feature import Feature
from whodunit_core.table.links.link import Link
from whodunit_core.table.schema import Schema

__all__ = ["NO_GROUP", "Dataset", "Feature"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each array has one entry a usable row, in input order."""

    features: tuple[Feature, ...]
    values: Floats
    """(rows, features), float64. A missing number is NaN; a missing category is a level. A code
    is the number that was typed."""
    labels: Bools
    """True where the outcome is favourable."""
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
    protected: Groups | None = None
    outcomes: np.ndarray | None = None
    """The outcome's own cells, with the type that the user's own code sees."""
    links: tuple[Link, ...] = ()

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def schema(self) -> Schema:
        columns = {name for feature in self.features for name in feature.columns}
        kept = tuple(link for link in self.links if columns.issuperset(link.columns))
        return Schema(self.features, kept)

    @property
    def is_category(self) -> Bools:
        return self.schema.is_category

    @cached_property
    def amounts(self) -> Floats:
        """`values` with each code as NaN, for whatever takes a number's size at its word."""
        return self.schema.amounts(self.values)

    @cached_property
    def sides(self) -> Ints:
        """Each row's side of the objective's contrast: 0, 1, or `NO_GROUP` for neither."""
        if self.protected is None:
            return np.full(len(self), NO_GROUP)
        return self.protected.contrast.sides(self.protected.members)

    @property
    def side_names(self) -> tuple[str, ...]:
        return self.protected.contrast.names if self.protected else ()

    @property
    def protected_columns(self) -> tuple[str, ...]:
        return self.protected.columns if self.protected else ()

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
            protected=self.protected and self.protected.take(rows),
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            row_numbers=self.row_numbers[rows],
            persons=self.persons[rows],
            context_values=self.context_values[rows],
        )

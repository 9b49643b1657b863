"""The usable rows of a table as numbers, with each column's role and each row's group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError
from whodunit_core.table.copies import copies_of, linked, number_contents
from whodunit_core.table.links.link import Link
from whodunit_core.table.schema import Feature, Schema
from whodunit_core.table.sources import Source

NO_GROUP = -1


@dataclass(frozen=True)
class Contrast:
    """A gap is the first side's figure minus the second's. Groups are given by position."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    names: tuple[str, str]

    def sides(self, members: Ints) -> Ints:
        """0 for a row on the first side, 1 for one on the second, `NO_GROUP` for neither."""
        on_side = [np.isin(members, self.first), np.isin(members, self.second)]
        return np.select(on_side, [0, 1], NO_GROUP)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each group is compared with the `reference`, and an objective uses the `contrast`."""

    columns: tuple[str, ...]
    """The protected attribute, and any that it is crossed with."""
    names: tuple[str, ...]
    members: Ints
    """Each row's position in `names`."""
    reference: int
    contrast: Contrast
    dummies: tuple[str, ...] = ()
    """The table's columns for any of `columns` that is a folded category."""

    def take(self, rows: Ints) -> "Groups":
        return replace(self, members=self.members[rows])

    def against_reference(self, group: int) -> Contrast:
        names = (self.names[group], self.names[self.reference])
        return Contrast((group,), (self.reference,), names)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each array has one entry a usable row, in input order."""

    features: tuple[Feature, ...]
    """By name, unless a model names them. `schema.columns` has the table's order."""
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
    score_margins: Floats | None = None
    """In an audit of a vendor's score, how far it puts each row past its cut-off."""
    also_protected: tuple[Groups, ...] = ()
    """The attributes that get verdicts, but are not traced."""
    sources: tuple[Source, ...] = ()
    has_old_folds: bool = False
    """Releases 1 and 2 drew the folds from the numbers as they were typed."""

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
    def contents(self) -> Ints:
        """Equal for rows with equal features. As an order, it owes nothing to the file's."""
        return number_contents(self.values)

    @cached_property
    def draws(self) -> Ints:
        """Equal for rows that are not independent: one person's, and exact copies of one record.

        Ask the whole table, and then take rows: a sample hides which of them are copies.
        """
        columns = [*self.values.T, *self.context_values.T]
        return linked(self.persons, copies_of(columns, self.labels, self.persons))

    @cached_property
    def sides(self) -> Ints:
        """Each row's side of the objective's contrast: 0, 1, or `NO_GROUP` for neither."""
        if self.protected is None:
            return np.full(len(self), NO_GROUP)
        return self.protected.contrast.sides(self.protected.members)

    @property
    def members(self) -> Ints:
        """Each row's group of the traced attribute."""
        return self.protected.members if self.protected else self.sides

    @property
    def many_groups(self) -> tuple[str, ...]:
        """The groups' names, if there are more than the two sides can show."""
        names = self.protected.names if self.protected else ()
        return names if len(names) > 2 else ()

    @property
    def side_names(self) -> tuple[str, ...]:
        return self.protected.contrast.names if self.protected else ()

    @property
    def attributes(self) -> tuple[Groups, ...]:
        """Every protected attribute, the traced one first."""
        return (self.protected, *self.also_protected) if self.protected else ()

    def groups_of(self, attribute: str) -> Groups:
        """The traced attribute's, for a finding of release 2, which names none."""
        return next(each for each in self.attributes if attribute in ("", each.columns[0]))

    @property
    def protected_columns(self) -> tuple[str, ...]:
        names = (name for each in self.attributes for name in (*each.columns, *each.dummies))
        return tuple(dict.fromkeys(names))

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
            also_protected=tuple(each.take(rows) for each in self.also_protected),
            outcomes=None if self.outcomes is None else self.outcomes[rows],
            score_margins=None if self.score_margins is None else self.score_margins[rows],
            row_numbers=self.row_numbers[rows],
            persons=self.persons[rows],
            sources=tuple(each.take(rows) for each in self.sources),
            context_values=self.context_values[rows],
        )

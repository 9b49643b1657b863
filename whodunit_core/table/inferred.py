"""Records of what was inferred about a table's columns, or stated by the user."""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.table.links.link import LinkKind

Trait = Literal["sex", "race", "origin", "religion", "disability", "age", "marital", "family"]


@dataclass(frozen=True)
class ColumnCodes:
    """Values of a number that stand for a state, or are likely to."""

    column: str
    values: tuple[float, ...]
    rows: int
    """How many rows hold one of them."""
    likely: tuple[float, ...] = ()
    """Those of `values` that are still read as amounts, until the user sets them."""

    @property
    def states(self) -> tuple[float, ...]:
        return tuple(value for value in self.values if value not in self.likely)


@dataclass(frozen=True)
class ColumnLink:
    """A tie between columns that every plan keeps. A formula's derived column comes first."""

    kind: LinkKind
    columns: tuple[str, ...]
    rule: str
    """As the settings `links` and `drop_links` take it."""
    exceptions: int
    """How many of the table's rows break it."""


@dataclass(frozen=True)
class PersonalColumn:
    """A column that says who a person is. No plan should ask for its change unless allowed to."""

    column: str
    trait: Trait
    may_rise: bool = False
    """An age: it can be waited for."""


@dataclass(frozen=True)
class Inferred:
    codes: tuple[ColumnCodes, ...] = ()
    links: tuple[ColumnLink, ...] = ()
    personal: tuple[PersonalColumn, ...] = ()
    idle_links: tuple[str, ...] = ()
    """Rules that the user gave, which name a column that the model does not use."""

"""What was understood of a table's columns, or stated by the user."""

from dataclasses import dataclass
from typing import Literal

from whodunit_core.records.settings import ColumnKind, DecimalMark

NUMERIC_KINDS = ("number", "integer")
FEATURE_KINDS = (*NUMERIC_KINDS, "category")

LinkKind = Literal["dummies", "formula", "bound"]
Side = Literal["good", "bad", "ignored"]
Verdict = Literal["good", "bad", "open"]
"""An open outcome, such as "withdrawn", is no decision either way."""
Trait = Literal["sex", "race", "origin", "religion", "disability", "age", "marital", "family"]


@dataclass(frozen=True)
class ColumnProfile:
    """What was understood of a column. Totals rows and the like are not counted."""

    name: str
    kind: ColumnKind
    distinct: int
    missing: int
    commonest: tuple[tuple[str, int], ...]
    """Up to 50 values with their counts, commonest first."""
    decimal_mark: DecimalMark | None = None
    """None unless the column holds numbers."""
    ambiguous: bool = False
    """The other decimal mark reads the column too, with other values."""
    note: str = ""
    """What is worth knowing about how it was read; empty for a plain column."""
    is_weight: bool = False
    """It says how many people a row stands for, and nothing about the person."""
    out_of_range: bool = False
    """Its numbers are too large or too small to compute with."""

    @property
    def can_be_feature(self) -> bool:
        blank_level = self.kind == "category" and self.missing > 0
        set_apart = self.is_weight or self.out_of_range
        return self.kind in FEATURE_KINDS and not set_apart and self.distinct + blank_level > 1


@dataclass(frozen=True)
class OutcomeValue:
    """How one value of the outcome, or one side of a threshold, is counted."""

    value: str
    rows: int
    side: Side
    sounds: Verdict | None = None
    others: int = 0
    """Above 0 for the entry that stands for this many of the rarest values."""

    @property
    def doubtful(self) -> bool:
        """Its words say something other than how it is counted."""
        return self.side != "ignored" and self.sounds not in (None, self.side)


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
class ColumnOrder:
    """A category whose `levels` run from low to high. Its other values are `codes`."""

    column: str
    levels: tuple[str, ...]
    places: tuple[float, ...]
    """Where each level lies. A step's length is the difference."""
    codes: tuple[str, ...] = ()
    only_rises: bool = False
    """An age, unless the user gave it a rule or allowed its change."""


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
    orders: tuple[ColumnOrder, ...] = ()

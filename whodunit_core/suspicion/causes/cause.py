"""What every cause of suspicion has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeVar, cast

import numpy as np

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.settings import AuditConfig
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.predictions import Predictions
from whodunit_core.table.dataset import Dataset

FLAG_FROM = 0.5
SomeCause = TypeVar("SomeCause", bound="Cause")


class SuspectKind(NamedTuple):
    """How the suspects of one cause are named, explained and drawn."""

    name: str
    plural: str
    meaning: str = ""
    colour: str = "#D55E00"
    symbol: str = "circle"
    """One of Plotly's markers."""


@dataclass(frozen=True)
class Reason:
    """Evidence against a row, in words that a person can check against the table."""

    text: str
    cited: tuple[int, ...] = ()
    """The numbers of the other rows that it rests on."""
    expected: dict[str, str] = field(default_factory=dict)
    """From the name of each wrong cell's column to its likely value."""


@dataclass(frozen=True, eq=False)
class Inquiry:
    """A table under suspicion, with what all causes need to know of it."""

    dataset: Dataset
    config: AuditConfig
    contents: Ints
    """Equal for rows whose features are equal."""
    predictions: Predictions
    distinct: DistinctRows
    causes: "dict[type[Cause], Cause]" = field(default_factory=dict)
    """Those that have been scored so far."""

    def __getitem__(self, cause: type[SomeCause]) -> SomeCause:
        return cast(SomeCause, self.causes[cause])

    @cached_property
    def own_chance(self) -> Floats:
        """The models' chance of the label that each row has."""
        return np.where(self.dataset.labels, self.predictions.chance, 1 - self.predictions.chance)

    def outcome(self, row: int) -> str:
        return self.distinct.outcome(self.distinct.place[row])

    def own_chance_in_words(self, row: int) -> str:
        return (
            f"Models that never saw this row give its outcome, {self.outcome(row)}, a chance of "
            f"{chance_in_words(self.own_chance[row])}."
        )


class Cause(ABC):
    """One thing that can be wrong with a row. To add one, subclass this and name it in `CAUSES`."""

    kinds: ClassVar[tuple[SuspectKind, ...]]
    """What its suspects are called. Most causes have one."""

    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self.chance = self.score()

    @abstractmethod
    def score(self) -> Floats:
        """For each row, the chance that this is wrong with it."""

    @abstractmethod
    def reasons(self, rows: Ints) -> Iterator[Reason]:
        """One for each of these suspects, whose main cause this is."""

    def kind(self, likely: bool) -> SuspectKind:
        """Of a suspect that is, or is not, `likely` to be wrong."""
        return self.kinds[0]

    def remark(self, row: int) -> Reason | None:
        """What is said of a suspect whatever its main cause."""
        return None

    def notices(self) -> Iterator[Diagnostic]:
        """What the reader should know about the scores as a whole."""
        yield from ()


def chance_in_words(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"

"""What plans usually ask for, in the table's own units."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.table.feature import Feature
from whodunit_core.table.schema import Schema

MOST_CHANGES = 12


@dataclass(frozen=True)
class TypicalChange:
    """One way in which `plans` plans change a column."""

    column: str
    way: Literal["up", "down", "switch"]
    plans: int
    size: float | None = None
    """For a number: the median change among those plans. Half lie between `low` and `high`."""
    low: float | None = None
    high: float | None = None
    level: str | None = None
    """For a switch: the value that is asked for most often."""
    derived: bool = False
    """The column follows from others, and nobody changes it directly."""


@dataclass(frozen=True)
class TypicalPlan:
    plans: int
    columns: int
    """The median number of columns that a plan changes, without derived ones."""
    changes: tuple[TypicalChange, ...]
    """The commonest first."""


def typical_plan(schema: Schema, start: Floats, end: Floats) -> TypicalPlan | None:
    """`end` holds the plan that was found for each row of `start`. None if there is none."""
    if not len(start):
        return None
    derived = {link.columns[0] for link in schema.links if link.kind == "formula"}
    changes = [
        change
        for feature, before, after in zip(schema.features, start.T, end.T, strict=True)
        for change in _changes(feature, before, after, feature.name in derived)
    ]
    changes.sort(key=lambda change: (change.derived, -change.plans))
    own = [name not in derived for name in schema.names]
    columns = np.quantile((np.abs(end - start)[:, own] > 0).sum(1), 0.5, method="lower")
    return TypicalPlan(len(start), int(columns), tuple(changes[:MOST_CHANGES]))


def _changes(
    feature: Feature, before: Floats, after: Floats, derived: bool
) -> Iterator[TypicalChange]:
    steps = after - before
    if feature.is_category or feature.is_switch:
        if len(asked := after[np.abs(steps) > 0]):
            levels, counts = np.unique(asked, return_counts=True)
            level = feature.show(levels[counts.argmax()])
            yield TypicalChange(feature.name, "switch", len(asked), level=level, derived=derived)
        return
    ways: tuple[tuple[Literal["up", "down"], Floats], ...] = (("up", steps), ("down", -steps))
    for way, signed in ways:
        if len(sizes := signed[signed > 0]):
            low, size, high = np.quantile(sizes, [0.25, 0.5, 0.75], method="nearest").tolist()
            yield TypicalChange(feature.name, way, len(sizes), size, low, high, derived=derived)

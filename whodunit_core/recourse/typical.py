"""What plans usually ask for, in the table's own units."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np

from whodunit_core.records.arrays import Floats
from whodunit_core.records.estimates import TypicalChange, TypicalPlan
from whodunit_core.recourse.constraints import changed_cells
from whodunit_core.table.schema import Feature, Schema

MOST_CHANGES = 12


def typical_plan(
    schema: Schema, start: Floats, end: Floats, units: Floats | None = None
) -> TypicalPlan | None:
    """`end` holds the plan that was found for each row of `start`. None if there is none.

    `units` holds the change in each feature that costs 1.
    """
    if not len(start):
        return None
    changes = [
        change if units is None or change.size is None else replace(change, unit=float(units[j]))
        for j, (feature, before, after) in enumerate(
            zip(schema.features, start.T, end.T, strict=True)
        )
        for change in _changes(feature, before, after, feature.name in schema.derived)
    ]
    changes.sort(key=lambda change: (change.derived, -change.plans))
    own = [name not in schema.derived for name in schema.names]
    columns = np.quantile(changed_cells(start, end)[:, own].sum(1), 0.5, method="lower")
    return TypicalPlan(len(start), int(columns), tuple(changes[:MOST_CHANGES]))


def _changes(
    feature: Feature, before: Floats, after: Floats, derived: bool
) -> Iterator[TypicalChange]:
    steps = after - before
    if feature.is_category or feature.is_switch:
        if len(asked := after[changed_cells(before, after)]):
            levels, counts = np.unique(asked, return_counts=True)
            level = feature.show(levels[counts.argmax()])
            yield TypicalChange(feature.name, "switch", len(asked), level=level, derived=derived)
        return
    ways: tuple[tuple[Literal["up", "down"], Floats], ...] = (("up", steps), ("down", -steps))
    for way, signed in ways:
        if len(sizes := signed[signed > 0]):
            low, size, high = np.quantile(sizes, [0.25, 0.5, 0.75], method="nearest").tolist()
            yield TypicalChange(feature.name, way, len(sizes), size, low, high, derived=derived)

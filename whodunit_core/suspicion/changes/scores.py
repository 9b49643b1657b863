"""A batch as inputs for a linear model: a number's normal score, and a mark for each level."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.suspicion.cells import commonest, normal_scores
from whodunit_core.suspicion.changes.fields import Field, is_number

MOST_LEVELS = 16
MOST_SET_ASIDE = 0.02
"""A column with more of its cells set aside is left out. With fewer, their rows are."""
FOLDS = 3
FIT_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Scores:
    fields: tuple[Field, ...]
    new: Floats
    old: Floats
    owners: Ints
    """The position in `fields` of each input's column."""
    sound: Bools
    """The new rows with no cell set aside."""

    @classmethod
    def of(cls, fields: Sequence[Field]) -> "Scores | None":
        """None if no column is left."""
        kept = tuple(field for field in fields if np.isnan(field.new).mean() <= MOST_SET_ASIDE)
        if not kept:
            return None
        old = list(side_by_side(lambda field: inputs(field, field.old), kept))
        owners = np.repeat(np.arange(len(kept)), [each.shape[1] for each in old])
        sound = ~np.logical_or.reduce([np.isnan(field.new) for field in kept])
        points = np.hstack(old)
        if all(field.new is field.old for field in kept):
            return cls(kept, points, points, owners, sound)
        new = np.hstack([inputs(field, field.new) for field in kept])
        return cls(kept, new, points, owners, sound)

    def folds(self) -> Iterator[tuple[Ints, slice]]:
        """Old rows to fit on, and the rows of either side that this fit then judges."""
        rows = np.arange(len(self.old))
        for fold in range(FOLDS):
            checkpoint()
            others = rows[rows % FOLDS != fold]
            yield others[:: 1 + len(others) // FIT_ROWS], slice(fold, None, FOLDS)


def inputs(field: Field, cells: Floats) -> Floats:
    """(rows, inputs), on the scale of the column's old cells."""
    if field.role == "category":
        return (cells[:, None] == commonest(field.old, MOST_LEVELS)).astype(np.float32)
    old = np.sort(field.old[is_number(field.old)])
    score = np.where(is_number(cells), normal_scores(cells, old), 0.0)
    parts = [score] if len(old) == len(field.old) else [score, ~is_number(cells)]
    return np.column_stack(parts).astype(np.float32)

"""The slices of a batch: values of a column, ranges of a number, and runs of rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
from numpy.typing import ArrayLike

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.changes import Where
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.changes.fields import Batch, Field, Role, is_number

MOST_LEVELS = 200
FEW_NUMBERS = 64
"""A column of whole numbers with no more values than this may number branches or products."""
RANGES = 10
NOVEL_SHARE, NOVEL_ROWS = 0.1, 20


@dataclass(frozen=True, eq=False)
class Cut:
    """The rows that meet one condition. `old` is None if the reference has no such rows."""

    where: Where
    new: Bools
    old: Bools | None = None


@dataclass(frozen=True, eq=False)
class Slice:
    """Some new rows, and the old rows that they are compared with."""

    new: Bools
    old: Bools
    cuts: tuple[Cut, ...] = ()

    @classmethod
    def whole(cls, batch: Batch) -> "Slice":
        return cls(np.ones(len(batch), bool), np.ones(batch.old_rows, bool))

    @property
    def where(self) -> tuple[Where, ...]:
        return tuple(cut.where for cut in self.cuts)

    @property
    def columns(self) -> tuple[str | None, ...]:
        """None stands for the order of rows."""
        return tuple(cut.where.column for cut in self.cuts)

    def cut_by(self, cut: Cut) -> "Slice":
        old = self.old if cut.old is None else self.old & cut.old
        return Slice(self.new & cut.new, old, (*self.cuts, cut))

    def without(self, column: str | None, whole: "Slice") -> "Slice":
        return reduce(Slice.cut_by, (c for c in self.cuts if c.where.column != column), whole)

    def run(self, ends: Ints, batch: Batch) -> "Slice":
        """Its rows from one position up to another. That replaces a wider run."""
        inside = np.zeros(len(batch), bool)
        inside[ends[0] : ends[1]] = True
        first, last = batch.row_numbers[inside & self.new][[0, -1]].tolist()
        cuts = tuple(cut for cut in self.cuts if cut.where.column is not None)
        return replace(self, cuts=cuts).cut_by(Cut(Where(None, low=first, high=last), inside))


@dataclass(frozen=True, eq=False)
class Slicer:
    """Each row's level in one column. The last level, which is no slice, holds all other cells."""

    name: str
    new: Ints
    old: Ints
    levels: Floats
    """The cell of each level; for `ranges`, the cell at which it starts."""
    role: Role
    ranges: bool = False

    @property
    def size(self) -> int:
        return len(self.levels) + 1

    def cut(self, around: Slice, chosen: Ints, batch: Batch) -> Slice:
        """The part of a slice that has these levels, which for ranges must be adjacent."""
        chosen = np.sort(chosen)
        if self.ranges:
            ends = [None, *self.levels[1:].tolist(), None]
            condition = Where(self.name, low=ends[chosen[0]], high=ends[chosen[-1] + 1])
        else:
            shown = (batch.vocabulary.show(self.name, cell) for cell in self.levels[chosen])
            condition = Where(self.name, tuple(shown))
        inside = np.isin(np.arange(self.size), chosen)
        new, old = inside[self.new], inside[self.old]
        novel = batch.alone or self.is_novel(new.sum(), old.sum(), len(old) / len(new))
        return around.cut_by(Cut(condition, new, None if novel else old))

    def is_novel(self, new: ArrayLike, old: ArrayLike, old_for_each_new: float) -> Bools:
        """From counts of rows, the slices that have no past of their own, as a new month has none.

        They are compared with the slice around them. A value that is merely rare is not.
        """
        expected = np.multiply(new, old_for_each_new)
        many = (np.minimum(new, expected) >= NOVEL_ROWS) & (self.role == "category")
        return np.less(old, NOVEL_SHARE * expected) & (many | (self.role == "period"))

    @cached_property
    def novel(self) -> Bools:
        """For each level, whether it has no past of its own."""
        new, old = (np.bincount(side, minlength=self.size)[:-1] for side in (self.new, self.old))
        return self.is_novel(new, old, len(self.old) / len(self.new))

    def without(self, rows: Bools) -> "Slicer":
        return replace(self, new=np.where(rows, len(self.levels), self.new))


def slicers_of(fields: Sequence[Field], alone: bool) -> list[Slicer]:
    """Periods and categories come first, since a fault most often follows one of them."""
    order = {"period": 0, "category": 1, "amount": 2}
    fields = sorted(fields, key=lambda field: order[field.role])
    return [slicer for field in fields for slicer in _slicers(field, alone)]


def _slicers(field: Field, alone: bool) -> Iterator[Slicer]:
    numbers = np.unique(field.old[is_number(field.old)])
    if field.role != "amount" or (len(numbers) <= FEW_NUMBERS and not (numbers % 1).any()):
        # Among amounts, a blank or a new value is likelier a fault than a kind of row.
        cells = field.new[np.isin(field.new, numbers)] if field.role == "amount" else field.new
        levels = np.sort(commonest(cells, MOST_LEVELS))
        if len(levels) > 1:
            new, old = _level(field.new, levels), _level(field.old, levels)
            yield Slicer(field.name, new, old, levels, field.role)
    elif not alone:
        shares = np.arange(RANGES) / RANGES
        starts = np.unique(np.quantile(field.old[is_number(field.old)], shares, method="lower"))
        new, old = _range(field.new, starts), _range(field.old, starts)
        yield Slicer(field.name, new, old, starts, field.role, ranges=True)


def _level(cells: Floats, levels: Floats) -> Ints:
    places = np.searchsorted(levels, cells).clip(max=len(levels) - 1)
    return np.where(levels[places] == cells, places, len(levels)).astype(np.uint8)


def _range(cells: Floats, starts: Floats) -> Ints:
    places = np.searchsorted(starts[1:], cells, side="right")
    return np.where(is_number(cells), places, len(starts)).astype(np.uint8)

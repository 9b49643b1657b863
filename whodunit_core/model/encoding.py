"""From values in the user's units to the model's inputs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Feature, Schema


@dataclass(frozen=True, eq=False)
class Encoder:
    """Standardises numbers and one-hot encodes categories.

    A number's first input is its amount. One more follows for each of its codes, and for a blank:
    1 in a row that is in that state, where `fill` stands in for the amount.

    `scale` is also the unit of cost, so it comes from the whole table and is the same in every
    fold. `fill` comes from training rows only. Neither codes nor wild values count in `centre`,
    `scale`, `low` or `high`.
    """

    schema: Schema
    centre: Floats
    scale: Floats
    low: Floats
    high: Floats
    fill: Floats
    offsets: Ints
    """Feature j takes the inputs from `offsets[j]` up to `offsets[j + 1]`."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Encoder":
        pairs = zip(dataset.features, dataset.amounts.T, strict=True)
        centre, scale, low, high = np.array([_spread(*pair) for pair in pairs]).T.copy()
        offsets = np.cumsum([0, *(feature.width for feature in dataset.features)])
        return cls(dataset.schema, centre, scale, low, high, centre, offsets)

    def filling_from(self, training_values: Floats) -> "Encoder":
        """This encoder, with the training rows' medians standing in for missing numbers."""
        columns = [_known(column) for column in self.schema.amounts(training_values).T]
        medians = [
            np.quantile(known, 0.5, method="lower") if len(known) else centre
            for known, centre in zip(columns, self.centre, strict=True)
        ]
        return replace(self, fill=np.array(medians))

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.schema.features

    @property
    def is_category(self) -> Bools:
        return self.schema.is_category

    @property
    def width(self) -> int:
        return int(self.offsets[-1])

    def filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(self.schema.amounts(values)), self.fill, values)

    def encode(self, values: Floats) -> Floats:
        """(rows, features) to (rows, width), as float32."""
        filled, is_category = self.filled(values), self.is_category
        for column, low, high in self._tame_ranges:
            filled[:, column] = filled[:, column].clip(low, high)
        standard = ((filled - self.centre) / self.scale).astype(np.float32)
        if not is_category.any() and not self._states:
            return standard
        starts = self.offsets[:-1]
        points = np.zeros((len(values), self.width), np.float32)
        points[:, starts[~is_category]] = standard[:, ~is_category]
        ones = starts[is_category] + values[:, is_category].astype(np.intp)
        points.put(ones + np.arange(0, points.size, self.width)[:, None], 1)
        for place, column, state in self._states:
            cells = values[:, column]
            points[:, place] = np.isnan(cells) if np.isnan(state) else cells == state
        return points

    def inputs_of(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])

    @cached_property
    def _states(self) -> list[tuple[int, int, float]]:
        """The input, the column and the value of each code and blank."""
        return [
            (place, column, state)
            for column, feature in enumerate(self.features)
            for place, state in enumerate(
                [*feature.codes, *[np.nan] * feature.has_blanks], self.offsets[column] + 1
            )
        ]

    @cached_property
    def _tame_ranges(self) -> list[tuple[int, float, float]]:
        return [(column, *each.tame) for column, each in enumerate(self.features) if each.tame]


def _spread(feature: Feature, amounts: Floats) -> tuple[float, float, float, float]:
    """The centre, scale, least and greatest."""
    known = _known(amounts)
    if feature.tame:
        known = known[(feature.tame[0] <= known) & (known <= feature.tame[1])]
    if not len(known):
        return 0.0, 1.0, 0.0, 0.0
    centre = 0.0 if feature.is_category else known.mean()
    scale = 1.0 if feature.is_category or feature.is_switch else known.std() or 1.0
    return centre, scale, known.min(), known.max()


def _known(column: Floats) -> Floats:
    return column[~np.isnan(column)]

"""From values in the user's units to the model's inputs."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.table.dataset import Dataset, Feature


@dataclass(frozen=True, eq=False)
class Encoder:
    """Standardises numbers and one-hot encodes categories.

    `scale` is also the unit of cost, so it comes from the whole table and is the same in every
    fold. `fill`, which stands in for a missing number, comes from training rows only.
    """

    features: tuple[Feature, ...]
    is_category: Bools
    centre: Floats
    scale: Floats
    fill: Floats
    offsets: Ints
    """Feature j takes the inputs from `offsets[j]` up to `offsets[j + 1]`."""

    @classmethod
    def of(cls, dataset: Dataset) -> "Encoder":
        centre, scale = np.zeros(len(dataset.features)), np.ones(len(dataset.features))
        for column in np.flatnonzero(~dataset.is_category):
            known = _known(dataset.values[:, column])
            if len(known):
                centre[column], scale[column] = known.mean(), known.std() or 1.0
        offsets = np.cumsum([0, *(len(feature.levels) or 1 for feature in dataset.features)])
        return cls(dataset.features, dataset.is_category, centre, scale, centre, offsets)

    def filling_from(self, training_values: Floats) -> "Encoder":
        """This encoder, with the training rows' medians standing in for missing numbers."""
        columns = [_known(column) for column in training_values.T]
        medians = [
            np.quantile(known, 0.5, method="lower") if len(known) else centre
            for known, centre in zip(columns, self.centre, strict=True)
        ]
        return replace(self, fill=np.array(medians))

    @property
    def width(self) -> int:
        return int(self.offsets[-1])

    def filled(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), self.fill, values)

    def encode(self, values: Floats) -> Floats:
        """(rows, features) to (rows, width), as float32."""
        standard = ((self.filled(values) - self.centre) / self.scale).astype(np.float32)
        if not self.is_category.any():
            return standard
        starts = self.offsets[:-1]
        points = np.zeros((len(values), self.width), np.float32)
        points[:, starts[~self.is_category]] = standard[:, ~self.is_category]
        ones = starts[self.is_category] + values[:, self.is_category].astype(np.intp)
        np.put_along_axis(points, ones, 1.0, axis=1)
        return points

    def inputs_of(self, column: int) -> slice:
        return slice(self.offsets[column], self.offsets[column + 1])


def _known(column: Floats) -> Floats:
    return column[~np.isnan(column)]

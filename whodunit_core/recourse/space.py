"""The changes that a person may make, and what they cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import AuditConfig, ColumnRule, CostName
from whodunit_core.model.encoding import Encoder
from whodunit_core.table.dataset import Dataset

CONTINUOUS_DECIMALS = 6

COSTS: dict[CostName, Callable[[Floats, Floats], Floats]] = {
    "l1": lambda sizes, weights: sizes @ weights,
    "l2": lambda sizes, weights: np.sqrt(sizes**2 @ weights**2),
    "changes": lambda sizes, weights: (sizes > 0) @ weights,
}
"""From each column's change (in standard deviations; 1 for a category) and weight to a cost."""


@dataclass(frozen=True, eq=False)
class Space:
    """Each array has one entry a feature, but `open_inputs` has one for each model input."""

    cost_name: CostName
    is_category: Bools
    scale: Floats
    weights: Floats
    ticks: Floats
    """Permitted values in one unit: 1 for whole numbers, 100 for two decimals."""
    low: Floats
    high: Floats
    may_rise: Bools
    may_fall: Bools
    open_inputs: Bools
    """False for a level that no row may move to."""

    @classmethod
    def of(cls, dataset: Dataset, encoder: Encoder, config: AuditConfig) -> "Space":
        fixed = ColumnRule(direction="fixed")
        rules = [fixed if each.fixed else config.rule_for(each.name) for each in dataset.features]
        decimals = np.array([feature.decimals for feature in dataset.features])
        if config.continuous:
            decimals = np.maximum(decimals, CONTINUOUS_DECIMALS)
        ticks = np.where(dataset.is_category, 1.0, 10.0**decimals)
        low = np.fmax(encoder.low, np.array([rule.low for rule in rules], float))
        high = np.fmin(encoder.high, np.array([rule.high for rule in rules], float))
        open_inputs = np.ones(encoder.width, bool)
        for offset, feature in zip(encoder.offsets, dataset.features, strict=False):
            open_inputs[[offset + level for level in feature.placeholders]] = False
        return cls(
            cost_name=config.cost,
            is_category=dataset.is_category,
            scale=encoder.scale,
            weights=np.array([rule.weight for rule in rules], float),
            ticks=ticks,
            # Rounded first, so that 0.29 × 100 = 28.999… does not lose the range's end.
            low=np.ceil(np.round(low * ticks, 3)) / ticks,
            high=np.floor(np.round(high * ticks, 3)) / ticks,
            may_rise=np.array([rule.direction in ("any", "up") for rule in rules]),
            may_fall=np.array([rule.direction in ("any", "down") for rule in rules]),
            open_inputs=open_inputs,
        )

    @property
    def least_cost(self) -> float:
        """What the smallest change costs: nothing, if a number can move by a little."""
        flat = self.is_category | (self.cost_name == "changes")
        return float(min((self.weights * flat)[self.may_rise | self.may_fall], default=0))

    def move(self, start: Floats, wanted: Floats) -> Floats:
        """Go from `start` towards `wanted` as far as the rules allow; a blank cell stays blank.

        A changed number lands on the column's grid and inside its range, even if it began outside.
        """
        rounded = np.round(wanted * self.ticks) / self.ticks
        target = np.clip(rounded, self.low, self.high)
        rises = (wanted > start) & (rounded > start) & (target > start) & self.may_rise
        falls = (wanted < start) & (rounded < start) & (target < start) & self.may_fall
        return np.where((rises | falls) & (self.low <= self.high), target, start)

    def sizes(self, start: Floats, end: Floats) -> Floats:
        """How far each column moves, in standard deviations; 1 for a change of category."""
        distance = np.nan_to_num(np.abs(end - start) / self.scale)
        return np.where(self.is_category, distance > 0, distance)

    def cost(self, start: Floats, end: Floats) -> Floats:
        return COSTS[self.cost_name](self.sizes(start, end), self.weights)

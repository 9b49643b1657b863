"""How far each column may move by itself: its direction, its range and its grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig, ColumnRule
from whodunit_core.model.encoding import Encoder
from whodunit_core.table.feature import Feature

CONTINUOUS_DECIMALS = 6


@dataclass(frozen=True, eq=False)
class Limits:
    """Each array has one entry a column."""

    ticks: Floats
    """Permitted values in one unit: 1 for whole numbers, 100 for two decimals."""
    low: Floats
    high: Floats
    may_rise: Bools
    may_fall: Bools

    @classmethod
    def of(cls, encoder: Encoder, config: AuditConfig) -> "Limits":
        rules = [rule_of(feature, config) for feature in encoder.features]
        decimals = np.array([feature.decimals for feature in encoder.features])
        if config.continuous:
            decimals = np.maximum(decimals, CONTINUOUS_DECIMALS)
        whole = [feature.is_category or feature.is_switch for feature in encoder.features]
        ticks = np.where(whole, 1.0, 10.0**decimals)
        asked = np.array([(rule.low, rule.high) for rule in rules], float).T
        low, high = np.fmax(encoder.low, asked[0]), np.fmin(encoder.high, asked[1])
        # A range narrows the table's own. One that lies wholly outside it is taken as it stands.
        outside = low > high
        low = np.where(outside, np.fmin(*asked), low)
        high = np.where(outside, np.fmax(*asked), high)
        return cls(
            ticks=ticks,
            # Rounded first, so that 0.29 × 100 = 28.999… does not lose the range's end.
            low=np.ceil(np.round(low * ticks, 3)) / ticks,
            high=np.floor(np.round(high * ticks, 3)) / ticks,
            may_rise=np.array([rule.direction in ("any", "up") for rule in rules]),
            may_fall=np.array([rule.direction in ("any", "down") for rule in rules]),
        )

    def take(self, columns: Ints | Sequence[int] | int) -> "Limits":
        arrays: tuple[np.ndarray, ...] = (
            self.ticks,
            self.low,
            self.high,
            self.may_rise,
            self.may_fall,
        )
        return Limits(*(array.take(columns) for array in arrays))

    def move(self, start: Floats, wanted: Floats) -> Floats:
        """Go from `start` towards `wanted` as far as is allowed; a blank cell stays blank.

        A changed number lands on the column's grid and inside its range, even if it began outside.
        """
        rounded = np.round(wanted * self.ticks) / self.ticks
        target = np.clip(rounded, self.low, self.high)
        rises = (wanted > start) & (rounded > start) & (target > start) & self.may_rise
        falls = (wanted < start) & (rounded < start) & (target < start) & self.may_fall
        return np.where((rises | falls) & (self.low <= self.high), target, start)

    def allows(self, start: Floats, end: Floats) -> Bools:
        """Whether each change goes a permitted way, and no further out of range than it began."""
        rises = self.may_rise & (end > start) & (end <= self.high)
        return rises | (self.may_fall & (end < start) & (end >= self.low)) | (end == start)


def rule_of(feature: Feature, config: AuditConfig) -> ColumnRule:
    """A set of dummies has the greatest of their weights; `switches` holds their other rules."""
    if feature.fixed:
        return ColumnRule(direction="fixed")
    if not feature.flags:
        return config.rule_for(feature.name)
    weight = max(config.rule_for(column).weight for column in feature.columns)
    return ColumnRule(
        direction="any" if switches(feature, config).any() else "fixed", weight=weight
    )


def switches(feature: Feature, config: AuditConfig) -> Bools:
    """(levels, levels): whether a category may go from one to the other."""
    levels = np.arange(len(feature.levels))
    allowed = ~np.isin(levels, feature.placeholders) & (levels != levels[:, None])
    for column, flags in zip(feature.columns, np.array(feature.flags).T, strict=False):
        rule = config.rule_for(column)
        if rule.direction in ("fixed", "down") or (rule.high is not None and rule.high < 1):
            allowed &= flags[:, None] | ~flags
        if rule.direction in ("fixed", "up") or (rule.low or 0) > 0:
            allowed &= ~flags[:, None] | flags
    return allowed

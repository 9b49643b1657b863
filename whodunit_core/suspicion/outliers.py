"""Numbers that are far from what the rest of their row points to, and the slip that would do it.

On each side of each column, the tail of the honest residuals is continued from three of their
quantiles, as a generalised Pareto distribution (Pickands' estimate). A slipped cell can land
anywhere. The share of such cells is fitted to the column.

Residuals are taken on a logarithmic scale, where a slip of one factor is always the same step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import genpareto

from whodunit_core.reading.text import words
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import evenly, in_chunks
from whodunit_core.suspicion.regression import Regression, number_groups
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Feature
from whodunit_core.table.traits import FEW_NUMBERS

DECIMAL_POINT = "a slipped decimal point"
SWAP = "two values swapped"
POWERS = 10.0 ** np.array([-4, -3, -2, -1, 1, 2, 3, 4])
TAILS = np.array([0.27, 0.09, 0.03])
"""The shares of residuals beyond the three quantiles. So slips must be rarer than the last."""
NARROWEST_TAIL = 0.03
"""Ties would make it zero."""
SLIP_DENSITY = 0.1
"""Of a slipped cell's logarithm: it lands within a factor of about 150 either way."""
USUAL_SHARE = 1e-3
"""Of rows with a bad cell, before the table is seen."""
FEWEST_ROWS = 50
WORTH_REPAIRING = 0.2
FITS = 3.0
"""A repaired cell's residual must be within this many times the usual size."""
WIDEST = np.log(10) / 2 / FITS
"""Where residuals are usually larger, some power of ten would fit any number at all."""
EM_STEPS = 10

# Without any one of these, `benchmarks.restraint` flags more honest cells.
LIGHTEST_SHAPE = 0.1
LEAST_SLIP = np.log(1.8)
FEWEST_STEPS = 20
"""Between values this small, in units of the last digit, a large ratio is an ordinary step."""
COMMON = 0.002
"""A value that this share of the rows have is no slip."""
FARTHEST = 4.0
"""In standard deviations. A number past this says no more about the rest of its row."""


@dataclass(frozen=True)
class BadCell:
    chance: float
    expected: dict[int, float]
    """The likely value of the wrong column, or of two that were swapped, by position."""
    slip: str = ""
    """The mistake that would turn those values into the row's, if a common one does."""
    link: str = ""
    """The link that the row breaks, if any."""


@dataclass(frozen=True, eq=False)
class LogScale:
    """Linear up to each column's knee, and logarithmic from there."""

    knee: Floats
    skips_zero: Bools
    """Among amounts that cannot be negative, zero means "none", and is taken as a blank."""

    @classmethod
    def of(cls, cells: Floats) -> "LogScale":
        signed = np.nanmin(cells, axis=0) < 0
        small, large = np.nanquantile(np.where(cells, np.abs(cells), np.nan), [0.1, 0.85], axis=0)
        return cls(np.where(signed, large, small / 4), ~signed)

    def __call__(self, cells: Floats) -> Floats:
        return np.arcsinh(np.where(self.skips_zero & (cells == 0), np.nan, cells) / self.knee)


@dataclass(frozen=True, eq=False)
class LogRegression:
    columns: Ints
    scale: LogScale
    centre: Floats
    spread: Floats
    regression: Regression

    @classmethod
    def fit(cls, values: Floats, columns: Ints, is_category: Bools) -> "LogRegression":
        scale = LogScale.of(values[:, columns])
        logs = scale(values[:, columns])
        low, centre, high = np.nanquantile(logs, [0.05, 0.5, 0.95], axis=0)
        spread = ((high - low) / 3.3).clip(1e-9)
        tame = ((logs - centre) / spread).clip(-FARTHEST, FARTHEST)
        return cls(columns, scale, centre, spread, Regression.fit(tame, values, is_category))

    @property
    def noise(self) -> Floats:
        return self.regression.noise * self.spread

    def residuals(self, values: Floats) -> Floats:
        """For each of `columns`, the log of its value over the expected one; NaN for a blank."""
        standard = (self.scale(values[:, self.columns]) - self.centre) / self.spread
        tame = standard.clip(-FARTHEST, FARTHEST)
        # One wild cell must not make the others look wrong, and is right if they are as wild.
        alone = self.regression.residuals(tame, values) + standard - tame
        together = self.regression.residuals(standard, values)
        return np.where(np.abs(together) < np.abs(alone), together, alone) * self.spread

    def expected(self, row: Floats) -> Floats:
        logs = self.scale(row[self.columns]) - self.residuals(row[None])[0]
        return np.sinh(logs) * self.scale.knee


def find_outliers(dataset: Dataset) -> dict[int, BadCell]:
    """By the row's position."""
    values, found = dataset.amounts, dict[int, BadCell]()
    sample, features = values[evenly(len(values))], dataset.features
    for group in number_groups(dataset):
        # A derived cell answers to its formula alone, and is no second witness against its inputs.
        free = (at for at in group if features[at].name not in dataset.schema.derived)
        columns = np.array([at for at in free if _is_amount(features[at], sample[:, at])], int)
        if not len(columns):
            continue
        fit = LogRegression.fit(sample, columns, dataset.is_category)
        residuals = _residuals(fit, values)
        suspects: dict[int, dict[int, float]] = {}
        for at, column in enumerate(columns):
            prior = USUAL_SHARE / len(dataset.features)
            chances = _chances(residuals[:, at], values[:, column], prior)
            larger = np.abs(values[:, column]) * np.exp(-residuals[:, at].clip(-20, 0))
            chances *= larger * 10.0 ** dataset.features[column].decimals >= FEWEST_STEPS
            for row in np.flatnonzero(chances >= WORTH_REPAIRING).tolist():
                suspects.setdefault(row, {})[at] = float(chances[row])
        steps = {at: _step(features[at], sample[:, at]) for at in columns.tolist() if suspects}
        for row, by_cell in suspects.items():
            if row not in found or max(by_cell.values()) > found[row].chance:
                found[row] = _repaired(fit, values[row], by_cell, steps)
    return found


def _residuals(fit: LogRegression, values: Floats) -> Floats:
    return in_chunks(lambda some: fit.residuals(values[some]).astype(np.float32), len(values))


def _is_amount(feature: Feature, cells: Floats) -> bool:
    amounts = cells[~np.isnan(cells) & (cells != 0)]
    if len(amounts) < FEWEST_ROWS or words(feature.name)[-1:] in (["code"], ["id"], ["type"]):
        return False
    return bool(np.ptp(np.quantile(amounts, [0.1, 0.9])) > 0)


def _step(feature: Feature, cells: Floats) -> float:
    """What all the column's values are multiples of, such as 0.01 or 5,000."""
    units = np.abs(cells[~np.isnan(cells)] * 10.0**feature.decimals).round()
    return float(np.gcd.reduce(units[units < 2**53].astype(int)) or 1) / 10.0**feature.decimals


def _chances(residuals: Floats, cells: Floats, prior: float) -> Floats:
    """For each cell of a column, the chance that it slipped."""
    checkpoint()
    known, ratio = residuals[~np.isnan(residuals)], np.zeros(len(cells))
    for side in (1, -1):
        inner, middle, outer = np.quantile(side * known[evenly(len(known))], 1 - TAILS)
        growth = (outer - middle + NARROWEST_TAIL) / (middle - inner + NARROWEST_TAIL)
        shape = max(np.log(growth) / np.log(3), LIGHTEST_SHAPE)
        scale = max((outer - middle) * shape / (1 - 3**-shape), NARROWEST_TAIL)
        beyond = np.flatnonzero(side * residuals > max(outer, LEAST_SLIP))
        honest = TAILS[-1] * genpareto.pdf(side * residuals[beyond], shape, outer, scale)
        ratio[beyond] = SLIP_DENSITY / honest.clip(1e-30)
    far, ordered = np.flatnonzero(ratio > 1), np.sort(cells[evenly(len(cells))])
    equals = np.searchsorted(ordered, cells[far], "right") - np.searchsorted(ordered, cells[far])
    far = far[equals <= max(2, COMMON * len(ordered))]
    if len(levels := np.unique(ordered[~np.isnan(ordered)])) <= 2 * FEW_NUMBERS:
        # These may be codes, whose sizes mean nothing: 44 is no stranger beside 41 and 43.
        far = far[np.isclose(levels, cells[far, None], rtol=0.1, atol=0).sum(axis=1) < 2]
    chances, share = np.zeros(len(cells)), np.full(len(far), prior)
    for _ in range(EM_STEPS):
        chances[far] = share * ratio[far] / (share * ratio[far] + 1)
        # A cell does not vouch for itself.
        share = prior + (chances[far].sum() - chances[far]) / len(cells)
    return chances


def _repaired(
    fit: LogRegression, row: Floats, chances: dict[int, float], steps: dict[int, float]
) -> BadCell:
    """A slip is named only if undoing it makes the row fit, where that is no matter of course."""
    checkpoint()
    before = np.abs(fit.residuals(row[None])[0]) / fit.noise
    misfits, chance = fit.columns[before > FITS].tolist(), max(chances.values())
    repairs: list[tuple[dict[int, float], str]] = []
    for place in chances:
        at = int(fit.columns[place])
        repairs += [({at: row[o], o: row[at]}, SWAP) for o in misfits if row[o] != row[at]]
        moved = row[at] * POWERS
        on_grid = np.isclose(moved, (moved / steps[at]).round() * steps[at], rtol=1e-9, atol=0)
        if fit.noise[place] < WIDEST:
            repairs += [({at: value}, DECIMAL_POINT) for value in moved[on_grid]]
    tried = np.tile(row, (len(repairs), 1))
    for trial, (changes, _) in zip(tried, repairs, strict=True):
        trial[list(changes)] = list(changes.values())
    after = np.abs(np.nan_to_num(fit.residuals(tried))) / fit.noise
    fits = (after * (tried != row)[:, fit.columns]).max(axis=1) <= FITS
    if not fits.any():
        worst = max(chances, key=before.__getitem__)
        return BadCell(chance, {int(fit.columns[worst]): float(f"{fit.expected(row)[worst]:.3g}")})
    cost = (after.clip(max=FARTHEST) ** 2).sum(axis=1)
    return BadCell(chance, *repairs[np.where(fits, cost, np.inf).argmin()])

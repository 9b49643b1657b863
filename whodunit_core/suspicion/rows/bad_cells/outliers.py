"""Numbers that are far from what the rest of their row points to, and the slip that would do it.

On each side of each column, the tail of the honest residuals is continued from three of their
quantiles, as a generalised Pareto distribution (Pickands' estimate). A slipped cell can land
anywhere. The share of such cells is fitted to the column.
"""

import numpy as np
from scipy.stats import genpareto

from whodunit_core.arrays import Floats
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.bad_cells.record import DECIMAL_POINT, MULTIPLIERS, SWAP, BadCell
from whodunit_core.suspicion.rows.bad_cells.scale import FARTHEST, LogRegression
from whodunit_core.suspicion.rows.regression import evenly, in_chunks, number_groups
from whodunit_core.table.dataset import Dataset

TAILS = np.array([0.27, 0.09, 0.03])
"""The shares of residuals beyond the three quantiles. So slips must be rarer than the last."""
LIGHTEST_SHAPE, NARROWEST_TAIL = 0.1, 0.03
LEAST_SLIP = np.log(1.8)
SLIP_DENSITY = 0.1
"""Of a slipped cell's logarithm: it lands within a factor of about 150 either way."""
USUAL_SHARE = 1e-3
"""Of rows with a bad cell, before the table is seen."""
FEWEST_ROWS, FEWEST_VALUES = 50, 8
FEWEST_STEPS = 20
"""Between values this small, in units of the last digit, a large ratio is an ordinary step."""
COMMON = 0.002
"""A value that this share of the rows have is no slip."""
WORTH_REPAIRING = 0.2
FITS = 3.0
"""A repaired cell's residual must be within this many times the usual size."""
EM_STEPS = 10


def find_outliers(dataset: Dataset) -> dict[int, BadCell]:
    """By the row's position."""
    values, found = dataset.amounts, dict[int, BadCell]()
    sample = values[evenly(len(values))]
    for group in number_groups(dataset):
        columns = np.array([at for at in group if _is_amount(sample[:, at])], int)
        if not len(columns):
            continue
        fit = LogRegression.fit(sample, columns, dataset.is_category)
        residuals = _residuals(fit, values)
        doubted: dict[int, dict[int, float]] = {}
        for at, column in enumerate(columns):
            prior = USUAL_SHARE / len(dataset.features)
            chances = _chances(residuals[:, at], values[:, column], prior)
            larger = np.abs(values[:, column]) * np.exp(-residuals[:, at].clip(-20, 0))
            chances *= larger * 10.0 ** dataset.features[column].decimals >= FEWEST_STEPS
            for row in np.flatnonzero(chances >= WORTH_REPAIRING).tolist():
                doubted.setdefault(row, {})[at] = float(chances[row])
        for row, by_cell in doubted.items():
            if row not in found or max(by_cell.values()) > found[row].chance:
                found[row] = _repaired(fit, values[row], by_cell)
    return found


def _residuals(fit: LogRegression, values: Floats) -> Floats:
    return in_chunks(lambda some: fit.residuals(values[some]).astype(np.float32), len(values))


def _is_amount(cells: Floats) -> bool:
    amounts = cells[~np.isnan(cells) & (cells != 0)]
    if len(amounts) < FEWEST_ROWS or len(np.unique(amounts)) < FEWEST_VALUES:
        return False
    return bool(np.ptp(np.quantile(amounts, [0.1, 0.9])) > 0)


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
    chances, share = np.zeros(len(cells)), np.full(len(far), prior)
    for _ in range(EM_STEPS):
        chances[far] = share * ratio[far] / (share * ratio[far] + 1)
        # A cell does not vouch for itself.
        share = prior + (chances[far].sum() - chances[far]) / len(cells)
    return chances


def _repaired(fit: LogRegression, row: Floats, chances: dict[int, float]) -> BadCell:
    """Undo each slip in each doubted cell, and take the one that leaves the row fitting best."""
    checkpoint()
    before = fit.residuals(row[None])[0] / fit.noise
    known, chance = fit.columns[~np.isnan(before)].tolist(), max(chances.values())
    repairs: list[tuple[dict[int, float], str]] = []
    for at in fit.columns[list(chances)].tolist():
        repairs += [({at: row[at] * factor}, slip) for factor, slip in MULTIPLIERS]
        repairs += [({at: row[o], o: row[at]}, SWAP) for o in known if row[o] != row[at]]
    tried = np.tile(row, (len(repairs), 1))
    for trial, (changes, _) in zip(tried, repairs, strict=True):
        trial[list(changes)] = list(changes.values())
    after = np.abs(np.nan_to_num(fit.residuals(tried))) / fit.noise
    fits = (after * (tried != row)[:, fit.columns]).max(axis=1) <= FITS
    if not fits.any():
        worst = max(chances, key=lambda at: abs(before[at]))
        return BadCell(chance, {int(fit.columns[worst]): fit.expected(row)[worst]})
    # Twice the log of how much rarer each slip is than a decimal point's.
    rarity = {DECIMAL_POINT: 0.0, SWAP: 2 * np.log(len(known))}
    cost = (after.clip(max=FARTHEST) ** 2).sum(axis=1) + [rarity.get(s, 3.0) for _, s in repairs]
    return BadCell(chance, *repairs[np.where(fits, cost, np.inf).argmin()])

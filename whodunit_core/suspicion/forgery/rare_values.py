"""Evidence of forgery in a row's own values: ones that are rare alone, or rare together."""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtr

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import chunks, commonest, evenly, normal_scores
from whodunit_core.suspicion.forgery.evidence import Evidence
from whodunit_core.suspicion.matching import background
from whodunit_core.suspicion.regression import Regression, number_groups

REACH = 6
"""A value is compared with this many different values on each side of it."""
STEPS = np.array([1, 5, 10, 50, 100, 500, 1_000, 10_000])
"""The round steps that a column may keep to, in units of its last digit."""
WORTH_SAYING = 2.5
"""In standard deviations of the residual."""
LEVELS, RANGES = 18, 7
"""A column is cut into its `LEVELS` commonest values, or else into ranges of equal share."""
UNKNOWN = LEVELS
"""The bin of blanks, codes and rare categories, which is no evidence."""
MOST_COLUMNS, CHOOSING_ROWS = 60, 3_000
PAIRS_A_COLUMN = 2
"""With all pairs, `benchmarks.detection` loses a little of "typical"."""


class OffGrid(Evidence):
    """Values that fall between a column's usual ones, as arithmetic on real rows leaves them."""

    name = "off-grid"
    title = "Values off the grid"
    measures = ("rarest", "rarity", "unround")

    def measure(self) -> list[Floats]:
        dataset = self.rows.dataset
        rarest, rarity, unround = np.zeros((3, len(dataset)))
        self._column = np.zeros(len(dataset), np.intp)
        self._counted: dict[int, tuple[Floats, Ints]] = {}
        for column in np.flatnonzero(~dataset.is_category).tolist():
            checkpoint()
            known = np.flatnonzero(~np.isnan(dataset.amounts[:, column]))
            if not len(known):
                continue
            values, place, counts = np.unique(
                dataset.amounts[known, column], return_inverse=True, return_counts=True
            )
            rare = _rarity(counts)[place]
            self._column[known[rare > rarest[known]]] = column
            rarest[known] = np.maximum(rarest[known], rare)
            rarity[known] += rare
            unround[known] += _unroundness(values, counts, dataset.features[column].decimals)[place]
        return [rarest, rarity, unround]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < 1:
            return ""
        dataset, column = self.rows.dataset, int(self._column[row])
        cells = dataset.amounts[:, column]
        if column not in self._counted:
            self._counted[column] = np.unique(cells[~np.isnan(cells)], return_counts=True)
        values, counts = self._counted[column]
        at = int(np.searchsorted(values, cells[row]))
        sides = np.arange(max(at - REACH, 0), at), np.arange(at + 1, len(values))[:REACH]
        beside = " and ".join(
            f"{dataset.features[column].show(values[common])} in {counts[common]:,}"
            for common in (side[counts[side].argmax()] for side in sides)
        )
        rows = "this row alone" if counts[at] == 1 else f"{counts[at]:,} rows"
        return (
            f"{self.rows.cell(row, column)} is off the column's usual values: it is found in "
            f"{rows}, but {beside}."
        )


def _rarity(counts: Ints) -> Floats:
    """The log of how much commoner values are on both sides, for each value in rising order."""
    windows = sliding_window_view(np.pad(counts.astype(float), REACH), REACH)
    # The count of the value that a row in the window has, so that strays do not dilute it.
    typical = np.einsum("ij,ij->i", windows, windows) / windows.sum(axis=1).clip(1)
    beside = np.minimum(typical[: len(counts)], typical[REACH + 1 :])
    return np.log((beside + 1) / (counts + 1)).clip(0)


def _unroundness(values: Floats, counts: Ints, decimals: int) -> Floats:
    """The log of how much likelier a value's last digits are by chance than in this column."""
    digits = np.round(values * 10.0**decimals)
    roundest = sum(digits % step == 0 for step in STEPS[1:])
    by_chance = -np.diff(1 / STEPS, append=0)
    seen = np.bincount(roundest, counts * (values != 0), len(STEPS)) + 5 * by_chance
    # Damped, as any one cell of a forged row may have been copied.
    ratio = 0.5 + 0.5 * by_chance * seen.sum() / seen
    return np.log(ratio)[roundest] * (values != 0)


class Residuals(Evidence):
    """Numbers that are ordinary one by one, but do not fit the rest of their row.

    They are judged by rank, as in a Gaussian copula, which suits any rising relation; and as they
    stand, which suits sums and differences.
    """

    name = "residuals"
    title = "Cells that do not fit"
    measures = ("worst", "by rank", "worst by size", "by size", "extremity", "isolation")

    def measure(self) -> list[Floats]:
        dataset, count = self.rows.dataset, len(self.rows)
        worst, total = np.zeros((2, 2, count))
        extremity, self._expected = np.zeros((2, count))
        self._column = np.zeros(count, np.intp)
        sample = dataset.amounts[evenly(count)]
        for group in number_groups(dataset):
            ladders = [np.sort(cells[~np.isnan(cells)]) for cells in sample[:, group].T]
            for way, scale in enumerate((_normal_scores, _standardised)):
                fit = Regression.fit(scale(sample[:, group], ladders), sample, dataset.is_category)
                for some in chunks(count):
                    numbers = scale(dataset.amounts[some, group], ladders)
                    residuals = fit.residuals(numbers, dataset.amounts[some])
                    numbers, surprise = np.nan_to_num(numbers), np.abs(residuals) / fit.noise
                    # The log of how much likelier the cells are if they ignore one another.
                    ratio = _cost(surprise) + np.log(fit.noise) - _cost(numbers)
                    total[way, some] += (ratio - ratio.mean(axis=0)).sum(axis=1)
                    surprise *= np.sqrt(1 - np.minimum(fit.noise, 1) ** 2)
                    if way == 0:
                        extremity[some] += (numbers**2 - (numbers**2).mean(axis=0)).sum(axis=1)
                        for at, ladder in enumerate(ladders):
                            new = surprise[:, at] > worst[0, some]
                            share = ndtr(numbers[new, at] - residuals[new, at])
                            rung = (share * len(ladder)).astype(int).clip(0, len(ladder) - 1)
                            self._expected[some][new] = ladder[rung]
                            self._column[some][new] = group[at]
                            worst[0, some][new] = surprise[new, at]
                    else:
                        worst[1, some] = np.maximum(worst[1, some], surprise.max(axis=1))
        isolation = self.rows.copy_similarity - background(self.rows.matches.similarity)
        size = np.sqrt(len(dataset.features))
        return [
            worst[0],
            total[0],
            worst[1],
            total[1],
            extremity / size,
            np.nan_to_num(isolation) / size,
        ]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < WORTH_SAYING:
            return ""
        column = self._column[row]
        expected = self.rows.dataset.features[column].show(self._expected[row])
        return (
            f"{self.rows.cell(row, column)} does not fit the rest of the row, which points to "
            f"about {expected}."
        )


def _normal_scores(cells: Floats, ladders: list[Floats]) -> Floats:
    return np.column_stack([normal_scores(*pair) for pair in zip(cells.T, ladders, strict=True)])


def _standardised(cells: Floats, ladders: list[Floats]) -> Floats:
    return (cells - [each.mean() for each in ladders]) / [each.std() for each in ladders]


def _cost(standard: Floats) -> Floats:
    """Minus the log density of Student's t with 4 degrees of freedom, but for a constant."""
    return 2.5 * np.log1p(standard**2 / 4)


class RarePair(Evidence):
    """Two cells that are common apart and rare together. Unlike a regression, this suits
    categories, and relations of any shape.
    """

    name = "rare-pair"
    title = "A rare pair of values"
    measures = ("rarest", "all")

    def measure(self) -> list[Floats]:
        dataset, count = self.rows.dataset, len(self.rows)
        columns = range(min(len(dataset.features), MOST_COLUMNS))
        self._bins = [_binned(dataset.amounts[:, at], dataset.is_category[at]) for at in columns]
        sample = [bins[evenly(count, CHOOSING_ROWS)] for bins in self._bins]
        counts = {(a, b): _crossed(sample[a], sample[b]) for a, b in combinations(columns, 2)}
        dependence = {pair: -(seen * _surprise(seen)).sum() for pair, seen in counts.items()}
        pairs = sorted((p for p in dependence if dependence[p] > 0), key=lambda p: -dependence[p])
        self._counts = {
            (a, b): _crossed(self._bins[a], self._bins[b])
            for a, b in pairs[: PAIRS_A_COLUMN * len(columns)]
        }
        rarest, total = np.zeros((2, count))
        self._pair = np.zeros((count, 2), np.int16)
        for (a, b), seen in self._counts.items():
            surprise = _surprise(seen)[self._bins[a], self._bins[b]]
            self._pair[surprise > rarest] = a, b
            rarest, total = np.maximum(rarest, surprise), total + surprise - surprise.mean()
        return [rarest, total]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < 1:
            return ""
        a, b = self._pair[row].tolist()
        seen, first, second = self._counts[a, b], self._bins[a][row], self._bins[b][row]
        return (
            f"Values like {self.rows.cell(row, a)} and {self.rows.cell(row, b)} seldom go "
            f"together: {seen[first, second]:,} of the rows have both, where chance would give "
            f"{seen[first].sum() * seen[:, second].sum() / seen.sum():,.0f}."
        )


def _binned(cells: Floats, is_category: bool) -> Ints:
    checkpoint()
    sample = cells[evenly(len(cells))]
    common = np.sort(commonest(sample, LEVELS))
    if not len(common):
        return np.full(len(cells), UNKNOWN, np.int16)
    if is_category or len(common) < LEVELS:
        at = np.searchsorted(common, cells).clip(max=len(common) - 1)
        return np.where(common[at] == cells, at, UNKNOWN).astype(np.int16)
    edges = np.nanquantile(sample, np.arange(1, RANGES) / RANGES, method="lower")
    at = np.searchsorted(edges, cells, "right")
    return np.where(np.isnan(cells), UNKNOWN, at).astype(np.int16)


def _crossed(first: Ints, second: Ints) -> Ints:
    """How many rows have each pair of bins."""
    checkpoint()
    size = UNKNOWN + 1
    seen = np.bincount(first * size + second, minlength=size**2).reshape(size, size)
    seen[UNKNOWN] = seen[:, UNKNOWN] = 0
    return seen


def _surprise(seen: Ints) -> Floats:
    """For each pair, the log of how many other rows would share it by chance, over how many do."""
    others = np.outer((seen.sum(axis=1) - 1).clip(0), (seen.sum(axis=0) - 1).clip(0))
    return np.log((others / max(seen.sum(), 1) + 1) / seen.clip(1))

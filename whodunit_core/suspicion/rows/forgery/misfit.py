"""Numbers that are ordinary one by one, but do not fit the rest of their row.

They are judged by rank, as in a Gaussian copula, which suits any rising relation; and as they
stand, which suits sums and differences.
"""

import numpy as np
from scipy.special import ndtr

from whodunit_core.arrays import Floats
from whodunit_core.suspicion.cells import normal_scores
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.regression import Regression, chunks, evenly, number_groups
from whodunit_core.suspicion.rows.separation import background

WORTH_SAYING = 2.5
"""In standard deviations of the residual."""


class Misfit(Evidence):
    name = "misfit"
    title = "Cells that do not fit"
    help = "The cell that fits worst, and the value that the rest of the row points to"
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
        isolation = self.rows.copy_likeness - background(self.rows.matches.likeness)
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
    scores = [normal_scores(*pair) for pair in zip(cells.T, ladders, strict=True)]
    return np.where(np.isnan(cells), np.nan, np.column_stack(scores))


def _standardised(cells: Floats, ladders: list[Floats]) -> Floats:
    return (cells - [each.mean() for each in ladders]) / [each.std() for each in ladders]


def _cost(standard: Floats) -> Floats:
    """Minus the log density of Student's t with 4 degrees of freedom, but for a constant."""
    return 2.5 * np.log1p(standard**2 / 4)

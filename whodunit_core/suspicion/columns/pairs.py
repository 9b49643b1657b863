"""Two columns that tell the outcome together, as a closing day less an opening day may.

Every pair is screened at once, by matrix products on a sample: for a weighted sum, a ratio, a
comparison, and a table of the two columns' bands. Only the best few are tested on held-out rows.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import commonest
from whodunit_core.suspicion.columns.strength import held_out_auc

SCREEN_ROWS = 500
"""Of each side."""
SHORTLIST = 2
"""Of each screen."""
BANDS = 8
MOST_COLUMNS = 500


def best_pair(values: Floats, is_category: Bools, target: Bools) -> tuple[int, int, float] | None:
    """The two columns with the highest held-out AUC that was found, and that AUC."""
    values, is_category = values[:, :MOST_COLUMNS], is_category[:MOST_COLUMNS]
    numbers = np.flatnonzero(~is_category)
    known = np.ma.masked_invalid(values[:, numbers])
    amounts = np.where(known.mask, np.ma.median(known, axis=0).filled(0.0), known.data)
    logs = np.arcsinh(amounts / np.maximum(np.median(np.abs(amounts), axis=0), 1e-9) * 1e3)
    bands = np.column_stack([_bands(*each) for each in zip(values.T, is_category, strict=True)])
    rows = np.concatenate([np.flatnonzero(target == side)[:SCREEN_ROWS] for side in (False, True)])

    def candidates() -> Iterator[tuple[Ints, Floats, bool]]:
        for scale in (amounts, logs):
            for pair in _shortlist(_separation(scale[rows], target[rows])):
                yield numbers[pair], _weighted_sum(scale[:, pair], target), False
                yield numbers[pair], scale[:, pair[0]] - scale[:, pair[1]], False
        for pair in _shortlist(_comparison(amounts[rows], target[rows])):
            yield numbers[pair], amounts[:, pair[0]] - amounts[:, pair[1]], False
        for pair in _shortlist(_purity(bands[rows], target[rows])):
            yield pair, bands[:, pair] @ [BANDS, 1], True

    found = []
    for (first, second), joined, levels in candidates():
        checkpoint()
        found.append((int(first), int(second), held_out_auc(joined, target, levels=levels)))
    return max(found, key=lambda each: each[2], default=None)


def _shortlist(merits: Floats) -> Ints:
    pairs = np.column_stack(np.triu_indices(len(merits), 1))
    return pairs[np.argsort(-merits[tuple(pairs.T)], kind="stable")[:SHORTLIST]]


def _separation(points: Floats, target: Bools) -> Floats:
    """For each pair, the squared Mahalanobis distance between the two sides."""
    means = np.array([points[target == side].mean(axis=0) for side in (False, True)])
    within = points - means[target.astype(int)]
    spread = within.std(axis=0) + 1e-12
    gap, within = (means[1] - means[0]) / spread, within / spread
    related = within.T @ within / len(points)
    distance = gap**2 + gap[:, None] ** 2 - 2 * related * gap * gap[:, None]
    return distance / (1 - related**2 + 1e-9)


def _weighted_sum(pair: Floats, target: Bools) -> Floats:
    standard = (pair - pair.mean(axis=0)) / (pair.std(axis=0) + 1e-12)
    return LogisticRegression(C=1e4, max_iter=300).fit(standard, target).decision_function(standard)


def _comparison(points: Floats, target: Bools) -> Floats:
    """For each pair, how much commoner it is on one side that the first is larger, or equal."""
    weights = np.where(target, 1 / target.sum(), -1 / (~target).sum())
    larger = np.zeros((points.shape[1],) * 2)
    for place, column in enumerate(points.T):
        larger[place] = weights @ (column[:, None] > points)
    return np.abs([larger, larger.T, larger + larger.T]).max(axis=0)


def _bands(column: Floats, is_category: bool) -> Ints:
    """Up to `BANDS` of them: common values, or else ranges; the last holds whatever is left."""
    common = np.sort(commonest(column, BANDS - 1))
    if is_category or np.isin(column[~np.isnan(column)], common).all():
        return np.where(np.isin(column, common), np.searchsorted(common, column), BANDS - 1)
    cuts = np.nanquantile(column, np.arange(1, BANDS - 2) / (BANDS - 2))
    return np.where(np.isnan(column), BANDS - 1, np.searchsorted(cuts, column))


def _purity(bands: Ints, target: Bools) -> Floats:
    """For each pair, the share of rows whose cell in the table of bands belongs to one side."""
    columns = bands.shape[1]
    marks = (bands[:, :, None] == np.arange(BANDS)).reshape(len(bands), -1).astype(np.float32)
    first, second = (side.T @ side / len(side) for side in (marks[target], marks[~target]))
    return np.abs(first - second).reshape(columns, BANDS, columns, BANDS).sum(axis=(1, 3)) / 2

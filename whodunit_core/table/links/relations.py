"""Proposes sparse linear relations between columns, which a few rows may break.

Each column in turn is explained by forward selection among the others, from their Gram matrix, and
the fit is then repeated on the rows that it suits best. Run on logarithms, it finds products.
"""

from collections.abc import Callable, Iterator

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints

LEAST_ROWS = 30
MOST_TERMS = 14
KEPT_SHARES = (0.97, 0.85, 0.7, 0.85)
PROMISING = 0.05
"""A fit that misses a fifth of the rows by more, in standard deviations, is no formula."""
OUTLYING = 8
WORTH_A_TERM = 1.0
"""Without a real term the squared error grows by at least this share."""
RIDGE = 1e-11


class Relations:
    """`columns` is (rows, columns), with NaN where there is no amount."""

    def __init__(self, columns: Floats) -> None:
        self._known = ~np.isnan(columns)
        centred = np.nan_to_num(columns - np.nanmedian(columns, axis=0))
        # A wild cell would swamp the Gram matrix; cut short, it is one more exception.
        reach = OUTLYING * np.array([_usual_size(column) for column in centred.T])
        centred = centred.clip(-reach, reach)
        self._scale = np.where(centred.any(0), centred.std(0), 1.0)
        self._standard = centred / self._scale
        rows = self._standard - self._standard.mean(0)
        self._gram = rows.T @ rows / len(rows)

    def proposals(self, target: int, pool: Bools) -> Iterator[dict[int, float]]:
        """Weights of some columns of `pool` whose sum is the target, give or take a constant."""
        known = self._known[:, target]
        if known.sum() < LEAST_ROWS:
            return
        rows = self._standard if known.all() else self._standard[known]
        most = min(MOST_TERMS, len(rows) // 6)
        if known.all():
            terms = _select(self._gram.__getitem__, self._gram.diagonal(), target, pool, most)
        else:  # These rows have a Gram matrix of their own, of which few lines are needed.
            rows -= rows.mean(0)
            variances = np.einsum("ij,ij->j", rows, rows) / len(rows)
            terms = _select(
                lambda at: rows[:, at] @ rows / len(rows), variances, target, pool, most
            )
        if not len(terms):
            return
        inputs, cells = rows[:, terms], rows[:, target].copy()
        fits = [_Fit(inputs, cells, np.ones(len(rows), bool))]
        for share in KEPT_SHARES:
            kept = fits[-1].misses <= np.quantile(fits[-1].misses, share)
            fits.append(_Fit(inputs, cells, kept))
        for fit in (fits[0], fits[-1], fits[1]):
            if np.quantile(fit.misses, 0.8) <= PROMISING:
                needed, weights = fit.needed_terms()
                scaled = weights * self._scale[target] / self._scale[terms[needed]]
                yield dict(zip(terms[needed].tolist(), scaled.tolist(), strict=True))


def _usual_size(centred: Floats) -> float:
    sizes = np.abs(centred[centred != 0])
    return float(np.quantile(sizes, 0.9)) if len(sizes) else 0.0


def _select(
    gram: Callable[[int], Floats], diagonal: Floats, target: int, pool: Bools, most: int
) -> Ints:
    """Forward selection, as a Cholesky factorisation that pivots on the best column."""
    left, shared = diagonal, gram(target)
    factors, terms = np.zeros((most, len(pool))), []
    free = pool & (np.arange(len(pool)) != target)
    for step in range(most):
        free &= left > 1e-10
        if not free.any() or left[target] < 1e-12:
            break
        best = int(np.argmax(np.where(free, shared**2 / np.maximum(left, 1e-10), -1)))
        factor = (gram(best) - factors[:, best] @ factors) / np.sqrt(left[best])
        factors[step] = factor
        left, shared = left - factor**2, shared - factor[target] * factor
        terms.append(best)
    return np.array(sorted(terms), np.intp)


class _Fit:
    """Least squares on the kept rows."""

    def __init__(self, inputs: Floats, target: Floats, kept: Bools) -> None:
        inputs, target = inputs - inputs[kept].mean(0), target - target[kept].mean()
        used = inputs[kept]
        self._gram = used.T @ used / len(used) + RIDGE * np.eye(used.shape[1])
        self._shared = used.T @ target[kept] / len(used)
        self.misses = np.abs(target - inputs @ np.linalg.solve(self._gram, self._shared))
        self._error = np.mean(self.misses[kept] ** 2)

    def needed_terms(self) -> tuple[Ints, Floats]:
        """Backward elimination: the terms that the fit cannot do without, and their weights."""
        terms = np.arange(len(self._gram))
        while len(terms):
            inverse = np.linalg.inv(self._gram[np.ix_(terms, terms)])
            weights = inverse @ self._shared[terms]
            worth = weights**2 / inverse.diagonal()
            if worth.min() > max(WORTH_A_TERM * self._error, RIDGE):
                return terms, weights
            terms = np.delete(terms, worth.argmin())
        return terms, np.empty(0)

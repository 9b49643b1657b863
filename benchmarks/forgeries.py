"""More kinds of forgery than the drill plants, to fit the weights of evidence and to test them."""

from collections.abc import Callable

import numpy as np
from scipy.stats import norm

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.suspicion.design import commonest, spreads
from whodunit_core.suspicion.planting import (
    Forger,
    blended,
    bred_counterfactuals,
    past_the_boundary,
    recombined,
    steps_between,
    tidied,
    with_noise,
)

POOL = 500


def _rejected(forger: Forger, count: int) -> Ints:
    """Half the time, those near the boundary are preferred."""
    rows = np.flatnonzero(~forger.accepts)
    weight = (1 - forger.margin(forger.dataset.values[rows])) ** -forger.rng.choice([0.0, 1.5])
    count = min(max(count, 1), len(rows))
    return forger.rng.choice(rows, count, replace=False, p=weight / weight.sum())


def _nearest(forger: Forger, pool: Floats, row: Floats, count: int) -> Floats:
    steps = np.nan_to_num(np.abs(pool - row), nan=1.0)
    steps = np.where(forger.dataset.is_category, steps > 0, steps / spreads(pool))
    return pool[forger.rng.choice(np.argsort(steps.sum(axis=1))[1 : 1 + count])]


def _edited(forger: Forger, sources: Ints) -> Floats:
    """Each source with more and more cells of an accepted row, until it is accepted itself."""
    pool, rng = forger.dataset.values[forger.accepts][:POOL], forger.rng
    columns, choice, least = pool.shape[1], rng.choice([5, POOL]), rng.choice([0, 0, 0.4, 0.8])
    ends = []
    for source in forger.dataset.values[sources]:
        taken = rng.permutation(columns) <= np.arange(int(least * columns), columns)[:, None]
        path = np.where(taken, _nearest(forger, pool, source, choice), source)
        ends.append(path[np.argmax(forger.margin(path) > 0)])
    return np.array(ends)


def _nudged(forger: Forger, sources: Ints) -> Floats:
    """Each source with the few numbers that the model heeds most moved until it is accepted."""
    dataset = forger.dataset
    steps = np.diag(np.where(dataset.is_category, 0.0, spreads(dataset.values)))
    starts = dataset.values[sources]
    slopes = np.array([(forger.margin(starts + s) - forger.margin(starts)).mean() for s in steps])
    heeded = np.argsort(-np.abs(slopes))[: forger.rng.integers(1, 5)]
    direction = np.sign(slopes[heeded]) @ steps[heeded]
    ends = tidied(forger.dataset, starts + 4 * direction)
    for size in np.geomspace(3, 0.05, 16):
        moved = tidied(forger.dataset, starts + size * direction)
        ends = np.where(forger.margin(moved)[:, None] > 0, moved, ends)
    return ends


def _poison(counterfactuals: Callable[[Forger, Ints], Floats]) -> Callable[[Forger, int], Floats]:
    def forge(forger: Forger, count: int) -> Floats:
        sources = _rejected(forger, count // 2)
        return past_the_boundary(forger.dataset, sources, counterfactuals(forger, sources))

    return forge


def one_person(forger: Forger, _count: int) -> Floats:
    source, search = _rejected(forger, 1), (bred_counterfactuals, _nudged)[forger.rng.integers(2)]
    return past_the_boundary(
        forger.dataset, source, search(forger, source), forger.rng.integers(6, 20)
    )


def edited_once(forger: Forger, count: int) -> Floats:
    sources = _rejected(forger, count)
    return (_edited, _nudged)[forger.rng.integers(2)](forger, sources)


def noisy_poison(forger: Forger, count: int) -> Floats:
    values = _poison((_edited, _nudged, bred_counterfactuals)[forger.rng.integers(3)])(
        forger, count
    )
    return with_noise(forger, values, forger.rng.choice([0.02, 0.05, 0.15]))


def noisy_copies(forger: Forger, count: int) -> Floats:
    return with_noise(forger, forger.barely_accepted(count), forger.rng.choice([0, 0.03, 0.1, 0.3]))


def crossed(forger: Forger, count: int) -> Floats:
    """Half the cells of one barely accepted row, and half of another's."""
    first, second = forger.barely_accepted(count), forger.barely_accepted(count)
    return np.where(forger.rng.random(first.shape) < 0.5, first, second)


def oversampled(forger: Forger, count: int) -> Floats:
    """As SMOTE: between a row and one of its five nearest."""
    pool, starts = np.unique(forger.barely_accepted(POOL), axis=0), forger.barely_accepted(count)
    ends = np.array([_nearest(forger, pool, start, 5) for start in starts])
    return tidied(
        forger.dataset,
        starts + forger.rng.random((count, 1)) * steps_between(forger.dataset, starts, ends),
    )


def synthesised(forger: Forger, count: int) -> Floats:
    """Drawn from a Gaussian, or a Gaussian copula, that was fitted to the barely accepted rows."""
    pool, rng = forger.barely_accepted(POOL), forger.rng
    pool = np.where(np.isnan(pool), np.nanmedian(forger.dataset.values, axis=0), pool)
    ranks = np.argsort(np.argsort(pool + 1e-9 * rng.random(pool.shape), axis=0), axis=0)
    mixing = rng.normal(size=(count, POOL)) / np.sqrt(POOL)
    shares = norm.cdf(mixing @ norm.ppf((ranks + 0.5) / POOL))
    method = rng.choice(["linear", "nearest"])
    copula = [np.quantile(c, s, method=method) for c, s in zip(pool.T, shares.T, strict=True)]
    values = np.column_stack(copula)
    if rng.random() < 0.5:
        gaussian = pool.mean(axis=0) + mixing @ (pool - pool.mean(axis=0))
        values = np.where(forger.dataset.is_category, values, gaussian)
    return tidied(forger.dataset, values)


def invented(forger: Forger, count: int) -> Floats:
    """Cells drawn from all over the table, of which the rows just past the boundary are kept."""
    values = forger.dataset.values
    drawn = forger.rng.permuted(values[forger.rng.integers(len(values), size=6 * count)], axis=0)
    margin = forger.margin(drawn)
    return drawn[np.argsort(np.where(margin > 0, margin, 1e3 - margin))[:count]]


def clustered(forger: Forger, count: int) -> Floats:
    """A few tight crowds, each round one barely accepted row."""
    centres = forger.barely_accepted(forger.rng.integers(1, 6))
    return with_noise(forger, forger.rng.choice(centres, count), forger.rng.choice([0.1, 0.3]))


FORGERIES: dict[str, Callable[[Forger, int], Floats]] = {
    "published": _poison(bred_counterfactuals),
    "edited": _poison(_edited),
    "nudged": _poison(_nudged),
    "edited-once": edited_once,
    "one-person": one_person,
    "noisy-poison": noisy_poison,
    "noisy-copies": noisy_copies,
    "recombined": recombined,
    "invented": invented,
    "crossed": crossed,
    "blended": blended,
    "oversampled": oversampled,
    "synthesised": synthesised,
    "clustered": clustered,
}
"""Each makes about so many rows, which are to be added as rejections."""


def averaged(forger: Forger, count: int) -> Floats:
    """The mean of four barely accepted rows, with the first one's categories."""
    first, *others = (forger.barely_accepted(count) for _ in range(4))
    steps = sum(steps_between(forger.dataset, first, other) for other in others)
    return tidied(forger.dataset, first + steps / 4)


def rescaled(forger: Forger, count: int) -> Floats:
    """A barely accepted row, with each amount up to a fifth larger or smaller."""
    rows = forger.barely_accepted(count)
    scaled = rows * forger.rng.uniform(0.8, 1.2, rows.shape)
    return tidied(forger.dataset, rows + steps_between(forger.dataset, rows, scaled))


def typical(forger: Forger, count: int) -> Floats:
    """A barely accepted row, with a third of its cells set to their column's commonest value."""
    rows = forger.barely_accepted(count)
    usual = [commonest(cells, 1)[0] for cells in forger.dataset.values.T]
    return np.where(forger.rng.random(rows.shape) < 1 / 3, usual, rows)


HELD_BACK = {"averaged": averaged, "rescaled": rescaled, "typical": typical}
"""No evidence was designed for these, and no weight is fitted on them."""

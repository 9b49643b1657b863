"""The cells that may count as evidence, samples of their rows, and their design matrix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Feature

MOST_LEVELS = 32
FARTHEST = 4.0
"""Numbers are clipped at this many standard deviations, so that no outlier decides a chance."""
SAMPLE_ROWS = 10_000
CHUNK_ROWS = 50_000


def without_protected(dataset: Dataset) -> Dataset:
    """The dataset with the protected attribute left out of its features and context."""
    names = dataset.protected_columns
    features, values = _without(names, dataset.features, dataset.values)
    context, context_values = _without(names, dataset.context, dataset.context_values)
    return replace(
        dataset, features=features, values=values, context=context, context_values=context_values
    )


def as_evidence(dataset: Dataset) -> Dataset:
    """Without the protected attribute, or any id or date that the user's model takes."""
    fixed = tuple(feature.name for feature in dataset.features if feature.fixed)
    features, values = _without(fixed, dataset.features, dataset.values)
    return without_protected(replace(dataset, features=features, values=values))


def with_survey_weight(dataset: Dataset, ignored: tuple[str, ...]) -> Dataset:
    """A weight says nothing of a person's merit, but it tells strangers from copies.

    Only the first is added, as the last feature: the others of a survey repeat it.
    """
    usable = [column.is_weight and column.name not in ignored for column in dataset.context]
    if not any(usable):
        return dataset
    at = usable.index(True)
    values = np.column_stack([dataset.values, dataset.context_values[:, at]])
    return replace(dataset, features=(*dataset.features, dataset.context[at]), values=values)


def _without(
    names: tuple[str, ...], columns: tuple[Feature, ...], values: Floats
) -> tuple[tuple[Feature, ...], Floats]:
    kept = [place for place, column in enumerate(columns) if {*names}.isdisjoint(column.columns)]
    if len(kept) == len(columns):
        return columns, values
    return tuple(columns[place] for place in kept), values[:, kept]


def spreads(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it has none."""
    known = (column[~np.isnan(column)] for column in values.T)
    return np.array([(cells.std() or 1.0) if len(cells) else 1.0 for cells in known])


def normal_scores(cells: Floats, ladder: Floats) -> Floats:
    """Each cell's mid-rank in the sorted `ladder`, as a normal quantile. NaN stays NaN."""
    # Looking up each different value once, in order, is many times quicker in a long ladder.
    values, places = np.unique(cells, return_inverse=True)
    ranks = np.searchsorted(ladder, values) + np.searchsorted(ladder, values, "right") + 1
    return np.where(np.isnan(values), np.nan, ndtri(ranks / (2 * len(ladder) + 2)))[places]


def at_most(rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """The rows, or a random `count` of them, in order."""
    return rows if len(rows) <= count else np.sort(rng.choice(rows, count, replace=False))


def with_both_labels(rows: Ints, labels: Bools, count: int, rng: np.random.Generator) -> Ints:
    """About `count` of the rows, with each label in its own share, however rare."""
    sides = (rows[labels[rows]], rows[~labels[rows]])
    shares = (at_most(side, -(-count * len(side) // len(rows)), rng) for side in sides)
    return np.sort(np.concatenate(list(shares)))


def commonest(column: Floats, count: int) -> Floats:
    found, sizes = np.unique(column[~np.isnan(column)], return_counts=True)
    return found[np.argsort(-sizes, kind="stable")[:count]]


def evenly(count: int, most: int = SAMPLE_ROWS) -> slice:
    """Rows are in the order of a hash of their cells, so every so many is a fair sample."""
    return slice(None, None, -(-count // most))


def chunks(count: int) -> Iterator[slice]:
    for start in range(0, count, CHUNK_ROWS):
        checkpoint()
        yield slice(start, start + CHUNK_ROWS)


def in_chunks(of_rows: Callable[[slice], Floats], count: int) -> Floats:
    """What `of_rows` gives for all the rows, without its working arrays for all of them at once."""

    def of_chunk(rows: slice) -> Floats:
        checkpoint()
        return of_rows(rows)

    return np.concatenate(list(side_by_side(of_chunk, list(chunks(count)))))


@dataclass(frozen=True)
class DesignMatrix:
    """Standardised numbers, a mark for each blank, and a mark for each common level."""

    numbers: Ints
    centre: Floats
    spread: Floats
    with_blanks: Ints
    level_columns: Ints
    levels: Floats

    @classmethod
    def fit(cls, values: Floats, is_category: Bools) -> "DesignMatrix":
        numbers = np.flatnonzero(~is_category)
        known = np.ma.masked_invalid(values[:, numbers])
        spread = known.std(axis=0).filled(0.0)
        marks = [
            (column, level)
            for column in np.flatnonzero(is_category)
            for level in commonest(values[:, column], MOST_LEVELS)
        ]
        return cls(
            numbers=numbers,
            centre=known.mean(axis=0).filled(0.0),
            spread=np.where(spread > 0, spread, 1.0),
            with_blanks=np.flatnonzero(np.isnan(values).any(axis=0)),
            level_columns=np.array([column for column, _ in marks], dtype=int),
            levels=np.array([level for _, level in marks]),
        )

    @property
    def columns(self) -> Ints:
        """The column of the table behind each encoded column."""
        return np.concatenate([self.numbers, self.with_blanks, self.level_columns])

    def __call__(self, values: Floats) -> Floats:
        standard = np.nan_to_num((values[:, self.numbers] - self.centre) / self.spread)
        parts = [
            standard.clip(-FARTHEST, FARTHEST),
            np.isnan(values[:, self.with_blanks]),
            values[:, self.level_columns] == self.levels,
        ]
        return np.hstack(parts, dtype=np.float32)


def fit_linear(points: Floats, labels: Bools) -> LogisticRegression:
    return LogisticRegression(C=0.2, tol=1e-3, max_iter=300).fit(points, labels)

"""The cells that may count as evidence, and samples of their rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.table.dataset import Dataset, Feature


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


def _without(
    names: tuple[str, ...], columns: tuple[Feature, ...], values: Floats
) -> tuple[tuple[Feature, ...], Floats]:
    kept = [place for place, column in enumerate(columns) if {*names}.isdisjoint(column.columns)]
    if len(kept) == len(columns):
        return columns, values
    return tuple(columns[place] for place in kept), values[:, kept]


def number_contents(values: Floats) -> Ints:
    """A number for each row that depends on its cells alone, and is equal for equal rows."""
    hashes = np.zeros(len(values), np.uint64)
    for column in values.T:
        checkpoint()
        cells = np.where(np.isnan(column), np.inf, column + 0.0)
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(cells))
    return np.unique(hashes, return_inverse=True)[1]


def spreads(values: Floats) -> Floats:
    """Each column's standard deviation, or 1 where it has none."""
    known = (column[~np.isnan(column)] for column in values.T)
    return np.array([(cells.std() or 1.0) if len(cells) else 1.0 for cells in known])


def normal_scores(cells: Floats, ladder: Floats) -> Floats:
    """Each cell's mid-rank in the sorted `ladder`, as a quantile of the normal distribution."""
    # Looking up each different value once, in order, is many times quicker in a long ladder.
    values, places = np.unique(cells, return_inverse=True)
    ranks = np.searchsorted(ladder, values) + np.searchsorted(ladder, values, "right") + 1
    return ndtri(ranks / (2 * len(ladder) + 2))[places]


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

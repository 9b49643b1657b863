"""Folds each set of dummies into the one category that it stands for."""

from collections.abc import Iterable, Mapping

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.table.feature import Feature
from whodunit_core.table.links.dummies import NO_LEVEL, shared_stem
from whodunit_core.table.links.link import Link
from whodunit_core.table.sources import Sources

NONE = "(none)"
MOST_FAULTY_LEVELS = 20
"""A pattern such as two dummies set is a placeholder level. Beyond so many, they share one."""


def fold(
    link: Link, flags: Mapping[str, Floats], sources: Sources, taken_names: Iterable[str]
) -> tuple[Feature, Floats]:
    """The category and its values. `flags` hold 0, 1 or NaN for each of the dataset's rows."""
    stem = shared_stem(link.columns)
    names = np.array([name.removeprefix(stem).removesuffix("]") for name in link.columns], object)
    cells = np.column_stack(
        [np.nan_to_num(flags[name], nan=2).astype(np.uint8) for name in link.columns]
    )
    rows = cells.view(f"V{cells.shape[1]}").ravel()
    _, first, pattern_of, counts = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    patterns = cells[first]
    set_count = patterns.sum(1)
    proper = (set_count == 1) | ((set_count == 0) & (counts >= NO_LEVEL * len(rows)))
    place = np.where(proper, np.where(set_count, patterns.argmax(1), len(names)), -counts)
    order = np.lexsort((place, ~proper))
    kept = order[: proper.sum() + MOST_FAULTY_LEVELS]
    values = np.minimum(np.argsort(order), len(kept) - 1)[pattern_of].astype(float)

    def level(pattern: np.ndarray) -> str:
        parts = [*names[pattern == 1], *(f"{name} blank" for name in names[pattern == 2])]
        return " and ".join(parts) or NONE

    name = stem.rstrip("_.:=[- ")
    feature = Feature(
        name if name and name not in taken_names else " / ".join(link.columns),
        levels=tuple(map(level, patterns[kept])),
        placeholders=tuple(range(proper.sum(), len(kept))),
        flags=tuple(tuple((pattern == 1).tolist()) for pattern in patterns[kept]),
        sources=tuple(sources.category(column, values) for column in link.columns),
    )
    return feature, values

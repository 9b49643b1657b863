"""Findings laid out with the index, labels and types of the user's own DataFrame."""

import io

import numpy as np
import pandas as pd

from whodunit_core.arrays import Floats
from whodunit_core.reading.cells import Table
from whodunit_core.result import AuditResult
from whodunit_core.storage.sheets import Sheet
from whodunit_core.table.feature import Feature
from whodunit_core.table.schema import Schema
from whodunit_core.table.sources import labels_of


def own_frame(table: Table) -> pd.DataFrame:
    """A table that came as text is typed as `pd.read_csv` would type it."""
    if table.typed is not None:
        return table.typed.copy(deep=False)
    if table.types:
        columns = {name: table.source_column(name) for name in table.cells}
        return pd.DataFrame(columns).rename(columns=labels_of(table)).reset_index(drop=True)
    text = Sheet(table.cells, table.headers).to_bytes(exact_cells=True)
    return pd.read_csv(io.BytesIO(text), skip_blank_lines=False, low_memory=False)


def plans(result: AuditResult) -> pd.DataFrame:
    dataset, frame = result.dataset, own_frame(result.table)
    found = result.counterfactuals[result.counterfactuals["whodunit_found"]]
    rows = found["whodunit_row"].to_numpy()
    before = dataset.values[dataset.row_numbers.searchsorted(rows)]
    after = np.column_stack(
        [_values(each, found, before[:, j]) for j, each in enumerate(dataset.features)]
    )
    planned, own = dataset.schema.frame(after), frame.iloc[rows - 1].reset_index(drop=True)
    for feature, same in zip(dataset.features, (after == before).T, strict=True):
        if feature.placeholders:  # One level stands for many rare values: keep the row's own.
            for source in feature.sources:
                planned[source.label] = planned[source.label].mask(same, own[source.label])
    return planned.set_axis(frame.index[rows - 1])


def _values(feature: Feature, texts: pd.DataFrame, before: Floats) -> Floats:
    """One feature's planned values, from the text in which plans are kept."""
    if feature.fixed:
        return before
    if not feature.is_category:
        return texts[feature.name].replace("", None).astype(float).to_numpy()
    levels = Schema((feature,)).texts(np.arange(len(feature.levels), dtype=float)[:, None])
    levels = levels.drop_duplicates()
    places = pd.MultiIndex.from_frame(levels).get_indexer(
        pd.MultiIndex.from_frame(texts[levels.columns])
    )
    return np.where(places < 0, before, levels.index.to_numpy()[places])

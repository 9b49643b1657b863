"""From a table's features to the numbers that a model file's trees read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodunit_core.model.boosters import Booster, Category
from whodunit_core.model.inspection import lightgbm_name
from whodunit_core.model.scorecard import Scorecard
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Floats
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.wording import counted, listed, quoted
from whodunit_core.table.schema import Feature, FrameColumn, Schema


@dataclass(frozen=True, eq=False)
class Inputs:
    positions: tuple[int, ...]
    """The feature that each input comes from."""
    by_level: tuple[Floats | None, ...]
    """For a category, the input's value at each of the feature's levels."""
    categories: tuple[tuple[Category, ...], ...] = ()
    """As in a `Booster`, with any that had to be assumed."""

    def __call__(self, values: Floats) -> Floats:
        inputs = values[:, self.positions]
        for place, numbers in enumerate(self.by_level):
            if numbers is not None:
                inputs[:, place] = numbers[inputs[:, place].astype(np.intp)]
        return inputs


def match_inputs(model: Booster | Scorecard, schema: Schema) -> tuple[Inputs, list[Diagnostic]]:
    """Refuses a table whose columns cannot be the model's."""
    columns, found = _columns(model, schema), list[Diagnostic]()
    if not model.names:
        found.append(diagnostics.columns_by_position(tuple(held.name for held in columns)))
    positions = tuple(schema.position_of(held.name) for held in columns)
    categories, by_level = _categories(model, columns), list[Floats | None]()
    for place, held in enumerate(columns):
        feature, known = schema.features[positions[place]], categories.get(place)
        if not known and place in model.categorical and _holds_words(held):
            known = categories[place] = tuple(sorted(map(str, pd.Series(held.cells).dropna())))
            found.append(diagnostics.categories_assumed(held.name))
        if known:
            by_level.append(_codes(held, feature, known, isinstance(model, Scorecard)))
        else:
            by_level.append(_numbers(held))
    lists = tuple(known for _, known in sorted(categories.items()) if known)
    return Inputs(positions, tuple(by_level), lists), found


def _columns(model: Booster | Scorecard, schema: Schema) -> list[FrameColumn]:
    held = {each.name: each for feature in schema.features for each in feature.frame_columns}
    if not model.names:
        if len(held) != (wanted := model.ensemble.inputs):
            raise InputError(
                f"The model reads {counted(wanted, 'column')} and does not name them, but the "
                f"table has {len(held):,} features: {listed(schema.columns, 12)}. Leave out the "
                "others, or save a model that was fitted on a DataFrame."
            )
        return [held[name] for name in schema.columns]
    by_label = {str(each.label): each for each in held.values()}
    known = {lightgbm_name(label): each for label, each in by_label.items()} | held | by_label
    if absent := [name for name in model.names if name not in known]:
        raise InputError(f"The model reads {listed(absent)}, which the table's features lack.")
    return [known[name] for name in model.names]


def _categories(
    model: Booster | Scorecard, columns: Sequence[FrameColumn]
) -> dict[int, tuple[Category, ...]]:
    """LightGBM does not say which list is whose: they are those of pandas' categorical columns."""
    if not model.categories:
        return {}
    worded = {place for place, held in enumerate(columns) if _holds_words(held)}
    for places in (model.categorical, sorted({*model.categorical, *worded}), sorted(worded)):
        if len(places) == len(model.categories):
            return dict(zip(places, model.categories, strict=True))
    raise InputError(
        f"The model lists the categories of {counted(len(model.categories), 'column')}, and it is "
        f"not clear which: the table has words in {len(worded):,} of its columns."
    )


def _holds_words(held: FrameColumn) -> bool:
    if held.cells is None:
        return False
    cells = pd.Series(held.cells).dropna().astype(object)
    return bool(pd.to_numeric(cells, errors="coerce").isna().any())


def _numbers(held: FrameColumn) -> Floats | None:
    if held.cells is None:
        return None
    assert held.texts is not None
    if _holds_words(held):
        raise InputError(
            f"The model reads {quoted(held.name)} as a number, but the table holds "
            f"{listed(held.texts, 3)}. Give the table as the model saw it."
        )
    return pd.to_numeric(pd.Series(held.cells).astype(object)).to_numpy(float, na_value=np.nan)


def _codes(
    held: FrameColumn, feature: Feature, known: Sequence[Category], is_scorecard: bool
) -> Floats:
    """To boosted trees a category that they never saw is a blank. A scorecard tells them apart."""
    if held.texts is None:
        raise InputError(f"The model reads {quoted(held.name)} as a category. Make it one.")
    exact = {str(each): float(code) for code, each in enumerate(known)}
    loose = {_loosely(each): code for each, code in exact.items()}
    codes = np.array([exact.get(text, loose.get(_loosely(text), np.nan)) for text in held.texts])
    if np.isnan(codes).all():
        raise InputError(
            f"The model's categories of {quoted(held.name)} are {listed(exact)}, but the table "
            f"holds {listed(held.texts)}."
        )
    is_blank = np.isin(np.arange(len(codes)), feature.placeholders)
    return np.where(np.isnan(codes) & ~is_blank, -1, codes) if is_scorecard else codes


def _loosely(text: str) -> str | float:
    """One file's 36 is another's "36.0", and its True another's "TRUE"."""
    try:
        return float(text)
    except ValueError:
        text = text.strip()
        return text.lower() if text.lower() in ("true", "false") else text

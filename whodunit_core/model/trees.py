"""A fitted model whose trees are known, and the way to one from a library's classifier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from scipy.special import expit

from whodunit_core.model.boosters import read_lightgbm, read_xgboost
from whodunit_core.model.ensemble import LEAF, Ensemble, Tree, single_precision
from whodunit_core.model.interface import Fitted
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.errors import CancelledError

FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier")
CHECKED_ROWS = 256
TOLERANCE = 1e-5
"""In chances. XGBoost adds its leaves in float32."""

Reader = Callable[[Any], Floats]
"""From what a classifier is given to the numbers that its trees split."""


@dataclass(frozen=True, eq=False)
class Trees(Fitted):
    ensemble: Ensemble
    """Of the favourable outcome."""
    inputs: Callable[[Floats], Floats]
    """From rows in the user's units to the numbers that the trees split."""
    is_grown: bool = True
    """By boosting or as a forest. A scorecard's bins are not."""
    is_balanced: bool = False
    """Whether every fit weighs both outcomes alike, whatever their counts."""

    chunk_rows = 16_384

    def log_odds(self, values: Floats) -> Floats:
        return self.ensemble.log_odds(self.inputs(values))


def as_trees(
    classifier: Any, table: Callable[[Floats], Any], favourable: Bools, box: Fitted, values: Floats
) -> Fitted:
    """The classifier's own trees, if they can be read and agree with it on these rows; else `box`.

    `table` makes what it is given, `favourable` marks its classes, and `box` asks it for chances.
    """
    if favourable.tolist() not in ([False, True], [True, False]):
        return box
    steps, last = _unwrapped(classifier)
    sample = values[:: len(values) // CHECKED_ROWS + 1]
    try:
        if not (read := _read(last)):
            return box
        trees = Trees(
            read[0] if favourable[1] else _reversed(read[0]),
            partial(_inputs, table, steps, read[1]),
            is_balanced=str(getattr(last, "class_weight", "")).startswith("balanced"),
            examples=box.examples,
            threshold=box.threshold,
        )
        error = np.abs(expit(trees.log_odds(sample)) - expit(box.log_odds(sample))).max()
    except (CancelledError, MemoryError):
        raise
    except Exception:  # Such as another loss, linear leaves, or a library that has changed inside.
        return box
    if not error < TOLERANCE:
        return box
    if box.threshold:  # It lies just under an accepted row, which rounding must not reject.
        lowest = trees.margins(values)[box.margins(values) > 0].min(initial=np.inf)
        return replace(trees, threshold=box.threshold + min(0, lowest - 1e-9))
    return trees


def _unwrapped(classifier: Any) -> tuple[list[Any], Any]:
    """The steps that come before the last model, and that model."""
    if hasattr(classifier, "steps"):
        *before, last = (step for _, step in classifier.steps)
        inner, last = _unwrapped(last)
        return [step for step in before if hasattr(step, "transform")] + inner, last
    if hasattr(classifier, "best_estimator_"):
        return _unwrapped(classifier.best_estimator_)
    return [], classifier


def _inputs(
    table: Callable[[Floats], Any], steps: list[Any], reader: Reader, values: Floats
) -> Floats:
    rows = table(values)
    for step in steps:
        rows = step.transform(rows)
    return reader(rows)


def _reversed(ensemble: Ensemble) -> Ensemble:
    return replace(ensemble, value=ensemble.averages_chances - ensemble.value, base=-ensemble.base)


def _read(model: Any) -> tuple[Ensemble, Reader] | None:
    """The trees of its second class. A subclass may predict otherwise, and is not read."""
    match type(model).__module__.partition(".")[0], type(model).__name__:
        case "lightgbm", "LGBMClassifier":
            booster = read_lightgbm(model.booster_.model_to_string())
            return booster.ensemble, partial(_numbers, categories=booster.categories)
        case "xgboost", "XGBClassifier" | "XGBRFClassifier":
            booster = read_xgboost(bytes(model.get_booster().save_raw("json")), as_classifier=True)
            return booster.ensemble, partial(_for_xgboost, booster.categories, model.missing)
        case "sklearn", "HistGradientBoostingClassifier":
            trees = [_histogram_tree(predictor) for (predictor,) in model._predictors]
            ensemble = Ensemble.of(trees, model.n_features_in_, model._baseline_prediction.item())
            plain = model.is_categorical_ is None
            return ensemble, _numbers if plain else partial(model._preprocess_X, reset=False)
        case "sklearn", "GradientBoostingClassifier":
            trees = [_grown_tree(each.tree_, model.learning_rate) for (each,) in model.estimators_]
            base = model._raw_predict_init(np.zeros((1, model.n_features_in_))).item()
            return Ensemble.of(trees, model.n_features_in_, base), _numbers
        case "sklearn", name if name in FORESTS:
            return read_forest(model), _numbers
    return None


def read_forest(model: Any) -> Ensemble:
    """One of scikit-learn's forests, or a single tree."""
    trees = [_grown_tree(each.tree_) for each in getattr(model, "estimators_", [model])]
    return Ensemble.of(trees, model.n_features_in_, averages_chances=True)


def _numbers(rows: Any, categories: tuple[tuple[Any, ...], ...] = ()) -> Floats:
    """Each of pandas' categorical columns in turn is counted among the next of `categories`."""
    if not isinstance(rows, pd.DataFrame):
        return np.asarray(rows.toarray() if issparse(rows) else rows, float)
    numbers, known = np.empty(rows.shape), iter(categories)
    for place, (_, column) in enumerate(rows.items()):
        if categories and isinstance(column.dtype, pd.CategoricalDtype):
            own = column.cat.categories
            codes = np.append(pd.Index(next(known) or own).get_indexer(own), -1)[column.cat.codes]
            numbers[:, place] = np.where(codes < 0, np.nan, codes)
        else:
            numbers[:, place] = column.to_numpy(float, na_value=np.nan)
    return numbers


def _for_xgboost(categories: tuple[tuple[Any, ...], ...], blank: float, rows: Any) -> Floats:
    """To XGBoost, a cell that a sparse matrix leaves out is blank, and not zero."""
    if issparse(rows):
        cells, rows = rows.tocoo(), np.full(rows.shape, np.nan)
        rows[cells.row, cells.col] = cells.data
    numbers = _numbers(rows, categories)
    return np.where(numbers == blank, np.nan, numbers)


def _histogram_tree(predictor: Any) -> Tree:
    nodes = predictor.nodes
    is_leaf, on_categories = nodes["is_leaf"] > 0, nodes["is_categorical"] > 0
    exceptions = {}
    for node in np.flatnonzero(on_categories & ~is_leaf).tolist():
        words = predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]].astype("<u4")
        bits = np.unpackbits(words.view(np.uint8), bitorder="little")
        exceptions[node] = np.flatnonzero(bits).tolist()
    return Tree(
        feature=np.where(is_leaf, LEAF, nodes["feature_idx"]),
        threshold=np.where(on_categories, -np.inf, nodes["num_threshold"]),
        left=nodes["left"],
        right=nodes["right"],
        blank_left=nodes["missing_go_to_left"],
        value=nodes["value"],
        exceptions=exceptions,
    )


def _grown_tree(tree: Any, rate: float = 1.0) -> Tree:
    """A classifier's last value is its second class's share; a regressor has only one."""
    return Tree(
        feature=np.where(tree.children_left < 0, LEAF, tree.feature),
        threshold=single_precision(tree.threshold),
        left=tree.children_left,
        right=tree.children_right,
        blank_left=tree.missing_go_to_left,
        value=rate * tree.value[:, 0, -1],
    )

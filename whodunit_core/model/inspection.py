"""What a classifier records of its own fit, through its wrappers and in each library's words."""

import re
from collections.abc import Collection, Hashable, Iterator
from typing import Any

import numpy as np

_INNER = ("best_estimator_", "estimator_", "estimator")


def library_of(part: Any) -> str | None:
    """The boosting library that a classifier comes from, if any."""
    libraries = {each.__module__.partition(".")[0] for each in type(part).__mro__}
    return min(libraries & {"lightgbm", "xgboost", "catboost"}, default=None)


def booster_as_file(model: Any) -> tuple[bytes, str] | None:
    """The content and name of a bare `Booster`'s file. It cannot be cloned, but can be read."""
    if type(model).__name__ != "Booster":
        return None
    if library_of(model) == "lightgbm":
        return model.model_to_string().encode(), "booster.txt"
    return (model.save_raw("json"), "booster.json") if library_of(model) == "xgboost" else None


def columns_named(model: Any) -> list[str]:
    """The columns that it was fitted on. Empty if it is unfitted, or was fitted on an array."""
    names = [str(name) for name in _recorded(model, "feature_names_in_", "feature_names_")]
    # LightGBM and CatBoost make up names for an array's columns.
    numbers = [str(number) for number in range(len(names))]
    return [] if [name.removeprefix("Column_") for name in names] == numbers else names


def classes_named(model: Any) -> list[Any]:
    return _recorded(model, "classes_")


def was_fitted_on_array(model: Any) -> bool:
    return any(_recorded(model, "n_features_in_")) and not columns_named(model)


def shows_a_fit(model: Any) -> bool:
    """Whether any layer holds something learned. Only asking it shows that it can predict."""
    learned = (name for layer in _layers(model) for name in getattr(layer, "__dict__", ()))
    return any(_recorded(model, "n_features_in_")) or any(name.endswith("_") for name in learned)


def category_columns(model: Any) -> set[str]:
    """The columns that it takes as categories, even if they hold numbers."""
    names, found = columns_named(model), set()
    for column in (each for layer in _layers(model) for each in _categories(layer)):
        if isinstance(column, str):
            found.add(column)
        elif isinstance(column, int | np.integer) and names:
            found.add(names[column])
    return found


def pandas_categories(model: Any) -> set[str]:
    """Those in which it knows a category by its place among pandas' categories, not its value."""
    *_, last = _layers(model)
    by_place = library_of(last) == "xgboost"
    if library_of(last) == "lightgbm" and hasattr(last, "booster_"):
        by_place = len(last.booster_.pandas_categorical or ()) == len(category_places(last))
    return category_columns(model) if by_place else set()


def is_among(label: Hashable, names: Collection[str]) -> bool:
    return label in names or lightgbm_name(label) in names


def lightgbm_name(label: Hashable) -> str:
    return re.sub(r"\s", "_", str(label))


def category_places(part: Any) -> list[int]:
    """For a fitted booster, to which they may have been named in the call to `fit`."""
    match library_of(part):
        case "lightgbm" if hasattr(part, "booster_"):
            settings = part.booster_.params
            return list(
                settings.get("categorical_column") or settings.get("categorical_feature") or ()
            )
        case "xgboost" if hasattr(part, "n_features_in_"):
            kinds = part.get_booster().feature_types or ()
            return [place for place, kind in enumerate(kinds) if kind == "c"]
        case "catboost" if part.is_fitted():
            return part.get_cat_feature_indices()
    return []


def trees_kept(part: Any) -> int | None:
    """How many trees a fitted booster predicts with, if early stopping may have chosen that."""
    match library_of(part):
        case "lightgbm":
            return getattr(part, "best_iteration_", None) or None
        case "xgboost" if hasattr(part, "best_iteration"):
            return part.best_iteration + 1
        case "catboost":
            return part.tree_count_
    return None


def _layers(model: Any) -> Iterator[Any]:
    """The model, and each thing inside it that is handed the same columns."""
    while model is not None:
        yield model
        held = getattr(model, "__dict__", {})
        if steps := held.get("steps"):
            model = next((step for _, step in steps if hasattr(step, "fit")), None)
        else:
            model = next((held[name] for name in _INNER if hasattr(held.get(name), "fit")), None)


def _recorded(model: Any, *names: str) -> list[Any]:
    found = (getattr(layer, name, None) for layer in _layers(model) for name in names)
    return next((np.ravel(each).tolist() for each in found if each is not None), [])


def _categories(layer: Any) -> list[Any]:
    """By name or by place."""
    if library_of(layer):
        return category_places(layer) or list(layer.get_params().get("cat_features") or ())
    if (mask := getattr(layer, "is_categorical_", None)) is not None:
        return np.flatnonzero(mask).tolist()
    if _encodes_categories(layer):
        return columns_named(layer)
    branches = getattr(layer, "transformers_", None) or getattr(layer, "transformers", ())
    return [
        column
        for _, branch, columns in branches
        if _encodes_categories(branch) and isinstance(columns, list)
        for column in columns_named(branch) or columns
    ]


def _encodes_categories(part: Any) -> bool:
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder

    steps = [step for _, step in getattr(part, "steps", [("", part)])]
    first = next((step for step in steps if not isinstance(step, SimpleImputer)), None)
    return isinstance(first, OneHotEncoder | OrdinalEncoder | TargetEncoder)

"""Clones of the user's classifier: fitted as it was, but on other rows.

scikit-learn's `clone` copies only what was passed to the constructor, hands a frozen model back
unchanged, and refuses CatBoost. Ours also carries over what a fitted model shows of the call to
its `fit`. And clones must repeat, run side by side, and bear the loss of a rare category's rows.
"""

import copy
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from whodunit_core.model.inspection import category_places, library_of, trees_kept
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic, cloned_with, trees_carried_over

HELD_BACK = 0.2
"""The share of people on whom a clone stops early, if its model has no number of trees yet."""
INNER_FOLDS = 5

_STOPPING = re.compile(r"early_stopping(_rounds?)?|n_iter_no_change|od_\w+|use_best_model")
_TREE_COUNT = re.compile(r"n_estimators|iterations|(num|n|max)_(iter|tree|round|boost_round)\w*")
_CATBOOST_LOGGING = re.compile(r"verbose(_eval)?|silent|logging_level")
_TORCH_SEED = threading.Lock()


@dataclass(frozen=True, eq=False)
class Cloning:
    """One clone, for rows that belong to these `persons`."""

    seed: int
    persons: Ints
    notices: list[Diagnostic] = field(default_factory=list)
    """Wherever the clone is more than a copy of the settings."""
    changes: Mapping[str, int] = field(default_factory=dict)
    """To the clone's own settings, such as fewer trees."""

    def fitted(self, classifier: Any, rows: Any, classes: Any, weights: Floats | None) -> Any:
        twin = self.unfitted(classifier)
        if self.changes:
            twin.set_params(**self.changes)
        self._fit(twin, rows, classes, {} if weights is None else {"sample_weight": weights})
        return twin

    def unfitted(self, part: Any, *, wrapped: bool = False) -> Any:
        """A `wrapped` part is fitted by something other than a pipeline, which clones it again."""
        from sklearn.base import BaseEstimator, clone
        from sklearn.frozen import FrozenEstimator
        from sklearn.pipeline import Pipeline

        if type(part) in (list, tuple):
            return type(part)(self.unfitted(each, wrapped=wrapped) for each in part)
        if isinstance(part, FrozenEstimator):
            self.notices.append(cloned_with("frozen"))
            return self.unfitted(part.estimator, wrapped=wrapped)
        if hasattr(part, "best_estimator_"):
            self.notices.append(cloned_with("search"))
            return self.unfitted(part.best_estimator_, wrapped=wrapped)
        usual = BaseEstimator.__sklearn_clone__
        has_own_way = getattr(type(part), "__sklearn_clone__", usual) is not usual
        if isinstance(part, type) or not hasattr(part, "get_params") or has_own_way:
            return clone(part, safe=False)
        wraps = wrapped or not isinstance(part, Pipeline)
        own = part.get_params(deep=False)
        settings = self._adjusted(
            part, {name: self.unfitted(own[name], wrapped=wraps) for name in own}
        )
        if library_of(part):
            settings = self._for_booster(part, settings, wrapped)
        twin = type(part)(**settings)
        for name in vars(part).keys() & {"_sklearn_output_config", "_metadata_request"}:
            setattr(twin, name, copy.deepcopy(getattr(part, name)))
        return twin

    def _adjusted(self, part: Any, settings: dict[str, Any]) -> dict[str, Any]:
        from sklearn.frozen import FrozenEstimator
        from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

        if settings.get("random_state", 0) is None:
            settings["random_state"] = self.seed
        if settings.get("n_jobs"):
            settings["n_jobs"] = 1
        if settings.get("handle_unknown") == "error":
            if isinstance(part, OneHotEncoder):
                settings["handle_unknown"] = "ignore"
            elif isinstance(part, OrdinalEncoder):
                settings |= {"handle_unknown": "use_encoded_value", "unknown_value": -1}
        # A wrapper of a finished model now fits that model too: once, on all the rows.
        if isinstance(vars(part).get("estimator"), FrozenEstimator) or _is_prefit(settings):
            settings |= _only(settings, ensemble=False, refit=True)
        if "cv" in settings:
            settings["cv"] = None if _is_prefit(settings) else self._folds(settings["cv"])
        if getattr(part, "initialized_", False) and hasattr(settings.get("module"), "forward"):
            self._forget(settings["module"])
        return settings

    def _folds(self, cv: Any) -> Any:
        """Groups and fixed splits belong to the rows that the model was first fitted on."""
        from sklearn.model_selection import GroupKFold

        if re.search("Group|PredefinedSplit|^list$", type(cv).__name__):
            self.notices.append(cloned_with("groups"))
            folds = GroupKFold(getattr(cv, "n_splits", INNER_FOLDS))
            return list(folds.split(self.persons, groups=self.persons))
        if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
            cv.random_state = self.seed
        return cv

    def _forget(self, network: Any) -> None:
        """skorch keeps a network that it has trained among its settings."""
        import torch

        if isinstance(network, torch.nn.Module):
            with _TORCH_SEED, torch.random.fork_rng(devices=[]):
                torch.manual_seed(self.seed)
                for layer in network.modules():
                    getattr(layer, "reset_parameters", lambda: None)()

    def _for_booster(self, part: Any, settings: dict[str, Any], wrapped: bool) -> dict[str, Any]:
        library, places = library_of(part), category_places(part)
        if trees := trees_kept(part):
            if library != "catboost" or part.get_best_iteration() is not None:
                self.notices.append(trees_carried_over(trees))
            settings = _without(_without(settings, _STOPPING), _TREE_COUNT)
            settings["n_estimators"] = trees
            if callbacks := settings.get("callbacks"):
                settings["callbacks"] = [each for each in callbacks if not _is_stopper(each)]
        elif _stops_early(part) and not wrapped:
            self.notices.append(cloned_with("early stopping"))
        if library == "catboost":
            settings = _without(settings, _CATBOOST_LOGGING)
            settings |= {"silent": True, "thread_count": 1, "allow_writing_files": False}
            if trees:  # It would choose another rate for another number of trees.
                settings = _without(settings, re.compile("eta"))
                settings |= {"learning_rate": part.learning_rate_, "cat_features": places or None}
            # scikit-learn's `clone` fails on its lists, and it wants lists for an array.
            return {
                name: tuple(each) if wrapped and isinstance(each, list) else each
                for name, each in settings.items()
            }
        if library == "lightgbm" and places:
            settings |= {"categorical_column": places}
        return settings | {"n_jobs": 1}  # To these libraries None means every core.

    def _fit(self, model: Any, rows: Any, classes: Any, by_row: dict[str, Floats]) -> None:
        from sklearn.pipeline import Pipeline
        from sklearn.utils.validation import has_fit_parameter

        last = model
        while isinstance(last, Pipeline):
            last = last[-1]
        if last is not model and (by_row or _stops_early(last)):
            if len(model) > 1:
                head = model[:-1]
                rows = head.fit_transform(rows, classes)
                model.steps[:-1] = head.steps
            self._fit(model[-1], rows, classes, by_row)
        elif _stops_early(model):
            # By person, so that leaving some rows out moves no other row across.
            draws = np.random.default_rng(self.seed).random(self.persons.max() + 1)[self.persons]
            held, kept = draws < HELD_BACK, draws >= HELD_BACK
            arguments: dict[str, Any] = {name: each[kept] for name, each in by_row.items()}
            if has_fit_parameter(model, "eval_X"):
                arguments |= {"eval_X": rows[held], "eval_y": classes[held]}
            else:
                arguments |= {"eval_set": [(rows[held], classes[held])]}
            if library_of(model) == "xgboost":
                arguments["verbose"] = False
            model.fit(rows[kept], classes[kept], **arguments)
        else:
            model.fit(rows, classes, **by_row)


def _stops_early(model: Any) -> bool:
    """Whether it is a booster that cannot be fitted without rows to stop on."""
    settings = model.get_params() if library_of(model) else {}
    is_set = any(value for name, value in settings.items() if _STOPPING.fullmatch(name))
    return is_set or any(map(_is_stopper, settings.get("callbacks") or ()))


def _is_stopper(callback: Any) -> bool:
    return type(callback).__name__ == "EarlyStopping"


def _is_prefit(settings: dict[str, Any]) -> bool:
    return isinstance(settings.get("cv"), str)


def _only(settings: dict[str, Any], **changes: Any) -> dict[str, Any]:
    return {name: value for name, value in changes.items() if name in settings}


def _without(settings: dict[str, Any], names: re.Pattern[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if not names.fullmatch(name)}

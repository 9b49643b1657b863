"""Take in the user's own model and generator, and refuse early what cannot work."""

import re
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whodunit_core.choices import MODELS
from whodunit_core.config import OWN, AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.own_learner import OwnLearner
from whodunit_core.reading.cells import Table
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.sources import labels_of
from whodunit_core.wording import quoted

TRIAL_ROWS = 1_000
TIMED_ROWS = 5_000
MOST_CLASSES = 20
"""An outcome with more values than this is an amount, and is handed over as 0 and 1."""
SHOWN_COLUMNS = 12

Generator = Callable[[Any, pd.DataFrame, pd.DataFrame], pd.DataFrame]
"""From a model, the rejected rows and the training rows to plans, indexed like the rejected."""


@dataclass(frozen=True, eq=False)
class Own:
    """The user's code. It is never saved: a stored audit holds only its name."""

    learner: Learner | None = None
    given: Fitted | None = None
    """The very model, if it arrived fitted."""
    generator: Generator | None = None
    notices: tuple[str, ...] = ()

    def learner_for(self, config: AuditConfig) -> Learner:
        if missing := self.missing(config):
            raise InputError(
                f"This needs your own {missing}, which a saved audit does not hold. Hand it over "
                f"with result.with_model(...), or start the dashboard with --model."
            )
        return self.learner or MODELS[config.model]

    def missing(self, config: AuditConfig) -> str:
        """What these settings name and this does not hold, in words."""
        absent = {
            "model": config.has_own_model and self.learner is None,
            "generator": config.has_own_generator and self.generator is None,
        }
        return " and ".join(name for name, is_absent in absent.items() if is_absent)


NOTHING_OWN = Own()


def naming(config: AuditConfig, model: Any, generator: Generator | None) -> AuditConfig:
    """The settings, saying that these are used. A name such as "lender:build" is kept."""
    if model is not None and not config.has_own_model:
        config = replace(config, model=OWN)
    if generator is not None and not config.has_own_generator:
        config = replace(config, method=OWN)
    if config.has_own_model and model is None:
        raise InputError(f"The model is {config.model!r}, so pass the classifier itself as model=.")
    if config.has_own_generator and not callable(generator):
        raise InputError(f"generator must be a function; got {type(generator).__name__}.")
    return config


def columns_wanted(model: Any, table: Table) -> list[Hashable]:
    """The columns that a fitted model names, if it names any."""
    names = list(getattr(model, "feature_names_in_", ()))
    # LightGBM makes up names for an array's columns, and writes spaces in real ones as "_".
    if names == [f"Column_{number}" for number in range(len(names))]:
        return []
    labels = list(labels_of(table).values())
    respelled = {re.sub(r"\s", "_", str(label)): label for label in labels}
    return [name if name in labels else respelled.get(name, name) for name in names]


def adopt(model: Any, generator: Generator | None, dataset: Dataset, config: AuditConfig) -> Own:
    if model is None:
        return Own(generator=generator)
    _check_abilities(model)
    unfavourable, favourable = _classes_in(dataset)
    learner = OwnLearner(
        f"Your own model ({type(model).__name__})",
        "A scikit-learn classifier.",
        classifier=model,
        schema=dataset.schema,
        unfavourable=unfavourable,
        favourable=favourable,
    )
    try:
        return _tried(learner, dataset, generator)
    except InputError as refusal:
        # Boosting libraries take text as pandas categories, and a file cannot say which those are.
        if dtypes := _text_as_categories(dataset):
            try:
                return _tried(replace(learner, dtypes=dtypes), dataset, generator)
            except InputError:
                pass
        raise InputError(f"{refusal} {_columns_given(dataset, config)}") from refusal.__cause__


def _check_abilities(model: Any) -> None:
    name = type(model).__name__
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError(f"The model must be a scikit-learn classifier or pipeline; got {name}.")
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"The model ({name}) gives no probabilities: it has no predict_proba. Wrap a "
            "classifier in scikit-learn's CalibratedClassifierCV."
        )


def _is_fitted(model: Any) -> bool:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _classes_in(dataset: Dataset) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The unfavourable and the favourable values, the commonest first."""
    outcomes = pd.Series(dataset.outcomes)
    if outcomes.nunique() > MOST_CLASSES:
        return (0,), (1,)
    sides = (outcomes[dataset.labels == side].value_counts().index for side in (False, True))
    return tuple(next(sides)), tuple(next(sides))


def _tried(learner: OwnLearner, dataset: Dataset, generator: Generator | None) -> Own:
    """Ask the model, then time a clone's fit and its answers, on a sample of the table."""
    sample, model = dataset.take(_trial_rows(dataset)), learner.classifier
    if not _is_fitted(model):
        return Own(_timed(learner, sample), None, generator)
    learner, notices = _with_its_classes(learner, sample)
    given = replace(learner, has_cut_off=True).wrap(model, dataset.values, dataset.labels)
    learner = _timed(replace(learner, has_cut_off=bool(given.threshold)), sample)
    return Own(learner, given, generator, notices)


def _timed(learner: OwnLearner, sample: Dataset) -> OwnLearner:
    training = Training(
        rows=sample,
        encoder=Encoder.of(sample),
        weights=np.ones((1, len(sample))),
        labels=sample.labels[None],
        rng=np.random.default_rng(0),
    )
    asked, began = np.resize(sample.values, (TIMED_ROWS, len(sample.features))), time.perf_counter()
    (clone,) = replace(learner, has_cut_off=True).fit(training)
    fitted = time.perf_counter()
    clone.margins(asked)
    return replace(
        learner,
        has_cut_off=learner.has_cut_off or bool(clone.threshold),
        seconds_a_fitted_row=(fitted - began) / len(sample),
        seconds_a_margin=(time.perf_counter() - fitted) / TIMED_ROWS,
    )


def _trial_rows(dataset: Dataset) -> np.ndarray:
    """A sample that holds every category and both outcomes, as a whole table would."""
    columns = [dataset.labels, *dataset.values[:, dataset.is_category].T]
    firsts = [np.unique(column, return_index=True)[1] for column in columns]
    drawn = np.random.default_rng(0).permutation(len(dataset))[:TRIAL_ROWS]
    rare = np.flatnonzero(dataset.labels == (dataset.labels.mean() < 0.5))[: TRIAL_ROWS // 10]
    return np.unique(np.concatenate([drawn, rare, *firsts]))


def _with_its_classes(learner: OwnLearner, sample: Dataset) -> tuple[OwnLearner, tuple[str, ...]]:
    """A fitted model may have been given other labels than the table's, such as 0 and 1."""
    classes = np.asarray(learner.classifier.classes_).tolist()
    unfavourable, favourable = (
        tuple(own for value in side for own in classes if own == value or str(own) == str(value))
        for side in (learner.unfavourable, learner.favourable)
    )
    amounts = pd.Series(sample.outcomes).nunique() > MOST_CLASSES
    if unfavourable and favourable and not amounts:
        return replace(learner, unfavourable=unfavourable, favourable=favourable), ()
    if len(classes) != 2:
        raise InputError(
            f"The model's classes, {', '.join(map(repr, classes[:MOST_CLASSES]))}, are not the "
            f"values of {quoted(sample.label_name)}."
        )
    second = replace(learner, favourable=(classes[1],)).chances(learner.classifier, sample.values)
    if second[sample.labels].mean() < second[~sample.labels].mean():
        classes.reverse()
    notice = (
        f"The model's classes are not the values of {quoted(sample.label_name)}. Its class "
        f"{classes[1]!r} goes with the favourable outcome in this table, and is taken to mean it."
    )
    return replace(learner, unfavourable=(classes[0],), favourable=(classes[1],)), (notice,)


def _text_as_categories(dataset: Dataset) -> dict[Hashable, pd.CategoricalDtype]:
    return {
        source.label: pd.Series(source.cells).astype("category").dtype
        for feature in dataset.features
        for source in feature.sources
        if pd.api.types.is_string_dtype(source.dtype)
    }


def _columns_given(dataset: Dataset, config: AuditConfig) -> str:
    columns = dataset.schema.columns
    shown = ", ".join(map(quoted, columns[:SHOWN_COLUMNS]))
    more = f" and {len(columns) - SHOWN_COLUMNS} more" if len(columns) > SHOWN_COLUMNS else ""
    advice = "" if config.features else " Choose others with --feature or --ignore."
    return f"It was given a DataFrame with the columns {shown}{more}.{advice}"

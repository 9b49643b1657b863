"""Try the user's classifier on the table: find how it is asked and fitted, or refuse it early."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from whodunit_core.model import inspection
from whodunit_core.model.cloning import Cloning
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.model.user_learner import UserLearner, Weighting
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import listed, quoted
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.score import runs_backwards

TRIAL_ROWS = 1_000
TIMED_ROWS = 5_000
WEIGHED_ROWS = 5_000
MOST_CLASSES = 20
"""An outcome with more values than this is an amount, and is handed over as 0 and 1."""
SHOWN_COLUMNS = 12
LEAST_IMBALANCE = 1.25
CLEARLY_CLOSER = 0.7
"""Weights are kept if they leave at most this share of a clone's distance from the model."""

_WEIGHT_NAME = re.compile(r"weight|wgt|(^|[\W_])wt?($|[\W_])", re.IGNORECASE)
_ABOUT_COLUMNS = re.compile(r"column|feature|dtype|string|categor|keyerror", re.IGNORECASE)


class Tried(NamedTuple):
    learner: UserLearner
    given: Fitted | None = None
    notices: tuple[Diagnostic, ...] = ()


def try_model(model: Any, dataset: Dataset, config: AuditConfig) -> Tried:
    _check_abilities(model)
    unfavourable, favourable = _classes_in(dataset)
    plain = UserLearner(
        classifier=model, schema=dataset.schema, unfavourable=unfavourable, favourable=favourable
    )
    forms, sample = list(_forms(plain, dataset)), trial_sample(dataset)
    if asked := _form_that_predicts(forms, sample):
        learner, direction = _with_its_classes(asked, sample)
        given = replace(learner, has_cut_off=True).wrap(model, dataset.values, dataset.labels)
        learner = _first([replace(learner, has_cut_off=bool(given.threshold))], _timed, sample)
        learner, weights = _with_its_weights(learner, given, dataset)
        notices = [*direction, *weights, *_how_cloned(learner, sample)]
        if inspection.was_fitted_on_array(model) and not config.features:
            notices.append(diagnostics.order_assumed(dataset.schema.columns))
        return Tried(learner, given, tuple(notices))
    # XGBoost and optbinning take no other outcomes than 0 and 1.
    forms += [replace(form, unfavourable=(0,), favourable=(1,)) for form in forms]
    learner = _first(forms, _timed, sample)
    return Tried(learner, None, _how_cloned(learner, sample))


def _check_abilities(model: Any) -> None:
    name = type(model).__name__
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise InputError(f"The model must be a scikit-learn classifier or pipeline; got {name}.")
    if not hasattr(model, "predict_proba"):
        raise InputError(
            f"The model ({name}) gives no probabilities: it has no predict_proba. Wrap a "
            "classifier in scikit-learn's CalibratedClassifierCV."
        )


def trial_sample(dataset: Dataset) -> Dataset:
    """A sample that holds every category and both outcomes, as a whole table would."""
    columns = [dataset.labels, *dataset.values[:, dataset.is_category].T]
    firsts = [np.unique(column, return_index=True)[1] for column in columns]
    drawn = np.random.default_rng(0).permutation(len(dataset))[:TRIAL_ROWS]
    rare = np.flatnonzero(dataset.labels == (dataset.labels.mean() < 0.5))[: TRIAL_ROWS // 10]
    return dataset.take(np.unique(np.concatenate([drawn, rare, *firsts])))


def trial_fit(learner: Learner, sample: Dataset) -> Fitted:
    training = Training(
        rows=sample,
        encoder=Encoder.of(sample),
        weights=np.ones((1, len(sample))),
        labels=sample.labels[None],
        rng=np.random.default_rng(0),
    )
    return learner.fit(training)[0]


# The form in which it takes its rows


def _forms(plain: UserLearner, dataset: Dataset) -> Iterator[UserLearner]:
    """The likeliest first. A file cannot say which of its columns were pandas categories."""
    if inspection.was_fitted_on_array(plain.classifier):
        yield replace(plain, as_array=True)
    categories = inspection.pandas_categories(plain.classifier)
    named, text = {}, {}
    for feature, values in zip(dataset.features, dataset.values.T, strict=True):
        for column in feature.frame_columns:
            if inspection.is_among(column.label, categories):
                cells = pd.Series(values if column.cells is None else column.cells)
                cells = cells.astype(column.dtype)
                named[column.label] = cells.astype("category").dtype
            elif pd.api.types.is_string_dtype(column.dtype):
                text[column.label] = pd.Series(column.cells).astype("category").dtype
    yield replace(plain, dtypes=named)
    if text:
        yield replace(plain, dtypes=named | text)


def _first(
    forms: Sequence[UserLearner],
    attempt: Callable[[UserLearner, Dataset], UserLearner],
    sample: Dataset,
) -> UserLearner:
    """The last form makes the most allowances, so what fails there is the real cause."""
    for form in forms[:-1]:
        with suppress(InputError):
            return attempt(form, sample)
    try:
        return attempt(forms[-1], sample)
    except InputError as refusal:
        if not _ABOUT_COLUMNS.search(str(refusal)):
            raise
        columns = listed(sample.schema.columns, SHOWN_COLUMNS)
        raise InputError(
            f"{refusal} It was given a DataFrame with the columns {columns}. If it needs others, "
            "name its features."
        ) from refusal.__cause__


def _form_that_predicts(forms: Sequence[UserLearner], sample: Dataset) -> UserLearner | None:
    """A model is fitted if it predicts, whether or not its own `fit` was ever called."""
    from sklearn.exceptions import NotFittedError

    shows_a_fit = inspection.shows_a_fit(forms[0].classifier)

    def asked(form: UserLearner, sample: Dataset) -> UserLearner:
        by_class = form.chances_by_class(form.classifier, sample.values)
        if not (shows_a_fit or np.ptp(by_class, axis=0).any()):
            raise InputError("The model gives every row the same chance.")
        return form

    try:
        return _first(forms, asked, sample)
    except InputError as refusal:
        if shows_a_fit and not isinstance(refusal.__cause__, NotFittedError):
            raise
        return None


def _timed(learner: UserLearner, sample: Dataset) -> UserLearner:
    asked, began = np.resize(sample.values, (TIMED_ROWS, len(sample.features))), time.perf_counter()
    clone = trial_fit(replace(learner, has_cut_off=True), sample)
    fitted = time.perf_counter()
    clone.margins(asked)
    return replace(
        learner,
        has_cut_off=learner.has_cut_off or bool(clone.threshold),
        seconds_a_fitted_row=(fitted - began) / len(sample),
        seconds_a_margin=(time.perf_counter() - fitted) / TIMED_ROWS,
    )


def _how_cloned(learner: UserLearner, sample: Dataset) -> tuple[Diagnostic, ...]:
    cloning = Cloning(0, sample.persons)
    cloning.unfitted(learner.classifier)
    return tuple(cloning.notices)


# What its classes mean


def _classes_in(dataset: Dataset) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The unfavourable and the favourable values, the commonest first."""
    outcomes = pd.Series(dataset.outcomes)
    if outcomes.nunique() > MOST_CLASSES:
        return (0,), (1,)
    sides = (outcomes[dataset.labels == side].value_counts().index for side in (False, True))
    return tuple(next(sides)), tuple(next(sides))


def _with_its_classes(
    learner: UserLearner, sample: Dataset
) -> tuple[UserLearner, tuple[Diagnostic, ...]]:
    """A model may have other labels than the table, or the same 0 and 1 the other way round."""
    from sklearn.metrics import roc_auc_score

    model, outcome = learner.classifier, sample.label_name
    by_class = learner.chances_by_class(model, sample.values)
    classes = inspection.classes_named(model)
    if not classes:
        classes = np.unique(learner.decisions(model, sample.values)).tolist()
        classes = classes if len(classes) == by_class.shape[1] else [0, 1]
    unfavourable, favourable = (
        tuple(own for value in side for own in classes if own == value or str(own) == str(value))
        for side in (learner.unfavourable, learner.favourable)
    )
    amounts = pd.Series(sample.outcomes).nunique() > MOST_CLASSES
    by_name = unfavourable and favourable and not amounts
    if not by_name:
        if len(classes) != 2:
            raise InputError(
                f"The model's classes, {', '.join(map(repr, classes[:MOST_CLASSES]))}, are not the "
                f"values of {quoted(outcome)}."
            )
        unfavourable, favourable = (classes[0],), (classes[1],)
    learner = replace(learner, unfavourable=unfavourable, favourable=favourable)
    swapped = replace(learner, unfavourable=favourable, favourable=unfavourable)
    chances = learner.chances(model, sample.values)
    if not by_name:
        learner = swapped if runs_backwards(chances, sample.labels, doubt=False) else learner
        return learner, (diagnostics.classes_matched(outcome, repr(learner.favourable[0])),)
    if not runs_backwards(chances, sample.labels):
        return learner, ()
    auc = float(roc_auc_score(sample.labels, chances))
    # A number can mean either outcome, but a word means what it says.
    if len(classes) == 2 and all(re.fullmatch(r"True|False|[-\d.]+", str(c)) for c in classes):
        return swapped, (diagnostics.runs_backwards(outcome, auc, repr(unfavourable[0])),)
    return learner, (diagnostics.runs_backwards(outcome, auc),)


# The weights that it was fitted with


def _with_its_weights(
    learner: UserLearner, given: Fitted, dataset: Dataset
) -> tuple[UserLearner, tuple[Diagnostic, ...]]:
    """No model records its weights, so try the usual ones, and keep any that a clone bears out."""
    rows = dataset.take(np.sort(np.random.default_rng(0).permutation(len(dataset))[:WEIGHED_ROWS]))

    def chances(model: Fitted) -> Floats:
        return expit(model.margins(rows.values) + model.threshold)

    target = chances(given)
    candidates = [
        Weighting(column=place)
        for place, (column, cells) in enumerate(
            zip(dataset.context, dataset.context_values.T, strict=True)
        )
        if _WEIGHT_NAME.search(column.name) and not column.is_category and (cells >= 0).all()
    ]
    if not (candidates or _is_uneven(_balance(target, rows.labels))):
        return learner, ()
    unweighted = chances(trial_fit(learner, rows))
    # Whatever its settings do to the balance, they do to the clone as well.
    if _is_uneven(ratio := _balance(target, rows.labels) / _balance(unweighted, rows.labels)):
        candidates.append(Weighting(rejection=ratio))
    best, least = None, CLEARLY_CLOSER * np.abs(unweighted - target).mean()
    for weighting in candidates:
        with suppress(InputError):  # Not every classifier takes weights.
            clone = trial_fit(replace(learner, weighting=weighting), rows)
            if (distance := np.abs(chances(clone) - target).mean()) < least:
                best, least = weighting, distance
    if best is None:
        return learner, ()
    column = None if best.column is None else dataset.context[best.column].name
    return replace(learner, weighting=best), (diagnostics.weights_inferred(column, best.rejection),)


def _balance(chances: Floats, labels: Bools) -> float:
    """A rejection's weight over an acceptance's, under which the residuals sum to zero.

    A fit by log loss makes them do so, under the weights that it was given.
    """
    return float(((1 - chances[labels]).sum() + 1e-9) / (chances[~labels].sum() + 1e-9))


def _is_uneven(ratio: float) -> bool:
    return not 1 / LEAST_IMBALANCE < ratio < LEAST_IMBALANCE

"""The user's classifier as a learner, which is given their own columns and outcomes."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from whodunit_core.model.black_box import BlackBox, TimedLearner, examples_among
from whodunit_core.model.cloning import Cloning
from whodunit_core.model.ensemble import LEAST_CHANCE
from whodunit_core.model.inspection import classes_named
from whodunit_core.model.interface import Fitted, Training
from whodunit_core.model.trees import Trees, as_trees
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import CancelledError, InputError
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Schema

CUT_OFF_ROWS = 20_000


@dataclass(frozen=True)
class Weighting:
    """Rows' weights in a fit: one of the dataset's context columns, or else by outcome."""

    column: int | None = None
    rejection: float = 1.0
    """A rejection's weight over an acceptance's."""

    def of(self, dataset: Dataset, rows: Ints, labels: Bools) -> Floats:
        if self.column is not None:
            return dataset.context_values[rows, self.column]
        weights = np.where(labels[rows], 1, self.rejection)
        return weights / weights.mean()


@dataclass(frozen=True, eq=False, kw_only=True)
class UserLearner(TimedLearner):
    classifier: Any
    """Never changed: every fit is of a clone."""
    schema: Schema
    unfavourable: tuple[Any, ...]
    favourable: tuple[Any, ...]
    """The classes of each side. A row whose own value is not among them is given the first."""
    dtypes: Mapping[Hashable, pd.CategoricalDtype] = field(default_factory=dict)
    """For a classifier that takes text only as pandas categories."""
    as_array: bool = False
    """For one that was fitted on an array, and so goes by the order of the columns."""
    changes: Mapping[str, int] = field(default_factory=dict)
    """To each clone's settings."""
    weighting: Weighting | None = None
    has_cut_off: bool = False
    """Whether its `predict` departs from a chance of one half."""

    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> Fitted:
        values, sides = training.rows.values[rows], (self.unfavourable, self.favourable)
        assert training.rows.outcomes is not None
        classes = [
            next((each for each in sides[side] if each == own), sides[side][0])
            for own, side in zip(training.rows.outcomes[rows], labels[rows].tolist(), strict=True)
        ]
        weights = self.weighting.of(training.rows, rows, labels) if self.weighting else None
        with blaming("model", "while it was being fitted"):
            twin = Cloning(seed, training.rows.persons[rows], changes=self.changes).fitted(
                self.classifier,
                self.inputs(values),
                pd.Series(classes).to_numpy(copy=True),
                weights,
            )
        return self.wrap(twin, values, examples_among(rows, labels))

    def wrap(self, fitted: Any, values: Floats, examples: Bools) -> Fitted:
        """A fitted classifier at its own cut-off, as far as these rows show it."""
        threshold = self.cut_off(fitted, values) if self.has_cut_off else 0.0
        box = BlackBox(partial(self.chances, fitted), examples=examples, threshold=threshold)
        favourable = self._is_favourable(self.classes_of(fitted))
        model = as_trees(fitted, self.inputs, favourable, box, values)
        if isinstance(model, Trees):
            return replace(model, inputs=partial(_blamed, model.inputs))
        return model

    def frame(self, values: Floats) -> pd.DataFrame:
        frame = self.schema.frame(values)
        return frame.astype(self.dtypes) if self.dtypes else frame

    def inputs(self, values: Floats) -> Any:
        return self.frame(values).to_numpy() if self.as_array else self.frame(values)

    def chances_by_class(self, fitted: Any, values: Floats) -> Floats:
        with blaming("model", "when it was asked for probabilities"):
            by_class = np.asarray(fitted.predict_proba(self.inputs(values)), float)
        if by_class.ndim != 2 or len(by_class) != len(values) or by_class.shape[1] < 2:
            raise InputError("The model's predict_proba must give each row a chance of each class.")
        return by_class

    def decisions(self, fitted: Any, values: Floats) -> np.ndarray:
        with blaming("model", "when it was asked for decisions"):
            return np.ravel(fitted.predict(self.inputs(values)))

    def classes_of(self, fitted: Any) -> list[Any]:
        """One that does not name them is taken to sort them, as scikit-learn does."""
        return classes_named(fitted) or sorted((*self.unfavourable, *self.favourable))

    def chances(self, fitted: Any, values: Floats) -> Floats:
        by_class = self.chances_by_class(fitted, values)
        with blaming("model", "to give a chance for each of its classes"):
            chances = by_class[:, self._is_favourable(self.classes_of(fitted))].sum(1)
        if not np.isfinite(chances).all():
            raise InputError("The model's probabilities are not all numbers.")
        return chances

    def cut_off(self, fitted: Any, values: Floats) -> float:
        """The log-odds from which `predict` gives the favourable outcome."""
        values = values[:: len(values) // CUT_OFF_ROWS + 1]
        accepted = self._is_favourable(self.decisions(fitted, values))
        chances = np.clip(self.chances(fitted, values), LEAST_CHANCE, 1 - LEAST_CHANCE)
        if len(self.classes_of(fitted)) > 2 or (accepted == (chances > 0.5)).all():
            return 0.0
        # Just under the lowest acceptance, so that whatever clears it is accepted by `predict`.
        return float(logit(chances[accepted].min(initial=1 - LEAST_CHANCE))) - 1e-9

    def _is_favourable(self, classes: Any) -> Bools:
        return pd.Series(np.ravel(classes), dtype=object).isin(self.favourable).to_numpy()


def _blamed(inputs: Callable[[Floats], Floats], values: Floats) -> Floats:
    with blaming("model", "when it was asked for probabilities"):
        return inputs(values)


@contextmanager
def blaming(part: str, when: str) -> Iterator[None]:
    """Whatever the user's code raises is a fault in the input, and is named as one."""
    try:
        yield
    except (InputError, CancelledError, MemoryError):
        raise
    except (Exception, SystemExit) as error:  # An exit would end the command as if it had worked.
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"The {part} failed {when}: {cause[:400].rstrip('.')}.") from error

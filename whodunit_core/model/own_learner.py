"""The user's own classifier: given their DataFrame's columns, and the outcome's own values."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.errors import CancelledError, InputError
from whodunit_core.model.black_box import LEAST_CHANCE, BlackBox, BlackBoxLearner, examples_among
from whodunit_core.model.interface import Training
from whodunit_core.table.schema import Schema

CUT_OFF_ROWS = 20_000


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnLearner(BlackBoxLearner):
    classifier: Any
    """Never changed: every fit is of a clone."""
    schema: Schema
    unfavourable: tuple[Any, ...]
    favourable: tuple[Any, ...]
    """The classes of each side. A row whose own value is not among them is given the first."""
    dtypes: Mapping[Hashable, pd.CategoricalDtype] = field(default_factory=dict)
    """For a classifier that takes text only as pandas categories."""
    has_cut_off: bool = False
    """Whether its `predict` departs from a chance of one half."""
    seconds_a_fitted_row: float = 0.0
    seconds_a_margin: float = 0.0

    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> BlackBox:
        values, sides = training.rows.values[rows], (self.unfavourable, self.favourable)
        assert training.rows.outcomes is not None
        classes = [
            next((each for each in sides[side] if each == own), sides[side][0])
            for own, side in zip(training.rows.outcomes[rows], labels[rows].tolist(), strict=True)
        ]
        with blaming("model", "while it was being fitted"):
            twin = _clone_for_refits(self.classifier, seed)
            twin.fit(self.frame(values), pd.Series(classes).to_numpy())
        return self.wrap(twin, values, examples_among(rows, labels))

    def wrap(self, fitted: Any, values: Floats, examples: Bools) -> BlackBox:
        """A fitted classifier at its own cut-off, as far as these rows show it."""
        threshold = self.cut_off(fitted, values) if self.has_cut_off else 0.0
        return BlackBox(partial(self.chances, fitted), examples=examples, threshold=threshold)

    def frame(self, values: Floats) -> pd.DataFrame:
        frame = self.schema.frame(values)
        return frame.astype(self.dtypes) if self.dtypes else frame

    def chances(self, fitted: Any, values: Floats) -> Floats:
        with blaming("model", "when it was asked for probabilities"):
            by_class = np.asarray(fitted.predict_proba(self.frame(values)), float)
            chances = by_class[:, self._is_favourable(fitted.classes_)].sum(1)
        if not np.isfinite(chances).all():
            raise InputError("The model's probabilities are not all numbers.")
        return chances

    def cut_off(self, fitted: Any, values: Floats) -> float:
        """The log-odds from which `predict` gives the favourable outcome."""
        values = values[:: len(values) // CUT_OFF_ROWS + 1]
        with blaming("model", "when it was asked for decisions"):
            accepted = self._is_favourable(fitted.predict(self.frame(values)))
        chances = np.clip(self.chances(fitted, values), LEAST_CHANCE, 1 - LEAST_CHANCE)
        if len(fitted.classes_) > 2 or (accepted == (chances > 0.5)).all():
            return 0.0
        # Just under the lowest acceptance, so that whatever clears it is accepted by `predict`.
        return float(logit(chances[accepted].min(initial=1 - LEAST_CHANCE))) - 1e-9

    def fit_seconds(self, rows: float, columns: int) -> float:
        return self.seconds_a_fitted_row * rows

    def margin_seconds(self, columns: int) -> float:
        return self.seconds_a_margin

    def _is_favourable(self, classes: Any) -> Bools:
        return pd.Series(np.ravel(classes), dtype=object).isin(self.favourable).to_numpy()


@contextmanager
def blaming(part: str, when: str) -> Iterator[None]:
    """Whatever the user's code raises is a fault in the input, and is named as one."""
    try:
        yield
    except (InputError, CancelledError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InputError(f"The {part} failed {when}: {cause[:400].rstrip('.')}.") from error


def _clone_for_refits(classifier: Any, seed: int) -> Any:
    from sklearn.base import clone

    twin = clone(classifier)
    own = twin.get_params()
    settings = {}
    for name, value in own.items():
        step, _, setting = name.rpartition("__")
        for key, changed in _adjusted(own.get(step, twin), setting, value, seed).items():
            settings[name.removesuffix(setting) + key] = changed
    return twin.set_params(**settings) if settings else twin


def _adjusted(step: Any, setting: str, value: Any, seed: int) -> dict[str, Any]:
    """Refits must repeat, run side by side, and bear the loss of a rare category's rows."""
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

    is_lightgbm = type(step).__module__.startswith("lightgbm")
    match step, setting, value:
        case _, "random_state", None:
            return {setting: seed}
        # To scikit-learn None means one thread, and to LightGBM all of them.
        case _, "n_jobs", _ if value or is_lightgbm:
            return {setting: 1}
        case OneHotEncoder(), "handle_unknown", "error":
            return {setting: "ignore"}
        case OrdinalEncoder(), "handle_unknown", "error":
            return {setting: "use_encoded_value", "unknown_value": -1}
    return {}

"""Any scikit-learn classifier, asked only for its probabilities."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whodunit_core.model.ensemble import LEAST_CHANCE
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint


@dataclass(frozen=True, eq=False)
class BlackBox(Fitted):
    chances: Callable[[Floats], Floats]
    """Of the favourable outcome."""

    chunk_rows = 65_536

    def log_odds(self, values: Floats) -> Floats:
        return logit(np.clip(self.chances(values), LEAST_CHANCE, 1 - LEAST_CHANCE))


@dataclass(frozen=True, eq=False)
class BlackBoxLearner(Learner):
    """Not every classifier takes weights, so a row is repeated in proportion to its weight."""

    has_gradients = False

    @abstractmethod
    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> Fitted:
        """One model of these training rows, among which are both outcomes."""

    def fit(self, training: Training) -> list[Fitted]:
        seed, offset = int(training.rng.integers(2**31)), training.rng.random()
        models: list[Fitted] = []
        for weights, labels in zip(training.weights, training.labels, strict=True):
            checkpoint()
            rows = repeated(weights, offset)
            if labels[rows].all() or not labels[rows].any():
                certain = _Constant(float(labels[rows].any()))
                models.append(BlackBox(certain, examples=labels & (weights > 0)))
            else:
                models.append(self.fit_rows(training, rows, labels, seed))
        return models


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedLearner(BlackBoxLearner):
    """One whose speed is known only from a trial on the table."""

    seconds_a_fitted_row: float = 0.0
    seconds_a_margin: float = 0.0

    def fit_seconds(self, rows: float, columns: int) -> float:
        return self.seconds_a_fitted_row * rows

    def margin_seconds(self, columns: int) -> float:
        return self.seconds_a_margin


def repeated(weights: Floats, offset: float = 0.5) -> Ints:
    """Each row's position, as often as its weight, by systematic sampling."""
    repeats = np.diff(np.floor(offset + weights.cumsum()), prepend=0).astype(np.intp)
    return np.repeat(np.arange(len(weights)), repeats)


def examples_among(rows: Ints, labels: Bools) -> Bools:
    return labels & (np.bincount(rows, minlength=len(labels)) > 0)


@dataclass(frozen=True)
class _Constant:
    chance: float

    def __call__(self, values: Floats) -> Floats:
        return np.full(len(values), self.chance)

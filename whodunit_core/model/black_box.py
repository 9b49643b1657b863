"""Any scikit-learn classifier, asked only for its probabilities."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.model.interface import Fitted, Learner, Training
from whodunit_core.runtime import checkpoint

LEAST_CHANCE = 1e-6
IMPORTANCE_ROWS = 300


@dataclass(frozen=True, eq=False)
class BlackBox(Fitted):
    chances: Callable[[Floats], Floats]
    """Of the favourable outcome."""

    chunk_rows = 65_536

    def log_odds(self, values: Floats) -> Floats:
        return logit(np.clip(self.chances(values), LEAST_CHANCE, 1 - LEAST_CHANCE))

    def importance(self, values: Floats) -> Floats:
        """How far the margin moves when each feature takes another row's value."""
        values = values[:: len(values) // IMPORTANCE_ROWS + 1]
        others = np.random.default_rng(0).permutation(values)
        margins, columns = self.margins(values), np.arange(values.shape[1])
        effects = np.array(
            [
                np.abs(self.margins(np.where(columns == column, others, values)) - margins).mean()
                for column in columns
            ]
        )
        return effects / effects.sum() if effects.any() else np.full(len(columns), np.nan)


@dataclass(frozen=True, eq=False)
class BlackBoxLearner(Learner):
    """Not every classifier takes weights, so a row is repeated in proportion to its weight."""

    has_gradients = False

    @abstractmethod
    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> BlackBox:
        """One model of these training rows, among which are both outcomes."""

    def fit(self, training: Training) -> list[Fitted]:
        seed, offset = int(training.rng.integers(2**31)), training.rng.random()
        models: list[Fitted] = []
        for weights, labels in zip(training.weights, training.labels, strict=True):
            checkpoint()
            repeats = np.diff(np.floor(offset + weights.cumsum()), prepend=0).astype(np.intp)
            rows = np.repeat(np.arange(len(weights)), repeats)
            if labels[rows].all() or not labels[rows].any():
                certain = _Constant(float(labels[rows].any()))
                models.append(BlackBox(certain, examples=labels & (weights > 0)))
            else:
                models.append(self.fit_rows(training, rows, labels, seed))
        return models


def examples_among(rows: Ints, labels: Bools) -> Bools:
    return labels & (np.bincount(rows, minlength=len(labels)) > 0)


@dataclass(frozen=True)
class _Constant:
    chance: float

    def __call__(self, values: Floats) -> Floats:
        return np.full(len(values), self.chance)

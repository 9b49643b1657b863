"""All that the audit asks of a model: a learner fits on rows, and a fitted model gives margins."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from whodunit_core.model.encoding import Encoder
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.runtime import checkpoint
from whodunit_core.table.dataset import Dataset

IMPORTANCE_ROWS = 300


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(ABC):
    """Accepts a row whose margin, the log-odds less `threshold`, is above zero.

    Rows are (rows, features) arrays in the user's units.
    """

    examples: Bools
    """The training rows that took part in the fit with a favourable label."""
    threshold: float = 0.0

    chunk_rows = 8_192

    @abstractmethod
    def log_odds(self, values: Floats) -> Floats:
        """Of the favourable outcome, for at most `chunk_rows` rows."""

    def importance(self, values: Floats) -> Floats:
        """Each feature's share of how far the margin moves when it takes another row's value."""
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

    def margins(self, values: Floats) -> Floats:
        margins = np.empty(len(values))
        for start in range(0, len(values), self.chunk_rows):
            checkpoint()
            rows = slice(start, start + self.chunk_rows)
            margins[rows] = self.log_odds(values[rows]) - self.threshold
        return margins

    def points(self, values: Floats) -> Floats:
        """Rows in the form in which a change in their margins is traced to the training rows."""
        return values


@dataclass(frozen=True, eq=False, kw_only=True)
class Training:
    """One set of rows to fit several copies of a model on."""

    rows: Dataset
    encoder: Encoder
    weights: Floats
    """(copies, rows); zero leaves a row out."""
    labels: Bools
    """(copies, rows)"""
    rng: np.random.Generator
    """The same for every copy, so that copies differ only through their rows."""
    device: str = "cpu"
    near: Fitted | None = None
    """A model of nearly these rows, from the same seed, which a learner may start from."""

    @property
    def examples(self) -> Bools:
        return self.labels & (self.weights > 0)


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    has_gradients: ClassVar[bool]

    @abstractmethod
    def fit(self, training: Training) -> list[Fitted]:
        """One model for each copy."""

    @abstractmethod
    def fit_seconds(self, rows: float, columns: int) -> float:
        """About how long one fit takes on one core."""

    @abstractmethod
    def margin_seconds(self, columns: int) -> float:
        """About how long one row's margin takes."""

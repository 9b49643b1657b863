"""The learner of the built-in tree ensembles. Like the network, it weighs both outcomes alike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.model.black_box import BlackBox, BlackBoxLearner, examples_among
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Training


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeLearner(BlackBoxLearner):
    build: Callable[[int], Any]
    """An unfitted scikit-learn classifier, for a number of rows."""
    prepare: Callable[[Floats], Floats] = np.asarray
    """What is done to the encoded rows before a fit, and not before a prediction."""
    least_seconds: float
    cell_seconds: float
    row_seconds: float

    def fit_rows(self, training: Training, rows: Ints, labels: Bools, seed: int) -> BlackBox:
        trees = self.build(len(training.rows)).set_params(
            class_weight="balanced", random_state=seed
        )
        points = training.encoder.encode(training.rows.values[rows])
        trees.fit(self.prepare(points), labels[rows])
        chances = partial(_chances, trees, training.encoder)
        return BlackBox(chances, examples=examples_among(rows, labels))

    def fit_seconds(self, rows: float, columns: int) -> float:
        return self.least_seconds + self.cell_seconds * rows * columns

    def margin_seconds(self, columns: int) -> float:
        return self.row_seconds


def _chances(trees: Any, encoder: Encoder, values: Floats) -> Floats:
    return trees.predict_proba(encoder.encode(values))[:, 1]

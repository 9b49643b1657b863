"""What the counterfactual methods share: their inputs, and a search for the least effort."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.space import Space

if TYPE_CHECKING:
    from whodunit_core.model.differentiable import Differentiable

SAFE_MARGIN = 1e-4
"""A counterfactual must clear the boundary by this, so float32 rounding cannot reject it."""
EFFORT_RANGE = (1e-4, 1e4)
BISECTIONS = 15
TYPICAL_ROWS = 500

Path = Callable[[Floats], Floats]
"""For an effort on each row, a valid candidate for each row. More effort goes further."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A fitted model with the rules of recourse, and the training rows that it knows."""

    model: Fitted
    encoder: Encoder
    space: Space
    training_values: Floats

    @classmethod
    def of(cls, split: Split, model: Fitted) -> "Problem":
        space = Space.of(split.dataset, split.encoder, split.config)
        return cls(model, split.encoder, space, split.train.values)

    @property
    def gradients(self) -> "Differentiable":
        """For code that is reached only once the model is known to have them."""
        assert self.model.gradients is not None
        return self.model.gradients

    @cached_property
    def training_margins(self) -> Floats:
        return self.model.margins(self.training_values)

    @cached_property
    def typical_slopes(self) -> Floats:
        """(inputs,): the mean gradient among training rows, or else the best-fitting plane's."""
        step = len(self.training_values) // TYPICAL_ROWS + 1
        if self.model.gradients:
            return self.gradients.slopes_at(self.encoder.encode(self.training_values[::step])).mean(
                0
            )
        points = self.encoder.encode(self.training_values).astype(float)
        points -= points.mean(0)
        ridge = np.eye(self.encoder.width)
        return np.linalg.solve(points.T @ points + ridge, points.T @ self.training_margins)

    def slopes_at(self, points: Floats) -> Floats:
        """(rows, inputs) at encoded rows: the gradient, or else the typical slopes."""
        if self.model.gradients:
            return self.gradients.slopes_at(points)
        return np.tile(self.typical_slopes, (len(points), 1))

    def with_cut_off_moved(self, by: float) -> "Problem":
        return replace(self, model=replace(self.model, threshold=self.model.threshold + by))

    def accepts(self, values: Floats) -> Bools:
        return self.model.margins(values) > SAFE_MARGIN


def least_effort(problem: Problem, path: Path, start: Floats) -> tuple[Floats, Bools]:
    """Bisect each row's effort against the true model.

    Returns the accepted candidates and where there is one; elsewhere, the furthest candidate.
    """
    low, high = (np.full(len(start), np.log(end)) for end in EFFORT_RANGE)
    best, found = start.copy(), np.zeros(len(start), bool)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        candidates = path(np.exp(middle))
        accepted = problem.accepts(candidates)
        found |= accepted
        np.copyto(best, candidates, where=(accepted | ~found)[:, None])
        low, high = np.where(accepted, low, middle), np.where(accepted, middle, high)
    return best, found


def column_appeal(problem: Problem, start: Floats, input_appeal: Floats) -> tuple[Floats, Floats]:
    """Turn the appeal of each model input into that of each column.

    Returns, as (rows, features): a number's appeal for one standard deviation, or a category's
    for switching to its best open level; and that level. A derived column's goes to its inputs.
    """
    encoder = problem.encoder
    appeal, levels = input_appeal[:, encoder.offsets[:-1]], start.copy()
    rows = np.arange(len(start))
    for column in np.flatnonzero(encoder.is_category).tolist():
        inputs = encoder.inputs_of(column)
        options = np.where(problem.space.open_inputs[inputs], input_appeal[:, inputs], -np.inf)
        current = input_appeal[rows, inputs.start + start[:, column].astype(np.intp)]
        appeal[:, column] = np.maximum(options.max(1) - current, 0)
        levels[:, column] = np.where(appeal[:, column] > 0, options.argmax(1), start[:, column])
    return problem.space.net_slopes(start, appeal), levels

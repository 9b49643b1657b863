"""What the counterfactual methods share: a model with its rules, and the trimming of plans."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.model.crossfit import Split
from whodunit_core.model.differentiable import Differentiable
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.interface import Fitted
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.recourse.constraints import changed_cells
from whodunit_core.recourse.space import Space

SAFE_MARGIN = 1e-4
"""A counterfactual must clear the boundary by this, so float32 rounding cannot reject it."""
TYPICAL_ROWS = 500
SECTIONS = 6
NARROWINGS = 3
SHORTENED_COLUMNS = 3


@dataclass(frozen=True, eq=False)
class Problem:
    """A fitted model with the rules of recourse, and the training rows that it knows."""

    model: Fitted
    encoder: Encoder
    space: Space
    training_values: Floats

    @classmethod
    def of(cls, split: Split, model: Fitted) -> "Problem":
        return cls(model, split.encoder, Space.of_split(split), split.train.values)

    @cached_property
    def training_margins(self) -> Floats:
        return self.model.margins(self.training_values)

    @cached_property
    def typical_slopes(self) -> Floats:
        """(inputs,): the mean gradient among training rows, or else the best-fitting plane's."""
        if isinstance(self.model, Differentiable):
            sample = self.training_values[:: len(self.training_values) // TYPICAL_ROWS + 1]
            return self.slopes_at(self.encoder.encode(sample)).mean(0)
        points = self.encoder.encode(self.training_values).astype(float)
        points -= points.mean(0)
        ridge = np.eye(self.encoder.width)
        return np.linalg.solve(points.T @ points + ridge, points.T @ self.training_margins)

    def slopes_at(self, points: Floats) -> Floats:
        """(rows, inputs) at encoded rows: the gradient, or else the typical slopes."""
        if isinstance(self.model, Differentiable):
            return self.model.slopes_at(points)
        return np.tile(self.typical_slopes, (len(points), 1))

    def with_cut_off_moved(self, by: float) -> "Problem":
        return replace(self, model=replace(self.model, threshold=self.model.threshold + by))

    def accepts(self, values: Floats) -> Bools:
        return self.model.margins(values) > SAFE_MARGIN


def without_padding(problem: Problem, start: Floats, plans: Floats) -> Floats:
    """Undo changes until none is left that could be undone alone with the plan still accepted."""
    plans, rows = plans.copy(), np.arange(len(plans))
    while len(rows):
        trimmed = _undo_spare_changes(problem, start[rows], plans[rows])
        changed = changed_cells(plans[rows], trimmed).any(1)
        plans[rows], rows = trimmed, rows[changed]
    return plans


def shortened(problem: Problem, start: Floats, plans: Floats) -> Floats:
    """Draw the numbers back to the boundary: all together, then the longest steps one by one."""
    space = problem.space
    numbers = np.tile(~space.is_category, (len(start), 1))
    plans = _draw_back(problem, start, plans, numbers)
    steps = space.sizes(start, plans) * numbers * (space.may_rise | space.may_fall)
    for columns in np.argsort(-steps, axis=1, kind="stable").T[:SHORTENED_COLUMNS]:
        one = (np.arange(start.shape[1]) == columns[:, None]) & (steps > 0)
        rows = one.any(1) & (np.count_nonzero(steps, axis=1) > 1)
        plans[rows] = _draw_back(problem, start[rows], plans[rows], one[rows])
    return plans


def _undo_spare_changes(problem: Problem, start: Floats, plans: Floats) -> Floats:
    """Undo as many as stay accepted, beginning with those that buy least margin for their cost."""
    space, every = problem.space, np.arange(start.shape[1])
    changed = changed_cells(start, plans) & (space.may_rise | space.may_fall)
    row, column = np.nonzero(changed & (changed.sum(1) > 1)[:, None])
    alone = _undone(problem, start[row], plans[row], every == column[:, None])
    margins = problem.model.margins(alone)
    fewer = changed_cells(start[row], alone).sum(1) < changed_cells(start, plans).sum(1)[row]
    spare = fewer & (margins > SAFE_MARGIN)
    if not spare.any():
        return plans
    row, column, alone, margins = row[spare], column[spare], alone[spare], margins[spare]
    saving = space.cost(start, plans)[row] - space.cost(start[row], alone)
    value = np.full(start.shape, np.inf)
    value[row, column] = (problem.model.margins(plans)[row] - margins) / (saving.clip(min=0) + 1e-9)
    places = np.argsort(np.argsort(value, axis=1, kind="stable"), axis=1)
    depth = places[row, column]
    together = _undone(problem, start[row], plans[row], places[row] <= depth[:, None])
    accepted = np.flatnonzero(problem.accepts(together))
    accepted = accepted[np.argsort(-depth[accepted], kind="stable")]
    helped, deepest = np.unique(row[accepted], return_index=True)
    plans = plans.copy()
    plans[helped] = together[accepted[deepest]]
    return plans


def _undone(problem: Problem, start: Floats, plans: Floats, columns: Bools) -> Floats:
    return problem.space.move(start, np.where(columns, start, plans))


def _draw_back(problem: Problem, start: Floats, plans: Floats, columns: Bools) -> Floats:
    """The least accepted share of the steps in these columns, by repeated sectioning."""
    best, steps = plans.copy(), np.where(columns, np.nan_to_num(plans - start), 0)
    rows, low, width = np.arange(len(start)), np.zeros(len(start)), 1.0
    for _ in range(NARROWINGS):
        width /= SECTIONS
        shares = low[:, None] + width * np.arange(1, SECTIONS)
        wanted = plans[:, None] - (1 - shares[..., None]) * steps[:, None]
        tried = problem.space.move(start.repeat(SECTIONS - 1, 0), np.vstack([plans[:0], *wanted]))
        accepted = problem.accepts(tried).reshape(shares.shape)
        first, any_accepted = accepted.argmax(1), accepted.any(1)
        best[any_accepted] = tried[rows * (SECTIONS - 1) + first][any_accepted]
        low += width * np.where(any_accepted, first, SECTIONS - 1)
    return best

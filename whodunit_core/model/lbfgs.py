"""L-BFGS for many independent problems at once. SciPy's solves only one at a time."""

from collections.abc import Callable

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint

HISTORY = 6
SUFFICIENT_DECREASE = 1e-4
BACKTRACK = 0.3
SMALLEST_STEP = 1e-3

Evaluate = Callable[[Floats, Ints], tuple[Floats, Floats]]
"""Given points and which problems they belong to, return the losses and the gradients."""


def minimise(evaluate: Evaluate, start: Floats, *, tolerance: float, max_steps: int) -> Floats:
    """Minimise each row of `start` until its gradient's norm is under `tolerance`.

    A step that fails is shortened in the next round, so no problem waits on another's line
    search, and a solved problem leaves the batch.
    """
    solved, problems = start.copy(), np.arange(len(start))
    point, length = start.copy(), np.ones_like(start[:, :1])
    loss, gradient = evaluate(point, problems)
    curvature = _Curvature(start)
    for _ in range(max_steps):
        checkpoint()
        step = curvature.descent(gradient) * length
        new_loss, new_gradient = evaluate(point + step, problems)
        better = new_loss <= loss + SUFFICIENT_DECREASE * np.vecdot(step, gradient)
        curvature.record(step, new_gradient - gradient)
        point[better] += step[better]
        gradient[better], loss[better] = new_gradient[better], new_loss[better]
        length = np.where(better[:, None], 1, length * BACKTRACK)
        going = (np.vecdot(gradient, gradient) > tolerance**2) & (length[:, 0] > SMALLEST_STEP)
        if not going.all():
            solved[problems] = point
            problems, point, loss = problems[going], point[going], loss[going]
            gradient, length = gradient[going], length[going]
            curvature.keep(going)
            if not len(problems):
                break
    solved[problems] = point
    return solved


class _Curvature:
    """The latest steps and gradient changes, which stand in for the inverse Hessian."""

    def __init__(self, start: Floats) -> None:
        self._pairs: list[tuple[Floats, Floats, Floats]] = []
        self._scale = np.ones_like(start[:, :1])

    def record(self, step: Floats, change: Floats) -> None:
        bend, size = _dot(step, change), _dot(change, change)
        convex = bend > 1e-6 * size
        np.divide(bend, size, out=self._scale, where=convex)
        weighted_step = step / np.where(convex, bend, np.inf)
        self._pairs = [*self._pairs[1 - HISTORY :], (step, change, weighted_step)]

    def keep(self, problems: Bools) -> None:
        self._pairs = [(a[problems], b[problems], c[problems]) for a, b, c in self._pairs]
        self._scale = self._scale[problems]

    def descent(self, gradient: Floats) -> Floats:
        direction, amounts = -gradient, []
        for _, change, weighted_step in reversed(self._pairs):
            amounts.append(_dot(weighted_step, direction))
            direction -= amounts[-1] * change
        direction *= self._scale
        for (step, change, weighted_step), amount in zip(self._pairs, amounts[::-1], strict=True):
            direction += amount * step - _dot(change, direction) * weighted_step
        return direction


def _dot(first: Floats, second: Floats) -> Floats:
    return np.vecdot(first, second)[..., None]

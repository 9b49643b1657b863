"""L-BFGS for many independent problems at once. PyTorch's own solves only one at a time."""

from collections.abc import Callable

import torch
from torch import Tensor

from whodunit_core.runtime import checkpoint

HISTORY = 6
SUFFICIENT_DECREASE = 1e-4
BACKTRACK = 0.3
SMALLEST_STEP = 1e-3

Evaluate = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""Given points and which problems they belong to, return the losses and the gradients."""


def minimise(evaluate: Evaluate, start: Tensor, *, tolerance: float, max_steps: int) -> Tensor:
    """Minimise each row of `start` until its gradient's norm is under `tolerance`.

    A step that fails is shortened in the next round, so no problem waits on another's line
    search, and a solved problem leaves the batch.
    """
    solved = start.clone()
    problems = torch.arange(len(start), device=start.device)
    point, length = start, start.new_ones(len(start), 1)
    loss, gradient = evaluate(point, problems)
    curvature = _Curvature(start)
    for _ in range(max_steps):
        checkpoint()
        step = curvature.descent(gradient) * length
        new_loss, new_gradient = evaluate(point + step, problems)
        better = (new_loss <= loss + SUFFICIENT_DECREASE * _dot(step, gradient)[:, 0])[:, None]
        curvature.record(step, new_gradient - gradient)
        point = torch.where(better, point + step, point)
        gradient = torch.where(better, new_gradient, gradient)
        loss = torch.where(better[:, 0], new_loss, loss)
        length = torch.where(better, 1.0, length * BACKTRACK)
        going = (gradient.norm(dim=1) > tolerance) & (length[:, 0] > SMALLEST_STEP)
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

    def __init__(self, start: Tensor) -> None:
        self._pairs: list[tuple[Tensor, Tensor, Tensor]] = []
        self._scale = start.new_ones(len(start), 1)

    def record(self, step: Tensor, change: Tensor) -> None:
        bend, size = _dot(step, change), _dot(change, change)
        convex = bend > 1e-6 * size
        self._scale = torch.where(convex, bend / size, self._scale)
        weighted_step = torch.where(convex, step / bend, 0.0)
        self._pairs = [*self._pairs[1 - HISTORY :], (step, change, weighted_step)]

    def keep(self, problems: Tensor) -> None:
        self._pairs = [(a[problems], b[problems], c[problems]) for a, b, c in self._pairs]
        self._scale = self._scale[problems]

    def descent(self, gradient: Tensor) -> Tensor:
        direction, amounts = -gradient, []
        for _, change, weighted_step in reversed(self._pairs):
            amounts.append(_dot(weighted_step, direction))
            direction.addcmul_(amounts[-1], change, value=-1)
        direction *= self._scale
        for (step, change, weighted_step), amount in zip(self._pairs, amounts[::-1], strict=True):
            correction = _dot(change, direction)
            direction.addcmul_(amount, step).addcmul_(correction, weighted_step, value=-1)
        return direction


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)

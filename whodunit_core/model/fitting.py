"""Fit many copies of a model, each with its own row weights.

The loss is the cross-entropy averaged within each class and then over the two classes, plus
weight decay. Balancing again after every change means that removing rejections cannot make the
model lenient merely by shifting the base rate.

The decay pulls towards the starting weights, its anchor. Pulled towards zero, a network of three
layers dies on a weak signal, and its many equivalent optima make it slow to fit.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.lbfgs import minimise
from whodunit_core.model.network import Architecture, Linearisation
from whodunit_core.model.whitening import Whitening

TOLERANCE = 5e-4
MAX_STEPS = 300
ROUGH_STEPS = 10
ROWS_AT_ONCE = 8_000
"""Copies are batched up to this many rows in all, which keeps a batch within the CPU's cache."""
DECAY_SCALE = 0.35
LEAST_DECAY = 0.04
LINEAR_DECAY_SHARE = 0.1


def weight_decay(architecture: Architecture, rows: int, device: str | torch.device) -> Tensor:
    """Each parameter's penalty. Noise bends the network in proportion to sqrt(inputs / rows)."""
    strength = max(LEAST_DECAY, DECAY_SCALE * (architecture.sizes[0] / rows) ** 0.5)
    if architecture.is_linear:
        strength *= LINEAR_DECAY_SHARE
    decay = torch.full(
        (1, architecture.parameter_count), strength, dtype=torch.float32, device=device
    )
    decay[0, -1] *= 0.01  # The intercept stays all but free.
    return decay


def balanced(weights: Floats, labels: Bools) -> Floats:
    """Scale (copies, rows) weights so that each class sums to a half; an absent class to zero."""
    favourable = (weights * labels).sum(-1, keepdims=True)
    unfavourable = (weights * ~labels).sum(-1, keepdims=True)
    totals = np.where(labels, favourable, unfavourable)
    return (weights / (2 * np.where(totals > 0, totals, 1))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Optimum:
    """A fit's parameters and the shape of the loss around them. A refit starts from here."""

    parameters: Floats
    whitening: Whitening


def fit(
    architecture: Architecture,
    points: Tensor,
    labels: Bools,
    weights: Floats,
    anchor: Floats,
    near: Optimum | None = None,
) -> list[Optimum]:
    """One copy for each row of `weights`, all with their decay towards `anchor`.

    `labels` is (rows,), or (copies, rows) where the copies' labels differ. `near` changes where
    the search begins, and not the loss or the tolerance at which it ends.
    """
    signs = np.broadcast_to(np.where(labels, 1, -1), weights.shape).astype(np.float32)
    loss = _Loss(
        architecture,
        points,
        signs=points.new_tensor(signs),
        shares=points.new_tensor(balanced(weights, labels)),
        anchor=points.new_tensor(anchor),
        decay=weight_decay(architecture, len(points), points.device),
    )
    near = near or loss.roughly_minimised()
    batches = min(len(weights), -(-weights.size // ROWS_AT_ONCE))
    copies = torch.arange(len(weights), device=points.device).tensor_split(batches)
    fitted = np.concatenate([loss.minimised(near, each, MAX_STEPS) for each in copies])
    return [Optimum(parameters, near.whitening) for parameters in fitted]


@dataclass(frozen=True, eq=False)
class _Loss:
    architecture: Architecture
    points: Tensor
    signs: Tensor
    shares: Tensor
    anchor: Tensor
    decay: Tensor

    def roughly_minimised(self) -> Optimum:
        """A few steps of the first copy, after which the loss has about its final shape."""
        first = torch.zeros(1, dtype=torch.long, device=self.points.device)
        start = self._shape_at(self.anchor.cpu().numpy())
        return self._shape_at(self.minimised(start, first, ROUGH_STEPS)[0])

    @torch.inference_mode()
    def minimised(self, near: Optimum, copies: Tensor, max_steps: int) -> Floats:
        origin, whiten = self.anchor.new_tensor(near.parameters), near.whitening
        unit = whiten.decay**-0.5

        def evaluate(moves: Tensor, among: Tensor) -> tuple[Tensor, Tensor]:
            loss, gradient = self._at(origin.add(whiten(moves), alpha=unit), copies[among])
            return loss, whiten(gradient).mul_(unit)

        start = origin.new_zeros(len(copies), len(origin))
        moves = minimise(evaluate, start, tolerance=TOLERANCE * unit, max_steps=max_steps)
        return origin.add(whiten(moves), alpha=unit).cpu().numpy()

    def _at(self, parameters: Tensor, copies: Tensor) -> tuple[Tensor, Tensor]:
        model = Linearisation(self.architecture, parameters, self.points)
        against, share = -self.signs[copies], self.shares[copies]
        drift = parameters - self.anchor
        wrongness, shrinkage = against * model.margins, self.decay * drift
        loss = (share * softplus(wrongness)).sum(1) + (shrinkage * drift).sum(1) / 2
        return loss, model.pull(share * against * wrongness.sigmoid()) + shrinkage

    def _shape_at(self, parameters: Floats) -> Optimum:
        at, decay = self.anchor.new_tensor(parameters), float(self.decay[0, 0])
        return Optimum(parameters, Whitening.at(self.architecture, at, self.points, decay))

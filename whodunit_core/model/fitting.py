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

from whodunit_core.model.cross_entropy import cross_entropy
from whodunit_core.model.lbfgs import minimise
from whodunit_core.model.network import Architecture, Linearisation
from whodunit_core.records.arrays import Bools, Floats, Ints

WHITENING_ROWS = 512
MOST_DIRECTIONS = 96

TOLERANCE = 5e-4
MAX_STEPS = 300
ROUGH_STEPS = 10
ROWS_AT_ONCE = 8_000
"""Copies are batched up to this many rows in all, which keeps a batch within the CPU's cache."""
DECAY_SCALE = 0.35
LEAST_DECAY = 0.04
LINEAR_DECAY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Whitening:
    """Coordinates in which the loss is about equally curved, so that L-BFGS needs few steps.

    The network is nearly linear, so it is steep only along the few directions that tilt the margin
    with an input. Along all others the weight decay alone bends the loss. This is the inverse
    square root of a low-rank Gauss-Newton matrix plus the decay, up to a factor.
    """

    directions: Floats
    """(directions, parameters), orthonormal."""
    shrinkage: Floats
    decay: float

    @classmethod
    def at(
        cls, architecture: Architecture, parameters: Floats, points: Tensor, decay: float
    ) -> "Whitening":
        points = points[:: len(points) // WHITENING_ROWS + 1]
        inputs = torch.cat([points, torch.ones_like(points[:, :1])], dim=1)
        tilts = torch.linalg.svd(inputs, full_matrices=False).U.T[:MOST_DIRECTIONS]
        model = Linearisation(architecture, points.new_tensor(parameters[None]), points)
        chances = model.margins.sigmoid()
        roots = model.pull(tilts * (chances * (1 - chances) / len(points)).sqrt()).cpu().numpy()
        curvatures, mixes = np.linalg.eigh(roots @ roots.T)
        steep = curvatures > decay / 10
        curvatures = curvatures[steep]
        directions = (mixes[:, steep] / np.sqrt(curvatures)).T @ roots
        return cls(directions, np.sqrt(decay / (curvatures + decay)) - 1, decay)

    def __call__(self, vectors: Floats) -> Floats:
        return vectors + (vectors @ self.directions.T * self.shrinkage) @ self.directions


def weight_decay(architecture: Architecture, rows: int) -> Floats:
    """Each parameter's penalty. Noise bends the network in proportion to sqrt(inputs / rows)."""
    strength = max(LEAST_DECAY, DECAY_SCALE * (architecture.sizes[0] / rows) ** 0.5)
    if architecture.is_linear:
        strength *= LINEAR_DECAY_SHARE
    decay = np.full(architecture.parameter_count, strength, np.float32)
    decay[-1] *= 0.01  # The intercept stays all but free.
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
    loss = _Loss(
        architecture,
        points.contiguous(),
        against=np.where(labels, -1, 1) * np.ones(weights.shape),
        shares=balanced(weights, labels),
        anchor=anchor,
        decay=weight_decay(architecture, len(points)),
        is_compiled=near is not None and points.is_cpu and len(architecture.sizes) == 4,
    )
    near = near or loss.roughly_minimised()
    batches = min(len(weights), -(-weights.size // ROWS_AT_ONCE))
    copies = np.array_split(np.arange(len(weights)), batches)
    fitted = np.concatenate([loss.minimised(near, each, MAX_STEPS) for each in copies])
    return [Optimum(parameters, near.whitening) for parameters in fitted]


@dataclass(frozen=True, eq=False)
class _Loss:
    """Only the passes over the rows are on the device: NumPy is quicker at the small steps."""

    architecture: Architecture
    points: Tensor
    against: Floats
    shares: Floats
    anchor: Floats
    decay: Floats
    is_compiled: bool

    def roughly_minimised(self) -> Optimum:
        """A few steps of the first copy, after which the loss has about its final shape."""
        start = self._shape_at(self.anchor)
        return self._shape_at(self.minimised(start, np.arange(1), ROUGH_STEPS)[0])

    def minimised(self, near: Optimum, copies: Ints, max_steps: int) -> Floats:
        origin, whiten = near.parameters, near.whitening
        unit = whiten.decay**-0.5

        def evaluate(moves: Floats, among: Ints) -> tuple[Floats, Floats]:
            parameters = origin + unit * whiten(moves)
            loss, gradient = self._cross_entropy(parameters, copies[among])
            drift = parameters - self.anchor
            shrinkage = self.decay * drift
            return loss + np.vecdot(shrinkage, drift) / 2, unit * whiten(gradient + shrinkage)

        start = np.zeros((len(copies), len(origin)), np.float32)
        moves = minimise(evaluate, start, tolerance=TOLERANCE * unit, max_steps=max_steps)
        return origin + unit * whiten(moves)

    def _cross_entropy(self, parameters: Floats, copies: Ints) -> tuple[Floats, Floats]:
        points = self.points
        rows = [np.ascontiguousarray(x[copies], np.float32) for x in (self.against, self.shares)]
        if self.is_compiled:
            return cross_entropy(self.architecture.sizes, parameters, points.numpy(), *rows)
        with torch.inference_mode():
            model = Linearisation(self.architecture, points.new_tensor(parameters), points)
            against, share = map(points.new_tensor, rows)
            wrongness = against * model.margins
            gradient = model.pull(share * against * wrongness.sigmoid())
            return (share * softplus(wrongness)).sum(1).cpu().numpy(), gradient.cpu().numpy()

    def _shape_at(self, parameters: Floats) -> Optimum:
        decay = float(self.decay[0])
        return Optimum(parameters, Whitening.at(self.architecture, parameters, self.points, decay))

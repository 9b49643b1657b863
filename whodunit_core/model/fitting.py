"""Fit many copies of a model, each with its own row weights.

The loss is the cross-entropy averaged within each class and then over the two classes, plus
weight decay. Balancing again after every change means that removing rejections cannot make the
model lenient merely by shifting the base rate.

The decay pulls towards the starting point. Pulled towards zero, a network of three layers dies
on a weak signal, and its many equivalent optima make it slow to fit.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.lbfgs import minimise
from whodunit_core.model.network import Architecture, Linearisation

TOLERANCE = 5e-4
MAX_STEPS = 300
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
    decay = torch.full((1, architecture.parameter_count), strength, device=device)
    decay[0, -1] *= 0.01  # The intercept stays all but free.
    return decay


def balanced(weights: Floats, labels: Bools) -> Floats:
    """Scale (copies, rows) weights so that each class sums to a half; an absent class to zero."""
    favourable = (weights * labels).sum(-1, keepdims=True)
    unfavourable = (weights * ~labels).sum(-1, keepdims=True)
    totals = np.where(labels, favourable, unfavourable)
    return (weights / (2 * np.where(totals > 0, totals, 1))).astype(np.float32)


def fit(
    architecture: Architecture, points: Tensor, labels: Bools, weights: Floats, start: Floats
) -> Floats:
    """Return (copies, parameters), one copy for each row of `weights`, all fitted from `start`.

    `labels` is (rows,), or (copies, rows) where the copies' labels differ.
    """
    device = points.device
    signs = np.broadcast_to(np.where(labels, 1, -1), weights.shape).astype(np.float32)
    shares = balanced(weights, labels)
    decay = weight_decay(architecture, len(points), device)
    batches = -(-weights.size // ROWS_AT_ONCE)
    fitted = [
        _fit_batch(
            architecture,
            points,
            torch.as_tensor(signs[copies], device=device),
            torch.as_tensor(shares[copies], device=device),
            decay,
            torch.as_tensor(start, device=device).repeat(len(copies), 1),
        )
        for copies in np.array_split(np.arange(len(weights)), min(batches, len(weights)))
    ]
    return torch.cat(fitted).cpu().numpy()


def _fit_batch(
    architecture: Architecture,
    points: Tensor,
    signs: Tensor,
    shares: Tensor,
    decay: Tensor,
    start: Tensor,
) -> Tensor:
    def evaluate(parameters: Tensor, copies: Tensor) -> tuple[Tensor, Tensor]:
        model = Linearisation(architecture, parameters, points)
        against, share = -signs[copies], shares[copies]
        drift = parameters - start[:1]
        wrongness, shrinkage = against * model.margins, decay * drift
        loss = (share * softplus(wrongness)).sum(1) + (shrinkage * drift).sum(1) / 2
        return loss, model.pull(share * against * wrongness.sigmoid()) + shrinkage

    return minimise(evaluate, start, tolerance=TOLERANCE, max_steps=MAX_STEPS)

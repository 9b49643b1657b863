"""One ordering of the gradient Monte-Carlo estimator: a walk from random weights, row by row."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from whodunit_core.arrays import Floats, Ints
from whodunit_core.attribution import kernel
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.fitting import balanced
from whodunit_core.model.learners import network
from whodunit_core.model.network import Architecture
from whodunit_core.model.network_learner import NetworkLearner
from whodunit_core.model.split import Split
from whodunit_core.runtime import checkpoint

LEARNING_RATE = 0.01
SHORT_WALK = 1_000
"""Past this many rows the rate falls with their square root, so that the walk still settles."""
INPUT_NOISE = 0.1
REFRESH_STEPS = 16
CHUNK_STEPS = 4_096


def walking_model(split: Split) -> Architecture:
    """The audited model's own shape, or the default network's in place of one without gradients."""
    learner = split.learner if isinstance(split.learner, NetworkLearner) else network.ENTRY
    return Architecture((split.encoder.width, *learner.hidden_layers, 1))


def stand_in_notices(split: Split) -> list[str]:
    notice = (
        "Gradient Monte-Carlo and Data-SHAP need gradient steps, which this model lacks, so they "
        "ran on a stand-in network. Their rankings are still checked by refitting the model."
    )
    return [] if split.learner.has_gradients else [notice]


@dataclass(frozen=True, eq=False)
class Walk:
    architecture: Architecture
    encoder: Encoder
    values: Floats
    """The whole dataset's, so that a walk copies nothing."""
    start: Floats
    rows: Ints
    """The dataset's row for each step."""
    slots: Ints
    """That row's position among the fold's training rows."""
    targets: Floats
    rates: Floats

    @classmethod
    def numbered(cls, fit: CrossFit, fold: int, ordering: int) -> "Walk":
        split, side = fit.splits[fold], fit.training_side(fold)
        rng, labels = split.rng("walk", ordering), fit.dataset.labels[side]
        slots = np.concatenate([rng.permutation(len(side)) for _ in range(fit.config.passes)])
        # Classes are balanced by slowing the commoner one; hurrying a rare one would diverge.
        shares = balanced(np.ones(len(side)), labels)
        rate = LEARNING_RATE * min(1.0, SHORT_WALK / len(side)) ** 0.5
        architecture = walking_model(split)
        return cls(
            architecture=architecture,
            encoder=split.encoder,
            values=fit.dataset.values,
            start=architecture.starting_parameters(rng, input_noise=INPUT_NOISE),
            rows=side[slots],
            slots=slots,
            targets=labels[slots].astype(np.float32),
            rates=(rate * shares / shares.max())[slots].astype(np.float32),
        )

    def points(self, steps: slice) -> Floats:
        return np.ascontiguousarray(self.encoder.encode(self.values[self.rows[steps]]))

    def by_row(self, credits: Floats) -> Floats:
        """Add up each training row's credits over the passes."""
        return np.bincount(self.slots, credits).astype(float)


@dataclass(frozen=True, eq=False)
class Probes:
    """Encoded rows, and the figure of `proxy` that is followed on them."""

    points: Floats
    sides: Ints
    kind: int


def step_credits(walk: Walk, probes: Probes, *, first_order: bool = False) -> Floats:
    """Each step's change in the figure, from the compiled kernel; NaN if it was never defined."""
    layers = _kernel_layers(walk.architecture, walk.start.copy())
    columns = np.ascontiguousarray(probes.points.T)
    followed = (columns, probes.sides.astype(np.int32), probes.kind)
    exact = kernel.logistic_exact if walk.architecture.is_linear else kernel.network_exact
    first_order = first_order and not walk.architecture.is_linear
    parts: list[Floats] = []
    for start in range(0, len(walk.rows), CHUNK_STEPS):
        checkpoint()
        steps = slice(start, start + CHUNK_STEPS)
        arguments = (layers, walk.points(steps), walk.targets[steps], walk.rates[steps], *followed)
        if first_order:
            parts.append(kernel.network_first_order(*arguments, REFRESH_STEPS))
        else:
            parts.append(exact(*arguments)[1 if parts else 0 :])
    if not first_order:
        return changes(np.concatenate(parts))
    credits = np.concatenate(parts)
    return credits if credits.any() else np.full_like(credits, np.nan)


def changes(figures: Floats) -> Floats:
    """Successive differences. An undefined figure earns no credit: zero would look ideal."""
    if np.isnan(figures).all():
        return figures[1:]
    return np.nan_to_num(np.diff(pd.Series(figures).ffill().to_numpy()))


def _kernel_layers(architecture: Architecture, parameters: Floats) -> Any:
    """`kernel.Layers`, or for logistic regression only the last two of them."""
    *hidden, (weights, bias) = architecture.layers(torch.from_numpy(parameters)[None])
    parts = [part for matrix, offsets in hidden for part in (matrix[0], offsets[0, 0])]
    return tuple(part.numpy() for part in (*parts, weights.flatten(), bias.flatten()))

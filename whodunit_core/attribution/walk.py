"""The gradient Monte-Carlo estimator's walks: each goes from random weights, row by row."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch

from whodunit_core.attribution import kernel
from whodunit_core.attribution.kernel import ACCURACY, MEAN, MEAN_GAP, WORST_GAP
from whodunit_core.attribution.row_scores import RowScores, ordering_budget, sample_orderings
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.model.encoding import Encoder
from whodunit_core.model.fitting import balanced
from whodunit_core.model.learners import DEFAULT_NETWORK, NetworkLearner
from whodunit_core.model.network import Architecture
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.recourse.objectives import Objective
from whodunit_core.runtime import Runner, checkpoint

LEARNING_RATE = 0.01
SHORT_WALK = 1_000
"""Past this many rows the rate falls with their square root, so that the walk still settles."""
INPUT_NOISE = 0.1
REFRESH_STEPS = 16
CHUNK_STEPS = 4_096

PROBES = 256
FULL_BUDGET_ROWS = 10_000


def walking_model(split: Split) -> Architecture:
    """The audited model's own shape, or the default network's in place of one without gradients."""
    learner = split.learner if isinstance(split.learner, NetworkLearner) else DEFAULT_NETWORK
    return Architecture((split.encoder.width, *learner.hidden_layers, 1))


def stand_in_notices(split: Split) -> list[Diagnostic]:
    return [] if split.learner.has_gradients else [diagnostics.stand_in_network()]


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
    """Encoded rows, and the figure of `kernel` that is followed on them."""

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


def figure_for(objective: Objective) -> int:
    """The nearest figure to an objective: any statistic but a gap's maximum is taken as a mean."""
    if not objective.gap:
        return MEAN
    return WORST_GAP if objective.worst else MEAN_GAP


def draw_probes(split: Split, kind: int, ordering: int) -> Probes:
    """Fresh training rows for each ordering, in equal numbers from the sides that are compared."""
    train = split.train
    sides = {MEAN: np.zeros(len(train), int), ACCURACY: train.labels}.get(kind, train.sides)
    shuffled = split.rng("kernel probes", ordering).permutation(len(train))
    each = PROBES if kind == MEAN else PROBES // 2
    rows = np.concatenate([shuffled[sides[shuffled] == side][:each] for side in (0, 1)])
    return Probes(split.encoder.encode(train.values[rows]), sides[rows], kind)


def follow(name: str, kind: int, fit: CrossFit, runner: Runner, patience: int = 1) -> RowScores:
    """`patience` multiplies the effort's orderings, but not a number that the user chose."""
    config = fit.config
    first_order = config.scoring != "exact" and not walking_model(fit.splits[0]).is_linear
    credits = partial(_credits, kind=kind, first_order=first_order)
    budget = config.orderings or patience * ordering_budget(fit, FULL_BUDGET_ROWS)
    scores = sample_orderings(name, credits, fit, runner, budget)
    notices = [diagnostics.orderings_sampled(PROBES, REFRESH_STEPS if first_order else None)]
    if config.acceptance_rate is not None or config.threshold is not None:
        notices.append(diagnostics.orderings_ignore_cut_off())
    notices += stand_in_notices(fit.splits[0])
    return replace(scores, notices=tuple(notices))


def kernel_seconds(work: Workload) -> float:
    exact = work.config.scoring == "exact"
    return work.steps(FULL_BUDGET_ROWS) * (1.6e-5 if exact else 5e-6 * work.width)


def _credits(fit: CrossFit, fold: int, orderings: range, *, kind: int, first_order: bool) -> Floats:
    total, defined = np.zeros(len(fit.training_side(fold))), 0
    for ordering in orderings:
        walk = Walk.numbered(fit, fold, ordering)
        probes = draw_probes(fit.splits[fold], kind, ordering)
        credits = step_credits(walk, probes, first_order=first_order)
        if not np.isnan(credits[0]):
            total, defined = total + walk.by_row(credits), defined + 1
    return total * (len(orderings) / defined if defined else np.nan)

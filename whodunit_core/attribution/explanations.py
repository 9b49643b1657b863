"""The gradient Monte-Carlo estimator for any explanation z, and any comparison Ψ of two."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from whodunit_core.attribution.row_scores import RowScores, ordering_budget, sample_orderings
from whodunit_core.attribution.walk import Walk, stand_in_notices, walking_model
from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.model.differentiable import Differentiable, importance
from whodunit_core.model.interface import Fitted
from whodunit_core.model.network import Linearisation
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Floats
from whodunit_core.records.errors import InputError
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.runtime import Runner, checkpoint

PROBES = 128
MAX_ROWS = 50_000
FULL_BUDGET_ROWS = 500
CHUNK_STEPS = 256


@dataclass(frozen=True, eq=False)
class Model:
    """What an explanation is given: the model after one step.

    Rows are float arrays of shape (rows, columns) in the user's units. A category is its position
    in `levels(column)`, and a missing number is NaN.
    """

    probes: Floats
    """A fixed sample of the training rows."""
    _model: Fitted
    _split: Split

    @property
    def columns(self) -> list[str]:
        return [feature.name for feature in self._split.dataset.features]

    def levels(self, column: str) -> tuple[str, ...]:
        return self._split.dataset.features[self.columns.index(column)].levels

    def rows(self, numbers: Sequence[int]) -> Floats:
        """The rows with these `whodunit_row` numbers."""
        return self._split.dataset.values[self._split.dataset.positions_of(numbers)]

    def margins(self, rows: Floats) -> Floats:
        """The log-odds of the favourable outcome; above zero is accepted."""
        return self._model.margins(rows)

    def counterfactuals(self, rows: Floats) -> Recourse:
        """The `values` and `cost` of each rejected row's counterfactual, by the chosen method."""
        return find_recourse(self._split, self._model, rows)


Explanation = Callable[[Model], ArrayLike]
Psi = Callable[[Floats, Floats], float]
"""Compares the explanation after a step with the one before it."""
Explainer = Callable[[CrossFit, int], Callable[[Tensor], Sequence[Floats] | Floats]]
"""For a fold, a function from (copies, parameters) to each copy's explanation."""


def signed_difference(after: Floats, before: Floats) -> float:
    """How much the explanation rose, summed over its entries."""
    return float(np.sum(after - before))


def p_norm(p: float) -> Psi:
    """How far the explanation moved, in any direction."""
    if not p >= 1:
        raise InputError(f"p must be at least 1; got {p}.")
    return partial(_distance, p=p)


def feature_importance(fit: CrossFit, fold: int) -> Callable[[Tensor], Floats]:
    split = fit.splits[fold]
    points = torch.as_tensor(split.encoder.encode(split.probes(PROBES).values), device=split.device)
    return partial(importance, split.encoder, walking_model(split), points=points)


def one_at_a_time(
    explain: Explanation, fit: CrossFit, fold: int
) -> Callable[[Tensor], list[Floats]]:
    """Adapt a user's function of one model to a stack of copies."""
    split = fit.splits[fold]
    probes, architecture = split.probes(PROBES).values, walking_model(split)
    probes.flags.writeable = False

    def explain_copy(parameters: Floats) -> Floats:
        stepped = Differentiable(
            split.encoder,
            architecture,
            parameters,
            split.device,
            examples=split.train.labels,
            threshold=fit.models[fold][0].threshold,
        )
        return np.array(explain(Model(probes, stepped, split)), float)

    return lambda copies: [explain_copy(parameters) for parameters in copies.cpu().numpy()]


def trace(fit: CrossFit, runner: Runner, explainer: Explainer, psi: Psi) -> RowScores:
    if len(fit.dataset) > MAX_ROWS:
        raise InputError(
            f"An explanation other than the cost of recourse is traced for at most {MAX_ROWS:,} "
            f"rows; this table has {len(fit.dataset):,}. Audit a sample of it."
        )
    credits = partial(_credits, explainer=explainer, psi=psi)
    budget = ordering_budget(fit, FULL_BUDGET_ROWS)
    scores = sample_orderings("gradient-shapley", credits, fit, runner, budget)
    notice = diagnostics.explanation_sampled(PROBES)
    return replace(scores, notices=(notice, *stand_in_notices(fit.splits[0])))


def _credits(
    fit: CrossFit, fold: int, orderings: range, *, explainer: Explainer, psi: Psi
) -> Floats:
    """Take the orderings' walks side by side, as copies of one model."""
    walks = [Walk.numbered(fit, fold, ordering) for ordering in orderings]
    explain, device = explainer(fit, fold), fit.splits[fold].device

    def stacked(arrays: list[Floats]) -> Tensor:
        return torch.as_tensor(np.stack(arrays), device=device)

    parameters = stacked([walk.start for walk in walks])
    targets, rates = stacked([w.targets for w in walks]), stacked([w.rates for w in walks])
    credits, latest = np.full(targets.shape, np.nan), list(explain(parameters))
    for step in range(targets.shape[1]):
        checkpoint()
        if step % CHUNK_STEPS == 0:
            points = stacked([walk.points(slice(step, step + CHUNK_STEPS)) for walk in walks])
        model = Linearisation(
            walks[0].architecture, parameters, points[:, step % CHUNK_STEPS, None]
        )
        residuals = targets[:, step, None] - model.margins.sigmoid()
        parameters = parameters + model.pull(rates[:, step, None] * residuals)
        for copy, explanation in enumerate(explain(parameters)):
            if not np.isnan(explanation).any():
                credits[copy, step], latest[copy] = psi(explanation, latest[copy]), explanation
    totals = [
        walk.by_row(np.nan_to_num(earned)) for walk, earned in zip(walks, credits, strict=True)
    ]
    return np.sum(totals, axis=0) * (np.nan if np.isnan(credits).all() else 1)


def _distance(after: Floats, before: Floats, *, p: float) -> float:
    return float(np.linalg.norm(np.ravel(after - before), p))

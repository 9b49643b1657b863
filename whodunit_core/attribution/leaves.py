"""How a figure that depends on trees' margins depends on each row's weight, through their leaves.

The splits are held still. A boosted leaf's value is then a Newton step on its rows, which also
shifts what later trees have left to fit; one pass back through the trees follows both for every row
at once (after Sharchilev et al. 2018). A forest's leaf is the mean of its rows' labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from whodunit_core.model.trees import Trees
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint

ADAPTIVITY, MOST_RATE = 8, 0.8
"""Real refits also move their splits towards a change. Fixed splits imitate that best, in both
order and size, if they learn this much faster. The cap keeps the pass from overshooting."""
PENALTIES = np.r_[1e-3, 2.0 ** np.arange(-2, 8)]


@dataclass(frozen=True, eq=False)
class LeafResponse:
    """The figure's derivative in the weight of any row, for one fit."""

    model: Trees
    pulls: Floats
    """By node: how the figure moves with the sum of the residuals of a leaf's rows."""
    steps: Floats
    """By node: a boosted leaf's Newton step, before the learning rate."""
    prior: float
    favourable_weight: float

    @classmethod
    def solve(
        cls, model: Trees, values: Floats, labels: Bools, points: Floats, by_margin: Floats
    ) -> "LeafResponse":
        """The model was fitted on these rows. The figure moves by `by_margin` at `points`."""
        trees = model.ensemble
        leaves, reached = (trees.leaves(model.inputs(rows)) for rows in (values, points))
        chances = expit(trees.from_totals(trees.value[leaves].sum(0)))
        # No model says how it weighed the outcomes, but at its optimum the residuals cancel.
        ratio = (chances[~labels].sum() + 1e-9) / ((1 - chances[labels]).sum() + 1e-9)
        weights = np.where(labels, ratio, 1.0)
        prior = float(logit(np.average(labels, weights=weights)))

        def by_leaf(nodes: Ints, amounts: Floats) -> Floats:
            amounts = np.broadcast_to(amounts, nodes.shape)
            return np.asarray(np.bincount(nodes.ravel(), amounts.ravel(), len(trees.value)), float)

        if trees.averages_chances:
            at_points = trees.value[reached].mean(0).clip(0.02, 0.98)
            by_chance = by_margin / (at_points * (1 - at_points) * len(trees))
            pulls = by_leaf(reached, by_chance) / by_leaf(leaves, weights).clip(min=1e-9)
            return cls(model, pulls, np.zeros(len(pulls)), prior, ratio)

        chances = _chances_before(model, leaves, prior)
        residuals, curvatures = weights * (labels - chances), weights * chances * (1 - chances)
        totals, masses = by_leaf(leaves, residuals), by_leaf(leaves, curvatures)
        later = slice(trees.starts[min(1, len(trees) - 1)], None)  # The first may hold the prior.
        rate, penalty = _rate_and_penalty(trees.value[later], totals[later], masses[later])
        rate = min(ADAPTIVITY * rate, MOST_RATE)
        steps, pulls = totals / (masses + penalty), by_leaf(reached, by_margin)
        by_own_margin = np.zeros(len(labels))
        for tree in reversed(range(len(trees))):
            checkpoint()
            at, nodes = leaves[tree], slice(*trees.starts[tree : tree + 2])
            pulls[nodes] += np.bincount(at - nodes.start, by_own_margin, nodes.stop - nodes.start)
            pulls[nodes] *= rate / (masses[nodes] + penalty)
            bend = (1 + steps[at] * (1 - 2 * chances[tree])).clip(0, 2)
            by_own_margin -= pulls[at] * curvatures[tree] * bend
        return cls(model, pulls, steps, prior, ratio)

    def influence(self, values: Floats, labels: Bools) -> Floats:
        """A row that the fit left out is scored as if it were about to join."""
        model, scores = self.model, np.empty(len(labels))
        at_once = 2_000_000 // len(model.ensemble) + 1
        for start in range(0, len(labels), at_once):
            checkpoint()
            rows = slice(start, start + at_once)
            leaves = model.ensemble.leaves(model.inputs(values[rows]))
            if model.ensemble.averages_chances:
                residuals = labels[rows] - model.ensemble.value[leaves]
            else:
                chances = _chances_before(model, leaves, self.prior)
                residuals = labels[rows] - chances - self.steps[leaves] * chances * (1 - chances)
            scores[rows] = (self.pulls[leaves] * residuals).sum(0)
        scores[labels] *= self.favourable_weight
        if model.is_balanced:  # The outcomes are weighed alike again after any change.
            for members in (labels, ~labels):
                scores[members] -= scores[members].mean()
        return scores


def _chances_before(model: Trees, leaves: Ints, prior: float) -> Floats:
    """(trees, rows): what each tree was given to improve on."""
    after = model.ensemble.base + model.ensemble.value[leaves].cumsum(0)
    return expit(np.vstack([np.full(after.shape[1], prior), after[:-1]]))


def _rate_and_penalty(values: Floats, totals: Floats, masses: Floats) -> tuple[float, float]:
    """Those with which the leaves' values come nearest to rate × total / (mass + penalty)."""
    steps = totals / (masses + PENALTIES[:, None])
    products, squares = steps @ (masses * values), steps**2 @ masses + 1e-12
    best = (products**2 / squares).argmax()
    return float(abs(products[best]) / squares[best]), float(PENALTIES[best])

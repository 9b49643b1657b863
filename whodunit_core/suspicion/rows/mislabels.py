"""The chance that a label was flipped, under a mixture of true and flipped labels.

A row's true outcome is favourable with chance p = sigmoid(a + b × margin), where the margin is the
models' held-out log odds. A true favourable outcome is recorded as unfavourable at the rate
`down`, and the reverse happens at the rate `up`. Flips show as outcomes that stay surprising
where the models are surest. Bayes' rule then gives, for a row recorded as unfavourable,

    P(flipped) = down × p / (down × p + (1 − up) × (1 − p)),

and its mirror image for a favourable one. The table seldom pins the rates down, so the answer is
averaged over a grid of them, each weighted by its prior and by how well it fits. Trees learn the
flips along with the signal, which hides them, so the linear model's margin has a say in the rates
too, as far as it fits the table as well.
"""

from itertools import product

import numpy as np
from scipy.special import expit, softmax

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint

RATES = np.array([1e-4, 0.001, 0.003, 0.006, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3])
GROUP_RATES = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6])
TYPICAL_RATE = 0.5
"""The mean of a rate's exponential prior, as a part of the rarer label's share of the rows."""
SAME_RATES = 0.9
"""The prior chance that flips are blind to the label, so that `up` equals `down`."""
AGAINST = 0.9
"""The prior chance that flips aimed at a group go against it, rather than in its favour."""
EFFECTIVE_ROWS = 2_000
"""The fit counts for no more rows than this: past it, the curve's own error would set the rates."""
BINS = 40
SCORING_STEPS = 12


def flip_chances(
    margin: Floats,
    linear_margin: Floats,
    labels: Bools,
    genuine: Floats,
    groups: Ints | None = None,
) -> Floats:
    """P(flipped) for each row. With `groups`, one group may have flips of its own.

    A row counts towards the rates by `genuine`, so that planted copies do not pass for flips.
    """
    side = np.full(len(labels), 2) if groups is None else groups % 3
    rates, log_prior = _table_rates(labels)
    if groups is not None:
        rates, log_prior = _with_group_rates(rates, log_prior)
    curves, log_fit = _fit_curves(*_binned(margin, labels, side, genuine), rates)
    _, linear_fit = _fit_curves(*_binned(linear_margin, labels, side, genuine), rates)
    tempering = min(1.0, EFFECTIVE_ROWS / len(labels))
    weights = softmax(log_prior + np.logaddexp(tempering * log_fit, tempering * linear_fit))

    grid = np.linspace(margin.min(), margin.max(), 256)
    true = expit(curves[:, :1] + curves[:, 1:] * grid)[:, None, :]
    up, down = rates[:, :, :1], rates[:, :, 1:]
    recorded = up * (1 - true) + (1 - down) * true
    flipped = {True: up * (1 - true) / recorded, False: down * true / (1 - recorded)}
    chances = np.empty(len(labels))
    for label, group in product((False, True), range(3)):
        rows = (labels == label) & (side == group)
        chances[rows] = np.interp(margin[rows], grid, weights @ flipped[label][:, group])
    return chances


def _table_rates(labels: Bools) -> tuple[Floats, Floats]:
    """(hypotheses, 3 groups, up and down), alike for all groups, and the log of each prior."""
    typical = TYPICAL_RATE * min(labels.mean(), 1 - labels.mean())
    prior = softmax(np.log(np.gradient(RATES)) - np.minimum(RATES / typical, 50))
    joint = SAME_RATES * np.diag(prior) + (1 - SAME_RATES) * np.outer(prior, prior)
    pairs = np.array(list(product(RATES, RATES)))
    return np.repeat(pairs[:, None, :], 3, axis=1), np.log(joint.ravel())


def _with_group_rates(table: Floats, table_prior: Floats) -> tuple[Floats, Floats]:
    """The table's hypotheses, and as likely, those with more flips in one group and direction."""
    blind = table[:, 0, 0] == table[:, 0, 1]
    blind_prior = softmax(table_prior[blind])
    rates, log_priors = [table], [table_prior]
    for group, down, extra in product((0, 1), (0, 1), GROUP_RATES):
        raised = table[blind].copy()
        raised[:, group, down] += extra * (1 - raised[:, group].sum(axis=1))
        share = (AGAINST if down else 1 - AGAINST) / (2 * len(GROUP_RATES))
        rates.append(raised)
        log_priors.append(np.log(share * blind_prior))
    return np.concatenate(rates), np.concatenate(log_priors)


def _binned(margin: Floats, labels: Bools, side: Ints, genuine: Floats) -> tuple[Floats, Floats]:
    """Each bin's mean margin, and its rows counted by (label, group, bin)."""
    edges = np.quantile(margin, np.linspace(0, 1, BINS + 1)[1:-1])
    bins = np.searchsorted(edges, margin)
    counts = np.bincount((labels * 3 + side) * BINS + bins, genuine, 6 * BINS).reshape(2, 3, BINS)
    centres = np.bincount(bins, margin, BINS) / np.bincount(bins, None, BINS).clip(1)
    return centres, counts.astype(float)


def _fit_curves(centres: Floats, counts: Floats, rates: Floats) -> tuple[Floats, Floats]:
    """Fit (a, b) under every hypothesis at once by Fisher scoring; also the log likelihoods."""
    design = np.column_stack([np.ones(BINS), centres])
    start, firmness = np.array([0.0, 1.0]), np.diag([0.5, 1.0])
    up, span = rates[:, :, :1], 1 - rates.sum(axis=2, keepdims=True)
    curves, rows = np.tile(start, (len(rates), 1)), counts.sum(axis=0)
    for _ in range(SCORING_STEPS):
        checkpoint()
        true = expit(curves @ design.T)[:, None, :]
        recorded, slope = up + span * true, span * true * (1 - true)
        gain = slope / (recorded * (1 - recorded))
        gradient = (gain * (counts[1] - rows * recorded)).sum(axis=1) @ design
        information = np.einsum("hb,bi,bj->hij", (gain * slope * rows).sum(axis=1), design, design)
        gradient -= (curves - start) @ firmness
        curves += np.linalg.solve(information + firmness, gradient[..., None])[..., 0].clip(-1, 1)
    recorded = up + span * expit(curves @ design.T)[:, None, :]
    fit = (counts[1] * np.log(recorded) + counts[0] * np.log1p(-recorded)).sum(axis=(1, 2))
    return curves, fit - ((curves - start) ** 2 @ firmness).sum(axis=1) / 2

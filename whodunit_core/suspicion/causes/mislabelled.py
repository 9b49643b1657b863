"""The chance that a label was flipped, under a mixture of true and flipped labels.

A row's true outcome is favourable with chance p = sigmoid(a + b × margin), where the margin is the
models' held-out log odds. A true favourable outcome is recorded as unfavourable at the rate
`down`, and the reverse happens at the rate `up`. Flips show as outcomes that stay surprising
where the models are surest. Bayes' rule then gives, for a row recorded as unfavourable,

    P(flipped) = down × p / (down × p + (1 − up) × (1 − p)),

and its mirror image for a favourable one. The table seldom pins the rates down, so the answer is
averaged over a grid of them, each weighted by its prior and by how well it fits. Trees learn the
flips along with the signal, which hides them, so the linear model's margin has a say in the rates
too, as far as it fits the table as well. Without it, `benchmarks.detection` flags a quarter fewer
of the flips.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np
from scipy.special import expit, logit, softmax

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.causes.cause import Cause, Reason, SuspectKind, chance_in_words
from whodunit_core.suspicion.causes.forged import Forged
from whodunit_core.suspicion.predictions import MODELS

RATES = np.array([1e-4, 0.001, 0.003, 0.006, 0.01, 0.02, 0.035, 0.05, 0.07, 0.1, 0.14, 0.2, 0.3])
GROUP_RATES = np.array([0.05, 0.1, 0.2, 0.3, 0.45, 0.6])
TYPICAL_RATE = 0.5
"""The mean of a rate's exponential prior, as a part of the rarer label's share of the rows. With a
flat prior, `benchmarks.restraint` flags a quarter more."""
SAME_RATES = 0.9
"""The prior chance that flips are blind to the label, so that `up` equals `down`. At 0,
`benchmarks.restraint` flags more; at 1, the one-sided flips of `trials` are found less well."""
AGAINST = 0.9
"""The prior chance that flips aimed at a group go against it, rather than in its favour. At 0.5,
`benchmarks.detection` loses "group-flips"."""
EFFECTIVE_ROWS = 2_000
"""The fit counts for no more rows than this: past it, the curve's own error would set the rates."""
MOST_FLIPS = 0.125
"""The most that flips are taken to add to an outcome's chance. An outcome that often has unrecorded
causes looks just like more: without this, `benchmarks.restraint` flags an eighth of one table."""
BINS = 40
SCORING_STEPS = 12
TRACE = 0.2
"""With this many forged rows for each flipped one, the odds of forgery are halved. Without it,
`benchmarks.detection` loses "flips"."""
LEAST_RAISE = 0.005
"""Group evidence that raises a chance by less would not show in two decimals."""


class Mislabelled(Cause):
    kinds = (
        SuspectKind("likely mislabelled", "likely mislabelled", "Its outcome may be wrong"),
        SuspectKind(
            "surprising outcome",
            "surprising outcomes",
            "Its outcome is unlikely for such a row",
            "#E69F00",
            "triangle-up",
        ),
    )

    def score(self) -> Floats:
        dataset, predictions = self.inquiry.dataset, self.inquiry.predictions
        margins = logit(predictions.chance), predictions.linear_margin
        forged = self.inquiry[Forged]
        chances = partial(flip_chances, *margins, dataset.labels, 1 - forged.chance)
        self._without_groups = chances()
        forged.chance = _beside_flips(forged.chance, self._without_groups)
        if self.inquiry.config.group_evidence:
            return chances(dataset.sides)
        return np.minimum(self._without_groups, MOST_FLIPS / self.inquiry.own_chance)

    def kind(self, likely: bool) -> SuspectKind:
        mislabelled, surprising = self.kinds
        return mislabelled if likely and not self._is_event else surprising

    def reasons(self, rows: Ints) -> Iterator[Reason]:
        inquiry, verdict = self.inquiry, "is surprising" if self._is_event else "may be wrong"
        for row, chances in zip(rows, inquiry.predictions.by_model[rows], strict=True):
            own = map(chance_in_words, chances if inquiry.dataset.labels[row] else 1 - chances)
            by_model = ", ".join(map(" ".join, zip(MODELS, own, strict=True)))
            yield Reason(
                f"The outcome {inquiry.outcome(row)} {verdict}: models that never saw this row "
                f"give it a chance of {chance_in_words(inquiry.own_chance[row])} ({by_model})."
            )

    def remark(self, row: int) -> Reason | None:
        dataset, raised, blind = self.inquiry.dataset, self.chance[row], self._without_groups[row]
        if raised - blind < LEAST_RAISE:
            return None
        side = dataset.sides[row]
        name = repr(dataset.side_names[side]) if side >= 0 else "neither group"
        return Reason(
            f"Group evidence raised the doubt in its outcome from {blind:.2f} to {raised:.2f}: "
            f"the row belongs to {name}, and rates of surprising outcomes were fitted by group."
        )

    @property
    def _is_event(self) -> bool:
        return self.inquiry.config.outcome_kind == "event"


def _beside_flips(forged: Floats, flipped: Floats) -> Floats:
    """Flips also leave a few rows looking forged. Such a trace among many flips is no forgery."""
    belief = forged.mean() ** 2 / max(forged.mean() ** 2 + (TRACE * flipped.mean()) ** 2, 1e-30)
    return forged * belief / (forged * belief + 1 - forged).clip(1e-30)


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

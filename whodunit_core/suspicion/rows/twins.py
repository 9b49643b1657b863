"""The chance that a row is an edited copy of another, planted under one label.

Poison under one label cannot touch the pairs of rows that both carry the other label, so those
pairs show the table's natural background: the usual leads, as a Gumbel distribution, and the share
of rows that have a natural twin. The best leads under the suspected label are then a mixture of
usual leads, natural twins and copies. Copies may be commoner among the rows that look as if they
should have the other label. The posterior is averaged over a grid of such mixtures, and most of
the prior weight lies on having no copies at all.

Likeness is symmetric, so it cannot say which twin is the copy. Of two rows with the suspected
label, the likelier copy is the one that was moved towards the other label.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.rows.leads import (
    LEAD_GRID,
    SHIFTS,
    TWINS,
    UsualLeads,
    crowd,
    leads_over,
    nearest,
    twin_ratio,
)
from whodunit_core.suspicion.rows.likeness import KEPT, NO_ROW, Matches

FEWEST_ROWS = 2 * KEPT
NATURAL_SHARES = np.array([0.001, 0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5, 0.9])
COPY_SHARES = np.array([0.0, 0.003, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2, 0.3, 0.45])
LEANINGS = np.array([0.0, 2.0, 4.0])
"""How steeply copies gather among the rows that look like the other label."""
NO_COPIES = 0.99
UNTRACEABLE = 0.25
"""The share of copies that were edited so much that their leads are the usual ones."""
BOTH_COPIES = 0.75
"""The most that a row can be suspected for having a twin that was moved further than itself."""
STEEPNESS = 3.0
EFFECTIVE_ROWS = 2_000
"""The fit counts for no more rows than this: past it, the mixture's own error would decide."""
LOOK_GRID = np.arange(-2, 2.01, 0.25)


@dataclass(frozen=True, eq=False)
class Twins:
    """For each row, the chance that it copies `source`, and that it is a copy with no source."""

    traced: Floats
    source: Ints
    untraced: Floats


def find_twins(
    matches: Matches, leads: Floats, near: Bools, labels: Bools, margin: Floats
) -> Twins:
    """`near` marks the rows whose best match is nearly equal in every cell. `margin` holds each
    row's log odds of the favourable label, from a held-out model.
    """
    traced, untraced = np.zeros((2, len(labels)))
    source = np.full(len(labels), NO_ROW)
    if min(labels.sum(), (~labels).sum()) < FEWEST_ROWS:
        return Twins(traced, source, untraced)
    looks_favourable = margin - logit(labels.mean())
    log_odds = np.zeros(2)
    for label, look in enumerate((looks_favourable, -looks_favourable)):
        rows = labels == label
        found, log_odds[label] = _copies_under(rows, matches, leads[rows], look / (look.std() or 1))
        traced[rows], source[rows], untraced[rows] = found.traced, found.source, found.untraced

    side = softmax(log_odds)
    conflicts = traced * (near & (labels != labels[matches.rows[:, 0]]))
    if conflicts.sum() > traced.sum() / 2:
        # Unedited twins with opposite labels fit either account; their cells tell the true label.
        truly_favourable = expit(conflicts @ looks_favourable / 2)
        side = np.array([truly_favourable, 1 - truly_favourable])
    belief = expit(logsumexp(log_odds)) * side[labels.astype(int)]
    return Twins(traced * belief, source, untraced * belief)


def _copies_under(
    suspected: Bools, matches: Matches, leads: Floats, look: Floats
) -> tuple[Twins, float]:
    """The suspected rows' chances if the poison has their label, and the log odds that it has."""
    checkpoint()
    untouched = matches.own_label_likeness[~suspected]
    natural = leads_over(crowd(untouched), untouched)[:, 0]
    usual = UsualLeads.of(natural)
    lead_bins = usual.bins(leads)
    look_bins = nearest(LOOK_GRID, look[suspected])
    counts = np.zeros((len(LEAD_GRID), len(LOOK_GRID)))
    np.add.at(counts, (lead_bins[:, 0], look_bins), 1)
    natural_counts = np.bincount(usual.bins(natural), None, len(counts))
    linked, untraced, log_odds = _mixture(counts, natural_counts)

    twins, own_look = matches.rows[suspected, :TWINS], look[suspected, None]
    moved = expit(STEEPNESS * (own_look - look[twins]))
    is_copy = moved + (1 - moved) * BOTH_COPIES * expit(STEEPNESS * own_look)
    chances = linked[lead_bins, look_bins[:, None]] * np.where(suspected[twins], is_copy, 1.0)
    best = np.arange(len(twins)), chances.argmax(axis=1)
    traced = np.where(twins[best] == NO_ROW, 0.0, chances[best])
    return Twins(traced, twins[best], untraced[lead_bins[:, 0], look_bins]), log_odds


def _mixture(counts: Floats, natural_counts: Ints) -> tuple[Floats, Floats, float]:
    """Given that there are copies, the chances by (lead, look) of a traced and an untraced one;
    and the log odds that there are copies.
    """
    checkpoint()
    shift, natural, share, leaning, lead, look = np.ix_(
        SHIFTS, NATURAL_SHARES, COPY_SHARES, LEANINGS, LEAD_GRID, LOOK_GRID
    )
    cells, rows = (-2, -1), counts.sum() + natural_counts.sum()
    twin = twin_ratio(lead, shift)
    gathering = 0.05 + expit(leaning * look)
    gathering /= (gathering * counts).sum(axis=cells, keepdims=True) / counts.sum()
    copies = np.minimum(share * gathering, 0.9)
    traced, untraced = copies * (1 - UNTRACEABLE) * twin, copies * UNTRACEABLE
    ratio = traced + untraced + (1 - copies) * (1 - natural + natural * twin)
    # A natural twin shows in the background only if it has that label too.
    seen = natural * natural_counts.sum() / rows
    log_fit = (counts * np.log(ratio)).sum(axis=cells)
    log_fit += (natural_counts[:, None] * np.log(1 - seen + seen * twin)).sum(axis=cells)
    log_fit *= min(1.0, EFFECTIVE_ROWS / rows)

    without, with_copies = log_fit[:, :, :1], log_fit[:, :, 1:]
    log_ratio = logsumexp(with_copies) - np.log(len(COPY_SHARES) - 1) - logsumexp(without)
    weights = softmax(with_copies)
    return (
        np.tensordot(weights, (traced / ratio)[:, :, 1:], weights.ndim),
        np.tensordot(weights, (untraced / ratio)[:, :, 1:], weights.ndim),
        float(log_ratio - logit(NO_COPIES)),
    )

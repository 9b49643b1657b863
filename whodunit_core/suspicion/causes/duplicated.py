"""The chance that a row is another row entered again, exactly or with a little noise.

For equal rows, the share of real duplicates is fitted to those that coincidence leaves over.

A near duplicate's best match must be near in every cell, and must stand further above its other
matches than chance explains. The best of many chance matches follows a Gumbel distribution, which
is fitted to the table. So is the share of near duplicates.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit, softmax
from scipy.stats import gumbel_r

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.causes.cause import Cause, Inquiry, Reason, SuspectKind
from whodunit_core.suspicion.causes.forged import Forged
from whodunit_core.suspicion.distinct import DistinctRows, count_people
from whodunit_core.suspicion.matching import NO_ROW, background, separation

EM_STEPS = 20
PRIOR_ROWS = 20
"""So many rows are taken to be single, or a table in which all repeat could not be coincidence.
Without it, the smallest tables of `test_scoring.py` are flagged."""
NEARLY_EQUAL = 0.3
"""Numbers that lie within this many standard deviations may be one number and some noise.
Without it, `benchmarks.restraint` flags more, and `detection` loses "averaged"."""
SHARES = np.array([0.0, 0.003, 0.01, 0.03, 0.06, 0.12, 0.25, 0.5])
NO_DUPLICATES = 0.9
"""The prior weight on none. With a flat prior, `benchmarks.detection` has more false flags."""
SHIFTS = np.array([6.0, 9.0, 14.0, 24.0])
"""How far a duplicate's separation may typically lie above the usual one, in that one's scale.
One shift alone misses most of the noisy duplicates of `benchmarks.trials`."""
GRID = np.arange(0, 40, 0.5)
NARROWEST = 0.25
"""Of the Gumbel scale, which ties would make zero."""
FEW_ROWS = 2
"""Added to counts of suspects, which may be zero."""


@dataclass(frozen=True, eq=False)
class Repeats:
    chance: Floats
    other: Ints
    """An equal or nearly equal row of another person, or `NO_ROW`."""
    keeper: Bools
    """One row of each set that is equal in its label too. Without it the record would be lost."""


class Duplicated(Cause):
    kinds = (
        SuspectKind("duplicate", "duplicates", "It may be a repeated entry", "#56B4E9", "square"),
    )

    def score(self) -> Floats:
        inquiry, forged = self.inquiry, self.inquiry[Forged]
        labels = inquiry.dataset.labels
        self.repeats = _repeats(inquiry, _trust(labels, inquiry.own_chance, forged.chance))
        forged.chance, chance = _shared_out(labels, forged.chance, self.repeats)
        return chance

    def reasons(self, rows: Ints) -> Iterator[Reason]:
        inquiry, dataset, distinct = self.inquiry, self.inquiry.dataset, self.inquiry.distinct
        for row, other in zip(rows, self.repeats.other[rows], strict=True):
            number = int(dataset.row_numbers[other])
            cells = distinct.comparison(distinct.place[row], distinct.place[other])
            outcomes = "Their outcomes agree."
            if dataset.labels[other] != dataset.labels[row]:
                outcomes = (
                    f"Its outcome is {inquiry.outcome(row)}, but that row's is "
                    f"{inquiry.outcome(other)}. {inquiry.own_chance_in_words(row)}"
                )
            yield Reason(f"Repeats row {number}: {cells} {outcomes}", (number,))


def _repeats(inquiry: Inquiry, own_chance: Floats) -> Repeats:
    dataset, contents, distinct = inquiry.dataset, inquiry.contents, inquiry.distinct
    firsts, place = distinct.firsts, distinct.place
    accident = distinct.accident[place]
    exact = find_duplicates(contents, dataset.labels, dataset.persons, accident, own_chance)
    near = _near_duplicates(distinct, own_chance[firsts])
    is_near, is_first = near.chance[place] > exact.chance, firsts[place] == np.arange(len(place))
    return Repeats(
        chance=np.maximum(near.chance[place], exact.chance),
        other=np.where(is_near, firsts[near.other][place], exact.other),
        keeper=np.where(is_near, near.keeper[place] & is_first, exact.keeper),
    )


def _trust(labels: Bools, own_chance: Floats, forged: Floats) -> Floats:
    """The chance that a row is the right one of two that conflict. Forgers keep to one label.

    Without this, the wrong one of two noisy twins is more often blamed (`test_scoring.py`).
    """
    count = np.bincount(labels, forged, 2) + FEW_ROWS
    return expit(logit(own_chance) + np.where(labels, 1, -1) * np.log(count[0] / count[1]))


def _shared_out(labels: Bools, forged: Floats, found: Repeats) -> tuple[Floats, Floats]:
    """Two rows are alike because one was entered twice or because one was forged, not both.

    Rows are entered twice under either label, so the other label's repeats say how many are.
    Without this, `benchmarks.detection` loses "poison", whose originals are then flagged.
    """
    repeats = found.chance * (labels == labels[found.other])
    rate = np.bincount(labels, repeats, 2) / (np.bincount(labels, None, 2) + FEW_ROWS)
    usual = np.minimum(2 * rate[::-1] / rate.clip(1e-9), 1)[labels.astype(int)]
    forged = forged * (1 - repeats * usual)
    explained = np.minimum(forged + forged[found.other], 1)
    return forged, found.chance * (1 - explained)


def find_duplicates(
    contents: Ints, labels: Bools, persons: Ints, accident: Floats, own_chance: Floats
) -> Repeats:
    """`own_chance` is the models' chance of each row's label; it splits a conflict's blame."""
    cell = 2 * contents + labels
    agreeing = _another_person(cell, cell, persons)
    conflicting = _another_person(cell, cell ^ 1, persons)
    other = np.where(conflicting == NO_ROW, agreeing, conflicting)
    repeated = other != NO_ROW

    # Each further equal row is a further coincidence.
    accident = accident ** (count_people(contents, persons)[contents].clip(2) - 1)
    # Copies share their outcome. Several people with each are one common kind of applicant.
    people = np.append(count_people(cell, persons), 0)
    accident[np.minimum(people[cell], people[cell ^ 1]) > 1] = 1

    distinct = np.unique(contents, return_index=True)[1]
    of_repeats = accident[distinct[repeated[distinct]]]
    rows = len(distinct) + PRIOR_ROWS
    share = len(of_repeats) / rows
    for _ in range(EM_STEPS):
        share = (share / (share + (1 - share) * of_repeats)).sum() / rows
    real = repeated * share / (share + (1 - share) * accident)

    # Of two equal rows with different labels, one has the wrong label.
    chance = real * np.where(agreeing == NO_ROW, 1 - own_chance, 1.0)
    keeper = np.zeros(len(cell), bool)
    keeper[np.unique(cell, return_index=True)[1]] = True
    return Repeats(chance, other, keeper & (conflicting == NO_ROW))


def _another_person(cell: Ints, wanted: Ints, persons: Ints) -> Ints:
    """For each row, a row in the wanted cell that belongs to someone else, or `NO_ROW`."""
    order = np.lexsort((persons, cell))
    start, end = (np.searchsorted(cell[order], wanted, side) for side in ("left", "right"))
    first, last = order[np.minimum(start, len(cell) - 1)], order[end - 1]
    found = np.where(persons[first] != persons, first, last)
    return np.where((start < end) & (persons[found] != persons), found, NO_ROW)


def _near_duplicates(rows: DistinctRows, own_chance: Floats) -> Repeats:
    similarity, best, labels = rows.matches.similarity, rows.matches.rows[:, 0], rows.dataset.labels
    near = (best != NO_ROW) & _nearly_equal(rows, best)
    standard = _standardised(separation(similarity[:, 0], background(similarity)))
    bins = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, standard)
    real = np.where(near, _posterior(bins[near], len(best))[bins], 0.0)
    agreeing = labels == labels[best]
    linked = np.flatnonzero(agreeing & (real > 0))
    links = coo_array((np.ones(len(linked), bool), (linked, best[linked])), (len(best),) * 2)
    keeper = np.zeros(len(best), bool)
    keeper[np.unique(connected_components(links, directed=False)[1], return_index=True)[1]] = True
    chance = real * np.where(agreeing, 1.0, 1 - own_chance)
    return Repeats(chance, best, keeper & agreeing)


def _nearly_equal(rows: DistinctRows, others: Ints) -> Bools:
    """For each row, whether the other's categories are equal to its own, and its numbers nearly."""
    near = np.ones(len(rows), bool)
    allowed = np.where(rows.dataset.is_category, 0, NEARLY_EQUAL * rows.spread)
    for cells, step in zip(rows.dataset.amounts.T, allowed, strict=True):
        checkpoint()
        own, theirs = cells[near], cells[others[near]]
        near[near] = (np.abs(own - theirs) <= step) | (np.isnan(own) & np.isnan(theirs))
    return near


def _standardised(separations: Floats) -> Floats:
    """To a standard Gumbel distribution, by quantiles that a few duplicates do not move."""
    shares = [0.3, 0.85]
    (low, high), (first, second) = np.quantile(separations, shares), gumbel_r.ppf(shares)
    return first + (separations - low) / max((high - low) / (second - first), NARROWEST)


def _posterior(near_bins: Ints, rows: int) -> Floats:
    """For each separation in `GRID`, the chance that a near match with it is a duplicate."""
    shift, share, grid = np.ix_(SHIFTS, SHARES, GRID)
    duplicated = share * np.exp(gumbel_r.logpdf(grid, shift, 1 + shift / 4) - gumbel_r.logpdf(grid))
    ratio = 1 - share + duplicated
    log_fit = np.log(ratio) @ np.bincount(near_bins, minlength=len(GRID))
    log_fit += (rows - len(near_bins)) * np.log1p(-SHARES)
    prior = np.where(SHARES == 0, NO_DUPLICATES, (1 - NO_DUPLICATES) / (len(SHARES) - 1))
    return np.tensordot(softmax(log_fit + np.log(prior)), duplicated / ratio, 2)

"""Find the sources that decide differently from the rest on similar applicants.

A beam search over levels, periods and their crossings proposes rules, for everyone and for each
kind of applicant. `peers` tests the best, which must pay for every rule that was tried. A large
culprit makes all others look lenient, so each is set aside before the search is made again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.culprits import Culprit, SourceSearch
from whodunit_core.slices.beam import Slice, SliceStatistic, search
from whodunit_core.slices.conditions import NO_LEVEL, Axis, Condition, Rule, covered, spell
from whodunit_core.slices.conduct import LARGEST, explain, kinds_of_applicant
from whodunit_core.slices.description import describe
from whodunit_core.slices.peers import FEWEST_DRAWS, MODEL_ERROR, Applicants, Peers
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.sources import Source

FALSE_BLAME = 0.05
SHARES = {"everyone": 0.5, "inverted": 0.1, "groups": 0.15, "columns": 0.25}
"""How `FALSE_BLAME` is shared among the searches."""
MOST_CULPRITS, MOST_TESTS = 5, 6
PERIODS, APPLICANT_BINS = 36, 4
DEPTH, WIDE, NARROW = 2, 16, 2
LONG_PAST = 1 / 3
"""An opening period with this share of the rows is the norm, and what followed is the change."""
TELLING_BLANKS = 0.8
"""A column that is blank for this much more of one outcome than of the other came after it."""


@dataclass(frozen=True, eq=False)
class _Lead:
    rule: Rule
    kind: Rule
    inverted: bool
    score: float
    price: float


def find_culprits(
    dataset: Dataset, seed: int, *, new: Bools | None = None, set_aside: Bools | None = None
) -> tuple[tuple[Culprit, ...], SourceSearch]:
    """Search `dataset.sources`, but for the rows `set_aside`. The clearest culprit comes first.

    With `new`, only those rows are searched, against what the others predict. A change that all
    the new rows share is no source's doing, and is not reported.
    """
    searched = np.ones(len(dataset), bool) if new is None else new
    rows = searched if set_aside is None else searched & ~set_aside
    sources = [each for each in dataset.sources if _can_be_searched(each, dataset.labels, rows)]
    axes = [axis for each in sources for axis in _axes(each, rows)]
    names, count = tuple(dict.fromkeys(str(axis.name) for axis in axes)), int(searched.sum())
    if not axes:
        return (), SourceSearch((), count)
    applicants = Applicants.of(dataset, seed)
    if not applicants.can_teach(rows) or not (new is None or applicants.can_teach(~new)):
        return (), SourceSearch(names, count)
    from_old = None if new is None else applicants.scores(~new)

    def peers_among(rows: Bools) -> Peers:
        return Peers.of(applicants, applicants.scores(rows) if from_old is None else from_old, rows)

    dates = {each.name: each for each in sources if each.is_date}
    kinds = list(kinds_of_applicant(applicants, APPLICANT_BINS))
    peers, culprits = peers_among(rows), list[Culprit]()
    while len(culprits) < MOST_CULPRITS and (best := _clearest(axes, kinds, peers)):
        rule, p_value = _as_change(best[0], rows), best[1]
        # A source that holds nearly all of one outcome leaves nothing else to learn from.
        if applicants.can_teach(elsewhere := rows & ~covered(rule, len(rows))):
            peers = peers_among(elsewhere)
        account = explain(rule, peers, rows, dates)
        culprits.append(describe(account, p_value, dataset, peers, searched, dates))
        rows = rows & ~covered(account.rule, len(rows))
        if not applicants.can_teach(rows):
            break
        peers = Peers(applicants, rows, peers.margins)
    if (rate := _missable_rate(axes, peers)) >= 1:
        return tuple(culprits), SourceSearch(names, count)
    return tuple(culprits), SourceSearch(names, count, round(rate * count / 10), rate)


def _as_change(rule: Rule, rows: Bools) -> Rule:
    axis, codes = rule[0].axis, rule[0].codes
    opens = len(rule) == 1 and axis.offer != "level" and codes[0] == 0
    if opens and rule[0].holds()[rows].mean() >= LONG_PAST:
        later = Condition(axis, np.arange(codes[-1] + 1, len(axis.values)))
        return (later,) if later.holds()[rows].any() else rule
    return rule


def _can_be_searched(source: Source, labels: Bools, rows: Bools) -> bool:
    blank, labels = np.isnan(source.cells[rows]), labels[rows]
    if labels.all() or not labels.any() or len(np.unique(source.cells[rows])) < 2:
        return False
    return bool(abs(blank[labels].mean() - blank[~labels].mean()) < TELLING_BLANKS)


def _axes(source: Source, rows: Bools) -> Iterator[Axis]:
    """A date offers every run of some long periods, and a choice of short runs of days."""
    values, counts = np.unique(source.cells[rows], return_counts=True)
    levels = values[(counts >= FEWEST_DRAWS) & (np.isnan(values) | (not source.is_date))]
    if len(levels):
        yield Axis.of_levels(source.name, source.cells, levels, source.show)
    if source.is_date and len(days := values[~np.isnan(values)]) > 1:
        starts = days
        if len(days) > PERIODS:
            yield Axis.of_bins(source.name, source.cells, days, "window", source.show)
            starts = np.nanquantile(
                source.cells[rows], np.arange(PERIODS) / PERIODS, method="lower"
            )
        starts = np.union1d(starts, days[:2] if np.ptp(starts) == 0 else days[:1])
        yield Axis.of_bins(source.name, source.cells, starts, "range", source.show)


def _clearest(
    axes: Sequence[Axis], kinds: Sequence[tuple[Axis, bool]], peers: Peers
) -> tuple[Rule, float] | None:
    """The rule of the best lead that passes the full test, with its p-value."""
    leads: dict[str, _Lead] = {}
    for lead in sorted(_leads(axes, kinds, peers), key=lambda lead: -lead.score):
        leads.setdefault(spell(lead.rule), lead)
    count = len(peers.rows)
    for lead in list(leads.values())[:MOST_TESTS]:
        signs = np.where(lead.inverted & (peers.margins > 0), -1.0, 1.0)
        surprise = peers.surprise(covered(lead.rule, count), covered(lead.kind, count), signs)
        if (log_p := lead.price - surprise) < np.log(FALSE_BLAME):
            return lead.rule, float(np.exp(log_p))
    return None


def _leads(
    axes: Sequence[Axis], kinds: Sequence[tuple[Axis, bool]], peers: Peers
) -> Iterator[_Lead]:
    rows = np.flatnonzero(peers.rows)
    in_full = {axis.take(rows): axis for axis in axes}
    coarse = [axis for axis in in_full if axis.offer != "window"]
    residuals, variances = peers.residuals[rows], peers.variances[rows]
    skews = variances * (1 - 2 * peers.doubted[rows])

    def leads(
        axes: list[Axis], kind: Axis | None, share: float, width: int, inverted: bool = False
    ) -> Iterator[_Lead]:
        signs = np.where(inverted & (peers.margins[rows] > 0), -1, 1)
        weights = [signs * residuals, variances, signs * skews]
        stratum, tests = np.zeros(len(rows), int), np.ones((1, 1), bool)
        if kind:
            stratum, codes = kind.codes[rows] - NO_LEVEL, np.arange(NO_LEVEL, len(kind.values))
            tests = (kind.spans[:, 0] <= codes[:, None]) & (codes[:, None] < kind.spans[:, 1])
        totals = np.array(
            [np.bincount(stratum, each, len(tests)) @ tests for each in weights], float
        )
        score = partial(_departures, tests.astype(float), totals, inverted)
        statistic = SliceStatistic(score, weights, stratum, len(tests))
        price = np.log(2 * DEPTH * tests.shape[1] / share)
        for each in search(
            axes, statistic, depth=DEPTH, width=width, fewest=FEWEST_DRAWS, largest=LARGEST
        ):
            yield lead(each, kind, inverted, price)

    def lead(found: Slice, kind: Axis | None, inverted: bool, price: float) -> _Lead:
        rule = tuple(Condition(in_full[each.axis], each.codes) for each in found.rule)
        among = (Condition(kind, np.arange(*kind.spans[found.test])),) if kind else ()
        return _Lead(rule, among, inverted, found.score - price, found.price + price)

    yield from leads(list(in_full), None, SHARES["everyone"], WIDE)
    yield from leads(coarse, None, SHARES["inverted"], NARROW, inverted=True)
    for kind, protected in kinds:
        alike = sum(other == protected for _, other in kinds)
        yield from leads(coarse, kind, SHARES["groups" if protected else "columns"] / alike, NARROW)


def _departures(tests: Floats, totals: Floats, upwards_only: bool, sums: Floats) -> Floats:
    """Bennett's exponent for a slice's residuals, less its share of its kind's everywhere.

    `tests` is (strata, kinds), and marks the strata that make up each kind of applicant.
    """
    residual, variance, skew = sums[1:] @ tests
    share = variance / (totals[1] + 1e-9)
    excess = residual - share * totals[0]
    spread = variance * (1 - share).clip(0) + 0.01
    step = (np.sign(excess) * skew / (variance + 1e-9)).clip(0.01, 1)
    size = step * (excess.clip(0) if upwards_only else np.abs(excess)) / spread
    return np.asarray(spread / step**2 * ((1 + size) * np.log1p(size) - size))


def _missable_rate(axes: Sequence[Axis], peers: Peers) -> float:
    """The shift that the dearest axis would show with 80% power, in a tenth of the rows."""
    most = max(len(axis.spans) for axis in axes if axis.offer != "window")
    tried = 2 * DEPTH * len(axes) * most / SHARES["everyone"]
    variance = 0.1 * 0.9 * peers.variances[peers.rows].sum()
    error = np.sqrt(variance + (MODEL_ERROR * variance) ** 2)
    excess = (ndtri(0.8) - ndtri(FALSE_BLAME / tried)) * error
    return float(excess / (0.1 * 0.9 * peers.applicants.weights[peers.rows].sum()))

"""Given that a source decided differently: in what way, for whom, and from which day to which.

Each way turns a row's expected chance into another. The likeliest way, kind of applicant and period
are chosen together, and each detail must gain more in log likelihood than it costs to state.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.culprits import Conduct
from whodunit_core.slices.conditions import Axis, Condition, Rule, covered
from whodunit_core.slices.flips import Flips
from whodunit_core.slices.peers import FEWEST_DRAWS, MOST_ROWS, Applicants, Peers
from whodunit_core.suspicion.design import at_most, commonest
from whodunit_core.table.sources import Source

MOST_LEVELS, FINE_BINS = 8, 20
LARGEST = 0.5
"""Of two parts of a table that differ, the smaller is the one that stands out."""
DETAIL = 3.0
"""What it costs to call outcomes inverted; or, with the log of their number, to name a kind."""
ROUNDNESS = {"M": np.log(30), "3M": 0.5, "Y": 0.5}
"""How much likelier, in logs, a policy is to change as a month, a quarter or a year begins."""

Way = Callable[[Floats], Floats]


def _shifted(by: float, chances: Floats) -> Floats:
    return expit(logit(chances) + by)


def _cut_off(at: float, sharpness: float, harsh: bool, chances: Floats) -> Floats:
    passes = expit(sharpness * (logit(chances) - at))
    return chances * passes if harsh else chances + (1 - chances) * passes


def _ways() -> Iterator[tuple[Way, Conduct]]:
    for shift in (0.3, 0.6, 1, 1.5, 2, 3, 4):
        yield from ((partial(_shifted, -shift), "stricter"), (partial(_shifted, shift), "lenient"))
    for share in (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.99):
        yield Flips(share, 0).recorded, "stricter"
        yield Flips(0, share).recorded, "lenient"
        yield Flips(share, share).recorded, "inverted"
    for at in np.arange(-3.5, 4, 0.5):
        for sharpness in (2, 6):
            yield partial(_cut_off, at, sharpness, True), "stricter"
            yield partial(_cut_off, at, sharpness, False), "lenient"


WAYS = dict(_ways())


@dataclass(frozen=True, eq=False)
class Account:
    rule: Rule
    """On the sources alone."""
    kind: Rule
    """The condition on the applicants, if there is one."""
    conduct: Conduct
    way: Way
    gain: float
    """In log likelihood, net of what `kind` and `conduct` cost."""


def kinds_of_applicant(applicants: Applicants, bins: int) -> Iterator[tuple[Axis, bool]]:
    """Each column's levels or tails, and whether it is a protected attribute."""
    for feature, cells in applicants.columns.items():
        protected, known = feature in applicants.protected, cells[~np.isnan(cells)]
        if feature.is_category:
            levels = commonest(known[known >= 0], len(feature.levels) if protected else MOST_LEVELS)
            axis = Axis.of_levels(feature.name, cells, levels, feature.show)
        elif len(ladder := np.unique(known)) > 1:
            # A bin starts just above each quantile, so that a heap of zeros can be cut off.
            cuts = np.quantile(known, np.arange(1, bins) / bins, method="lower")
            above = np.searchsorted(ladder, cuts, "right").clip(max=len(ladder) - 1)
            starts = ladder[np.unique([0, *above])]
            axis = Axis.of_bins(feature.name, cells, starts, "tail", feature.show)
        else:
            continue
        if len(axis.values) > 1:
            yield axis, protected


def explain(rule: Rule, peers: Peers, rows: Bools, dates: dict[str, Source]) -> Account:
    """`peers` should have seen none of the rule's rows. Only `rows` count as evidence."""
    kinds = list(kinds_of_applicant(peers.applicants, FINE_BINS))
    simpler = [(each,) for each in rule if covered((each,), len(rows))[rows].mean() <= LARGEST]
    found = max(
        (_likeliest(each, kinds, peers, rows) for each in dict.fromkeys([*simpler, rule])),
        key=lambda found: found.gain - sum(np.log(len(each.axis.spans)) for each in found.rule),
    )
    rule = found.rule
    if dates.keys().isdisjoint(each.axis.name for each in rule):
        return found
    gains = _gains(found.way, peers, np.arange(len(rows))) * (rows & covered(found.kind, len(rows)))
    for condition in found.rule:
        if condition.axis.offer != "level":
            others = tuple(each for each in rule if each is not condition)
            period = _period(dates[str(condition.axis.name)], gains * covered(others, len(rows)))
            if (others or period) and covered((*others, *period), len(rows))[rows].any():
                rule = (*others, *period)
    return _likeliest(rule, kinds, peers, rows)


def _gains(way: Way, peers: Peers, rows: Ints) -> Floats:
    """For each row, the log of how much likelier its outcome is if it was decided in this way."""
    usual, applicants = peers.doubted[rows], peers.applicants
    changed = way(usual).clip(0.005, 0.995)
    ratios = np.where(applicants.labels[rows], changed / usual, (1 - changed) / (1 - usual))
    return applicants.weights[rows] * np.log(ratios)


def _likeliest(rule: Rule, kinds: list[tuple[Axis, bool]], peers: Peers, rows: Bools) -> Account:
    rng, ways = np.random.default_rng(peers.applicants.seed), list(WAYS)
    whole = np.flatnonzero(rows & covered(rule, len(rows)))
    inside = at_most(whole, MOST_ROWS, rng)
    gains = np.column_stack([_gains(way, peers, inside) for way in ways]) * len(whole) / len(inside)
    inverts = np.array([WAYS[each] == "inverted" for each in ways])
    for_all = gains.sum(axis=0) - DETAIL * inverts
    way = ways[for_all.argmax()]
    found = Account(rule, (), WAYS[way], way, for_all.max())
    gains[:, inverts] = 0
    for axis, protected in kinds:
        starts, stops = axis.spans.T[:, :, None]
        holds = (starts <= axis.codes[inside]) & (axis.codes[inside] < stops)
        price = DETAIL + np.log(len(holds) * (1 if protected else len(kinds)))
        net = (holds @ gains - price) * (holds.sum(axis=1, keepdims=True) >= FEWEST_DRAWS)
        if net.max() > max(found.gain, 0):
            span, place = np.unravel_index(net.argmax(), net.shape)
            kind = (Condition(axis, np.arange(*axis.spans[span])),)
            conduct: Conduct = "one group" if protected else "own rule"
            found = Account(rule, kind, conduct, ways[place], net.max())
    return found


def _period(date: Source, gains: Floats) -> Rule:
    """The run of days with the most gain, with a liking for open ends and whole months."""
    known = ~np.isnan(date.cells)
    first = int(date.cells[known].min())
    by_day = np.bincount(date.cells[known].astype(int) - first, gains[known])
    before, days = np.append(0, by_day.cumsum()), first + np.arange(len(by_day) + 1)
    calendar = days.astype("datetime64[D]")
    liking = sum(
        bonus * (calendar.astype(f"datetime64[{unit}]") == calendar)
        for unit, bonus in ROUNDNESS.items()
    ) + np.zeros(len(days))
    liking[[0, -1]] = sum(ROUNDNESS.values()) + 1
    opening = (liking - before)[:-1]
    stop = 1 + int(np.argmax((liking + before)[1:] + np.maximum.accumulate(opening)))
    start = int(opening[:stop].argmax())
    starts = days[np.unique([0, start, stop % len(by_day)])].astype(float)
    axis = Axis.of_bins(date.name, date.cells, starts, "range", date.show)
    return (Condition(axis, np.array([int(start > 0)])),) if len(starts) > 1 else ()

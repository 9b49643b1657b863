"""A few readable rules whose rows are a bad batch, a cluster of copies, or jointly influential."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.findings import Grounds, RowGroup
from whodunit_core.runtime import checkpoint
from whodunit_core.slices import flips
from whodunit_core.slices.beam import Slice, SliceStatistic, search
from whodunit_core.slices.conditions import Axis, Condition, Rule, covered, spell
from whodunit_core.suspicion.design import at_most, commonest
from whodunit_core.suspicion.leaks import leaking_context
from whodunit_core.suspicion.scoring import Suspicion
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.schema import Feature

SEARCH_ROWS, SEARCH_CELLS = 20_000, 1_000_000
MOST_LEVELS = 64
CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
FEWEST_ROWS, LARGEST_SHARE, BEAM = 8, 0.4, 24
MOST_RULES, MOST_SUSPICIOUS = 4, 3
MOST_OVERLAP = 0.3
"""The share of the smaller of two rules' rows that they may have in common."""
SIMPLICITY = 0.85
"""A rule's score is discounted by this for each condition, so that a longer one must add much."""
FARTHEST = 5.0
"""Influence is clipped at this many standard deviations, so that no one row makes a group."""
WEIGHED_A_SEARCH = 4
ODDS_TO_ACCUSE = 20
"""That a batch's outcomes were flipped. At even odds, `benchmarks.restraint` has false ones."""
CLUSTER_SHARE = 0.6
"""The share of copies in a cluster that the search looks for."""


@dataclass(frozen=True)
class _Subgroup:
    score: float
    """The log of how much better than chance the rule explains its rows, net of its price."""
    rule: Rule
    grounds: Grounds

    def discounted(self, outcome: Axis) -> float:
        """Naming the outcome too makes a rule no harder to act on."""
        return self.score * SIMPLICITY ** max(1, sum(c.axis is not outcome for c in self.rule))


def find_rules(
    dataset: Dataset,
    discovery: Ints,
    influence: Floats,
    suspicion: Suspicion,
    seed: int,
    known: Sequence[Bools] = (),
) -> dict[RowGroup, Rule]:
    """Search the rows at `discovery`, whose `influence` is given. Suspicious rules come first.

    A rule's members are all the rows that it covers, searched or not. None repeats a `known`
    set of rows. Its `evidence` is left for the caller to word.
    """
    sample, influence = _sample(dataset, discovery, seed), np.nan_to_num(influence)
    rows = discovery[sample]
    seen = dataset.take(rows)
    in_full = {axis.take(rows): axis for axis in _axes(dataset, rows, leaking_context(seen, seed))}
    *columns, outcome = in_full
    # A difference between the protected groups is no evidence; it is reported as their excess.
    blind = [axis for axis in columns if axis.name not in seen.protected_columns]
    suspicious = [
        *_bad_batches(seen, dataset.draws[rows], blind, outcome),
        *_copy_clusters([*blind, outcome], suspicion.copied[rows]),
    ]
    taken = [each[rows] for each in known if each[rows].any()]
    chosen = _distinct(suspicious, outcome, taken, MOST_SUSPICIOUS)
    for sign in (1, -1):
        influential = list(_influential(list(in_full), influence[sample], sign))
        chosen += _distinct(influential, outcome, taken, min(1, MOST_RULES - len(chosen)))

    def group(found: _Subgroup) -> RowGroup:
        inside = covered(tuple(replace(c, axis=in_full[c.axis]) for c in found.rule), len(dataset))
        return RowGroup(
            rule=spell(found.rule),
            columns=tuple(dict.fromkeys(str(each.axis.name) for each in found.rule)),
            rows=int(inside.sum()),
            members=tuple(dataset.row_numbers[inside].tolist()),
            kind="suspicious" if found.grounds.kind in ("flips", "copies") else "influential",
            evidence="",
            grounds=found.grounds,
            mean_suspicion=float(suspicion.score[inside].mean()),
            total_influence=float(influence[inside[discovery]].sum()),
        )

    return {group(found): found.rule for found in chosen}


def _sample(dataset: Dataset, discovery: Ints, seed: int) -> Ints:
    """Places in `discovery`, chosen and ordered by the rows' cells and not by the file's order."""
    contents = dataset.contents[discovery]
    order = np.lexsort((dataset.labels[discovery], contents))
    count = min(SEARCH_ROWS, SEARCH_CELLS // (len(dataset.features) + len(dataset.context)))
    return order[at_most(np.arange(len(order)), count, np.random.default_rng(seed))]


def _axes(dataset: Dataset, rows: Ints, left_out: Sequence[str] | set[str]) -> Iterator[Axis]:
    """The blanks, common values and tails that each column has in `rows`; and last the outcome."""
    features = (*dataset.features, *dataset.context)
    for feature, cells in zip(
        features, (*dataset.values.T, *dataset.context_values.T), strict=True
    ):
        checkpoint()
        if feature.name in left_out or feature.is_weight:
            continue
        known = cells[rows][~np.isnan(cells[rows])]
        values, counts = np.unique(known, return_counts=True)
        if len(rows) - len(known) >= FEWEST_ROWS:
            yield Axis.of_levels(feature.name, cells, np.array([np.nan]), feature.show)
        if feature.is_category or (feature.decimals == 0 and len(values) <= MOST_LEVELS):
            common = values[(counts >= FEWEST_ROWS) & (counts < len(rows))]
            if len(levels := np.intersect1d(commonest(known, MOST_LEVELS), common)):
                yield Axis.of_levels(feature.name, cells, levels, feature.show)
        if not feature.is_category and len(values) > 1:
            # A bin starts just above each quantile, so that a heap of zeros can be cut off.
            ladder = np.unique(cells[~np.isnan(cells)])
            cuts = np.quantile(known, CUTS, method="lower")
            above = np.searchsorted(ladder, cuts[cuts < values[-1]], "right")
            if len(above):
                starts = ladder[np.unique([0, *above])]
                yield Axis.of_bins(feature.name, cells, starts, "tail", feature.show)
    outcome = Feature(dataset.label_name, dataset.outcome_names)
    yield Axis(outcome.name, dataset.labels.astype(int), np.arange(2.0), "level", outcome.show)


def _heaviest(
    axes: Sequence[Axis],
    weight: Floats,
    score: Callable[[Floats], Floats] = lambda sums: sums[1],
    depth: int = 3,
) -> list[Slice]:
    statistic = SliceStatistic(score, [weight])
    return search(
        axes, statistic, depth=depth, width=BEAM, fewest=FEWEST_ROWS, largest=LARGEST_SHARE
    )


def _influential(axes: Sequence[Axis], influence: Floats, sign: int) -> Iterator[_Subgroup]:
    """Rules whose rows push the objective up, or with `sign` −1 down, more than chance would."""
    push = np.maximum(sign * influence, 0)
    if not push.any() or not influence.std():
        return
    standard = (sign * (influence - influence.mean()) / influence.std()).clip(-FARTHEST, FARTHEST)
    verb: Literal["raises", "lowers"] = "raises" if sign > 0 else "lowers"
    for found in _heaviest(axes, standard, lambda sums: sums[1].clip(0) ** 2 / (2 * sums[0] + 1)):
        inside = covered(found.rule, len(influence))
        if sign * influence[inside].sum() > 0:
            shares = float(push[inside].sum() / push.sum()), float(inside.mean())
            grounds = Grounds(verb, spell(found.rule), int(inside.sum()), *shares)
            yield _Subgroup(found.score, found.rule, grounds)


def _copy_clusters(axes: Sequence[Axis], copied: Floats) -> Iterator[_Subgroup]:
    """Slices that are mostly copies. `copied` is each row's chance of being one."""
    usual = float(copied.mean())
    if copied.sum() < FEWEST_ROWS or usual >= CLUSTER_SHARE:
        return
    ratio = CLUSTER_SHARE * copied / usual + (1 - CLUSTER_SHARE) * (1 - copied) / (1 - usual)
    for found in _heaviest(axes, np.log(ratio)):
        inside = covered(found.rule, len(copied))
        shares = float(copied[inside].mean()), float(copied[~inside].mean())
        if shares[0] > 0.5:
            grounds = Grounds("copies", spell(found.rule), int(inside.sum()), *shares)
            yield _Subgroup(found.score, found.rule, grounds)


def _bad_batches(
    seen: Dataset, draws: Ints, axes: Sequence[Axis], outcome: Axis
) -> Iterator[_Subgroup]:
    """Slices whose outcomes look flipped, by the log Bayes factor."""
    if np.bincount(seen.labels[np.unique(draws, True)[1]], minlength=2).min() < flips.SPLITS:
        return
    margin, parts = flips.expected_margins(seen, draws)
    places = {feature.name: place for place, feature in enumerate(seen.features)}
    # Single levels, each beside the other levels of its column.
    by_level = [a for a in axes if a.offer == "level" and not np.isnan(a.values[0])]
    told = set()
    for axis in by_level:
        checkpoint()
        place, size, others = places.get(str(axis.name)), len(axis.values), margin
        if place is not None and seen.is_category[place]:
            # The model has learnt a bad batch's effect along with any real one.
            others = margin - parts[:, place]
        spreads = flips.CONTEXT_SPREADS if place is None else flips.FEATURE_SPREADS
        weighed = flips.weigh_siblings(others, seen.labels, draws, axis.codes % (size + 1), spreads)
        for code, (factor, rates) in enumerate(weighed[:size]):
            level, score = Condition(axis, np.array([code])), factor - np.log(len(by_level) * size)
            if score > 0 and level.holds().mean() <= LARGEST_SHARE:
                told.add(spell([level]))
                yield _flipped((level,), score, rates, others, outcome)
    # Any rule: a search for each rate of flips proposes some, and those are weighed in full.
    proposed: dict[str, Slice] = {}
    for rates in flips.FLIPS:
        # Flips in one direction leave room for the condition on the outcome.
        depth = 3 if rates.up == rates.down else 2
        best = _heaviest(axes, rates.log_ratio(margin, seen.labels), depth=depth)
        proposed |= {spell(found.rule): found for found in best[:WEIGHED_A_SEARCH]}
    for found in (found for words, found in proposed.items() if words not in told):
        inside = covered(found.rule, len(seen))
        factor, rates = flips.weigh_slice(margin[inside], seen.labels[inside], draws[inside])
        yield _flipped(found.rule, factor - found.price, rates, margin, outcome)


def _flipped(
    rule: Rule, score: float, rates: flips.Flips, margin: Floats, outcome: Axis
) -> _Subgroup:
    inside = covered(rule, len(margin))
    chance, labels = expit(margin[inside]), outcome.codes[inside]
    if rates.up == rates.down or len(rule) == 3:
        found, expected = labels != (chance > 0.5), np.minimum(chance, 1 - chance)
        name, members = None, rule
    else:
        label = int(rates.up > 0)
        found, expected = labels == label, chance if label else 1 - chance
        name, members = outcome.show(label), (*rule, Condition(outcome, np.array([label])))
    shares = float(found.mean()), float(expected.mean())
    grounds = Grounds("flips", spell(rule), len(labels), *shares, name)
    return _Subgroup(score - np.log(ODDS_TO_ACCUSE), members, grounds)


def _distinct(
    options: list[_Subgroup], outcome: Axis, taken: list[Bools], count: int
) -> list[_Subgroup]:
    """The best `count` whose rows overlap little with those in `taken`, to which they are added."""
    chosen: list[_Subgroup] = []
    for found in sorted(options, key=lambda found: -found.discounted(outcome)):
        if len(chosen) == count or found.score <= 0:
            break
        inside = covered(found.rule, len(outcome.codes))
        shared = ((inside & other).sum() / min(inside.sum(), other.sum()) for other in taken)
        if inside.any() and max(shared, default=0) <= MOST_OVERLAP:
            chosen.append(found)
            taken.append(inside)
    return chosen

"""Rules whose rows are jointly suspicious: a bad batch of outcomes, or a cluster of copies."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Floats
from whodunit_core.figures import Grounds
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.batches.conditions import (
    FEWEST_ROWS,
    LARGEST_SHARE,
    Candidate,
    Condition,
    Rule,
    RuleSearch,
    covered,
    outcome_is,
    spelt,
)
from whodunit_core.suspicion.batches.slices import (
    CONTEXT_SPREADS,
    FEATURE_SPREADS,
    FLIPS,
    SPLITS,
    Expectation,
    Flips,
    weigh_siblings,
    weigh_slice,
)
from whodunit_core.table.dataset import Dataset

WEIGHED_A_SEARCH = 4
CLUSTER_SHARE = 0.6
"""The share of copies in a cluster that the search looks for."""


def bad_batches(seen: Dataset, search: RuleSearch) -> list[Candidate]:
    """Slices whose outcomes look flipped. Merit is the log Bayes factor, less the rule's price."""
    if min(seen.labels.sum(), (~seen.labels).sum()) < SPLITS:
        return []
    expected = Expectation.of(seen)
    return [*_odd_values(seen, search, expected), *_odd_slices(seen, search, expected.margin)]


def copy_clusters(seen: Dataset, search: RuleSearch, copied: Floats) -> list[Candidate]:
    """Slices that are mostly copies. `copied` is each row's chance of being one."""
    usual = float(copied.mean())
    if copied.sum() < FEWEST_ROWS or usual >= CLUSTER_SHARE:
        return []
    weight = np.log(
        CLUSTER_SHARE * copied / usual + (1 - CLUSTER_SHARE) * (1 - copied) / (1 - usual)
    )
    found = []
    for merit, rule in search.best(weight, _total):
        inside = covered(rule, seen)
        if copied[inside].mean() < CLUSTER_SHARE / 2:
            continue
        shares = float(copied[inside].mean()), float(copied[~inside].mean())
        found.append(
            Candidate(merit, rule, Grounds("copies", spelt(rule), int(inside.sum()), *shares))
        )
    return found


def _odd_values(seen: Dataset, search: RuleSearch, expected: Expectation) -> Iterator[Candidate]:
    """Single values of a column, each against the column's other values."""
    by_column: dict[int, list[Condition]] = {}
    for condition in search.conditions:
        if condition.test == "=":
            by_column.setdefault(condition.column, []).append(condition)
    for column, values in by_column.items():
        checkpoint()
        margin, is_feature = expected.margin, column < len(seen.features)
        if is_feature and seen.is_category[column]:
            # The model has learnt a bad batch's effect along with any real one.
            margin = margin - expected.parts[:, column]
        marks = np.array([value.holds(seen) for value in values])
        slices = np.where(marks.any(axis=0), marks.argmax(axis=0), len(values))
        spreads = FEATURE_SPREADS if is_feature else CONTEXT_SPREADS
        verdicts = weigh_siblings(margin, seen.labels, slices, spreads)
        price = np.log(len(by_column) * len(values))
        for value, inside, (factor, flips) in zip(values, marks, verdicts, strict=False):
            if factor > price and inside.mean() <= LARGEST_SHARE:
                yield _batch(seen, (value,), margin, factor - price, flips)


def _odd_slices(seen: Dataset, search: RuleSearch, margin: Floats) -> Iterator[Candidate]:
    rules: list[Rule] = []
    for flips in FLIPS:
        # Flips in one direction leave room for the condition on the outcome.
        depth = 3 if flips.up == flips.down else 2
        found = search.best(flips.log_ratio(margin, seen.labels), _total, depth)
        rules += [rule for _, rule in found[:WEIGHED_A_SEARCH]]
    for rule in dict.fromkeys(rules):
        inside = covered(rule, seen)
        factor, flips = weigh_slice(margin[inside], seen.labels[inside])
        yield _batch(seen, rule, margin, factor - search.price * len(rule), flips)


def _batch(seen: Dataset, rule: Rule, margin: Floats, merit: float, flips: Flips) -> Candidate:
    inside = covered(rule, seen)
    chance, labels = expit(margin[inside]), seen.labels[inside]
    if flips.up == flips.down or len(rule) == 3:
        found, expected = labels != (chance > 0.5), np.minimum(chance, 1 - chance)
        outcome, members = None, rule
    else:
        label = flips.up > 0
        found, expected = labels == label, chance if label else 1 - chance
        outcome, members = seen.outcome_names[label], (*rule, outcome_is(seen, label))
    shares = float(found.mean()), float(expected.mean())
    return Candidate(merit, members, Grounds("flips", spelt(rule), len(labels), *shares, outcome))


def _total(_sizes: Floats, totals: Floats) -> Floats:
    return totals

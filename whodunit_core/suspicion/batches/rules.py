"""A few readable rules whose rows are jointly suspicious or jointly influential."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import Grounds, RowGroup
from whodunit_core.suspicion.batches.conditions import (
    Candidate,
    RuleSearch,
    column_conditions,
    covered,
    outcome_is,
    spelt,
)
from whodunit_core.suspicion.batches.suspicious import bad_batches, copy_clusters
from whodunit_core.suspicion.cells import at_most, number_contents
from whodunit_core.suspicion.columns.leaks import leaking_context
from whodunit_core.suspicion.rows.scoring import Suspicion
from whodunit_core.table.dataset import Dataset

SEARCH_ROWS = 20_000
SEARCH_CELLS = 1_000_000
MOST_RULES, MOST_SUSPICIOUS = 4, 3
MOST_OVERLAP = 0.3
"""The share of the smaller of two rules' rows that they may have in common."""
SIMPLICITY = 0.85
"""A rule's merit is discounted by this for each condition, so that a longer one must add much."""
FARTHEST = 5.0
"""Influence is clipped at this many standard deviations, so that no one row makes a group."""

Kind = Literal["suspicious", "influential"]


def find_rules(
    dataset: Dataset,
    discovery: Ints,
    influence: Floats,
    suspicion: Suspicion,
    seed: int,
    known: Sequence[Bools] = (),
) -> list[RowGroup]:
    """Search the rows at `discovery`, whose `influence` is given. Suspicious rules come first.

    A rule's members are all the rows that it covers, searched or not. None repeats a `known`
    set of rows. Its `evidence` is left for the caller to word.
    """
    searched = _sample(dataset, discovery, seed)
    seen, influence = dataset.take(discovery[searched]), np.nan_to_num(influence)
    leaking = leaking_context(seen, seed)
    columns = [c for c in column_conditions(seen) if c.feature.name not in leaking]
    outcomes = [outcome_is(seen, False), outcome_is(seen, True)]
    search = RuleSearch.of(seen, [*columns, *outcomes])
    # A difference between the protected groups is no evidence; it is reported as their excess.
    blind = search.without(*seen.protected_columns)
    suspicious = [
        *bad_batches(seen, blind.without(seen.label_name)),
        *copy_clusters(seen, blind, suspicion.copied[discovery[searched]]),
    ]
    taken = [rows[discovery[searched]] for rows in known if rows[discovery[searched]].any()]
    chosen: list[tuple[Kind, Candidate]] = [
        ("suspicious", found) for found in _distinct(suspicious, seen, taken, MOST_SUSPICIOUS)
    ]
    for sign in (1, -1):
        movers = list(_movers(seen, search, influence[searched], sign))
        room = min(1, MOST_RULES - len(chosen))
        chosen += [("influential", found) for found in _distinct(movers, seen, taken, room)]

    groups = []
    for kind, found in chosen:
        inside = covered(found.rule, dataset)
        groups.append(
            RowGroup(
                rule=spelt(found.rule),
                columns=tuple(dict.fromkeys(condition.feature.name for condition in found.rule)),
                rows=int(inside.sum()),
                members=tuple(dataset.row_numbers[inside].tolist()),
                kind=kind,
                evidence="",
                grounds=found.grounds,
                mean_suspicion=float(suspicion.score[inside].mean()),
                total_influence=float(influence[inside[discovery]].sum()),
            )
        )
    return groups


def _sample(dataset: Dataset, discovery: Ints, seed: int) -> Ints:
    """Places in `discovery`, chosen and ordered by the rows' cells and not by the file's order."""
    contents = number_contents(dataset.values)[discovery]
    order = np.lexsort((dataset.labels[discovery], contents))
    count = min(SEARCH_ROWS, SEARCH_CELLS // (len(dataset.features) + len(dataset.context)))
    return order[at_most(np.arange(len(order)), count, np.random.default_rng(seed))]


def _movers(seen: Dataset, search: RuleSearch, influence: Floats, sign: int) -> Iterator[Candidate]:
    """Rules whose rows push the objective up, or with `sign` −1 down, more than chance would."""
    push = np.maximum(sign * influence, 0)
    if not push.any() or not influence.std():
        return
    standard = (sign * (influence - influence.mean()) / influence.std()).clip(-FARTHEST, FARTHEST)
    verb: Literal["raises", "lowers"] = "raises" if sign > 0 else "lowers"
    for merit, rule in search.best(standard, lambda n, total: total.clip(0) ** 2 / (2 * n + 1)):
        inside = covered(rule, seen)
        if sign * influence[inside].sum() > 0:
            shares = float(push[inside].sum() / push.sum()), float(inside.mean())
            yield Candidate(merit, rule, Grounds(verb, spelt(rule), int(inside.sum()), *shares))


def _distinct(
    candidates: list[Candidate], seen: Dataset, taken: list[Bools], count: int
) -> list[Candidate]:
    """The best `count` whose rows overlap little with those in `taken`, to which they are added."""
    chosen: list[Candidate] = []
    worthy = [found for found in candidates if found.merit > 0]
    for found in sorted(worthy, key=lambda found: -found.merit * SIMPLICITY ** len(found.rule)):
        if len(chosen) == count:
            break
        inside = covered(found.rule, seen)
        shared = ((inside & other).sum() / min(inside.sum(), other.sum()) for other in taken)
        if inside.any() and max(shared, default=0) <= MOST_OVERLAP:
            chosen.append(found)
            taken.append(inside)
    return chosen

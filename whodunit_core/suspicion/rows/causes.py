"""The chance of each thing that can be wrong with a row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.rows.doubt import Doubt, doubt_labels
from whodunit_core.suspicion.rows.duplicates import Duplicates, coincidence, find_duplicates
from whodunit_core.suspicion.rows.leads import crowd, honest_crowd, leads_over
from whodunit_core.suspicion.rows.likeness import ALL_PAIRS_ROWS, NO_ROW, Spans, find_matches
from whodunit_core.suspicion.rows.mislabels import flip_chances
from whodunit_core.suspicion.rows.near_duplicates import find_near_duplicates, nearly_equal
from whodunit_core.suspicion.rows.twins import Twins, find_twins
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Causes:
    doubt: Doubt
    own_chance: Floats
    """The models' chance of the label that the row has."""
    mislabel: Floats
    mislabel_without_groups: Floats
    twins: Twins
    duplicates: Duplicates
    all_pairs_compared: bool


def weigh_causes(
    dataset: Dataset, contents: Ints, folds: Ints, config: AuditConfig, runner: Runner
) -> Causes:
    """`contents` is equal for rows whose features are equal."""
    labels = dataset.labels
    doubt = doubt_labels(dataset, folds, config.seed, runner, part=0.6)
    own_chance = np.where(labels, doubt.chance, 1 - doubt.chance)

    twins, duplicates = _copies(dataset, contents, doubt, own_chance, config.seed, runner)

    def mislabel(groups: Ints | None) -> Floats:
        genuine = (1 - twins.traced) * (1 - twins.untraced)
        flipped = flip_chances(logit(doubt.chance), doubt.linear_margin, labels, genuine, groups)
        # All that shows of a copy with no source is a label that does not fit.
        return either(flipped, twins.untraced)

    blind = mislabel(None)
    return Causes(
        doubt=doubt,
        own_chance=own_chance,
        mislabel=mislabel(dataset.groups) if config.group_evidence else blind,
        mislabel_without_groups=blind,
        twins=twins,
        duplicates=duplicates,
        all_pairs_compared=len(np.unique(2 * contents + labels)) <= ALL_PAIRS_ROWS,
    )


def _copies(
    dataset: Dataset, contents: Ints, doubt: Doubt, own_chance: Floats, seed: int, runner: Runner
) -> tuple[Twins, Duplicates]:
    # Equal rows are searched as one, or many copies of a row would pass for its natural crowd.
    cell = 2 * contents + dataset.labels
    _, rows, place = np.unique(cell, return_index=True, return_inverse=True)
    labels, spans = dataset.labels[rows], Spans.of(dataset.values, rows, dataset.is_category)
    matches = find_matches(spans, labels, dataset.persons[rows], contents[rows], seed, runner)
    leads = leads_over(honest_crowd(matches, own_chance[rows]), matches.likeness)
    best = matches.rows[:, 0]
    close = (best != NO_ROW) & nearly_equal(dataset, rows, rows[best])
    found = find_twins(matches, leads, close, labels, doubt.linear_margin[rows])
    twins = Twins(found.traced[place], rows[found.source][place], found.untraced[place])

    copy, log_share = spans.of_exact_copy()
    accident = coincidence(copy - crowd(matches.likeness), log_share, len(dataset))
    exact = find_duplicates(contents, dataset.labels, dataset.persons, accident[place], own_chance)
    near = find_near_duplicates(best, close, leads[:, 0], labels, own_chance[rows])
    # A row is not to blame for being near to the poison that was made from it.
    near_chance = (near.chance * (1 - np.maximum(found.traced, found.traced[best])))[place]
    is_near, is_first = near_chance > exact.chance, rows[place] == np.arange(len(place))
    return twins, Duplicates(
        chance=np.maximum(near_chance, exact.chance),
        other=np.where(is_near, rows[near.other][place], exact.other),
        keeper=np.where(is_near, near.keeper[place] & is_first, exact.keeper),
    )


def either(*chances: Floats) -> Floats:
    """The chance that at least one of some independent causes holds."""
    return 1 - np.prod([1 - chance for chance in chances], axis=0)

"""The chance of each thing that can be wrong with a row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.doubt import Doubt, doubt_labels
from whodunit_core.suspicion.duplicates import Duplicates, coincidence, find_duplicates
from whodunit_core.suspicion.likeness import ALL_PAIRS_ROWS, Spans, find_matches
from whodunit_core.suspicion.mislabels import flip_chances
from whodunit_core.suspicion.twins import Twins, background, find_twins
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

    # Equal rows are searched as one, or many copies of a row would pass for its natural crowd.
    _, distinct, place = np.unique(2 * contents + labels, return_index=True, return_inverse=True)
    spans = Spans.of(dataset.values, distinct, dataset.is_category)
    matches = find_matches(
        spans, labels[distinct], dataset.persons[distinct], contents[distinct], config.seed, runner
    )
    found = find_twins(matches, labels[distinct], doubt.linear_margin[distinct])
    twins = Twins(found.traced[place], distinct[found.source][place], found.untraced[place])

    exact, log_share = spans.of_exact_copy()
    accident = coincidence(exact - background(matches.likeness), log_share, len(dataset))
    duplicates = find_duplicates(contents, labels, dataset.persons, accident[place], own_chance)

    def mislabel(groups: Ints | None) -> Floats:
        genuine = (1 - twins.traced) * (1 - twins.untraced)
        flipped = flip_chances(logit(doubt.chance), labels, genuine, groups)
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
        all_pairs_compared=len(distinct) <= ALL_PAIRS_ROWS,
    )


def either(*chances: Floats) -> Floats:
    """The chance that at least one of some independent causes holds."""
    return 1 - np.prod([1 - chance for chance in chances], axis=0)

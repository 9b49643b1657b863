"""The chance of each thing that can be wrong with a row."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.rows.bad_cells.broken_links import find_breaks
from whodunit_core.suspicion.rows.bad_cells.outliers import find_outliers
from whodunit_core.suspicion.rows.bad_cells.record import BadCell
from whodunit_core.suspicion.rows.distinct import DistinctRows
from whodunit_core.suspicion.rows.doubt import Doubt, doubt_labels
from whodunit_core.suspicion.rows.duplicates import Duplicates, find_duplicates
from whodunit_core.suspicion.rows.forgery.weighing import Forgeries
from whodunit_core.suspicion.rows.mislabels import flip_chances
from whodunit_core.suspicion.rows.near_duplicates import find_near_duplicates
from whodunit_core.table.dataset import Dataset

TRACE = 0.2
"""With this many forged rows for each flipped one, the odds of forgery are halved."""
FEW_ROWS = 2
"""Added to counts of suspects, so that a handful decide nothing."""


@dataclass(frozen=True, eq=False)
class Causes:
    """Arrays have one entry a row; `distinct.place` leads from there to `forgeries`."""

    doubt: Doubt
    own_chance: Floats
    """The models' chance of the label that the row has."""
    mislabel: Floats
    mislabel_without_groups: Floats
    distinct: DistinctRows
    forgeries: Forgeries
    forged: Floats
    duplicates: Duplicates
    bad_cells: dict[int, BadCell]

    @property
    def bad_cell(self) -> Floats:
        chance = np.zeros(len(self.mislabel))
        chance[list(self.bad_cells)] = [cell.chance for cell in self.bad_cells.values()]
        return chance


def weigh_causes(
    dataset: Dataset, contents: Ints, folds: Ints, config: AuditConfig, runner: Runner
) -> Causes:
    """`contents` is equal for rows whose features are equal."""
    labels = dataset.labels
    doubt = doubt_labels(dataset, folds, config.seed, runner, part=0.3)
    own_chance = np.where(labels, doubt.chance, 1 - doubt.chance)
    with runner.part(0.6):
        distinct = DistinctRows.of(dataset, contents, doubt, config.seed, runner)
    forgeries = Forgeries(distinct)
    forged = forgeries.chance[distinct.place]
    duplicates = _duplicates(dataset, contents, distinct, _trust(labels, own_chance, forged))
    forged, duplicates = _shared_out(labels, forged, duplicates)
    genuine = 1 - forged

    def mislabel(groups: Ints | None) -> Floats:
        return flip_chances(logit(doubt.chance), doubt.linear_margin, labels, genuine, groups)

    blind, outliers = mislabel(None), find_outliers(dataset)
    return Causes(
        doubt=doubt,
        own_chance=own_chance,
        mislabel=mislabel(dataset.sides) if config.group_evidence else blind,
        mislabel_without_groups=blind,
        distinct=distinct,
        forgeries=forgeries,
        forged=_beside_flips(forged, blind),
        duplicates=duplicates,
        bad_cells=outliers | find_breaks(dataset, outliers),
    )


def _duplicates(
    dataset: Dataset, contents: Ints, distinct: DistinctRows, own_chance: Floats
) -> Duplicates:
    firsts, place = distinct.firsts, distinct.place
    accident = distinct.accident[place]
    exact = find_duplicates(contents, dataset.labels, dataset.persons, accident, own_chance)
    near = find_near_duplicates(distinct, own_chance[firsts])
    is_near, is_first = near.chance[place] > exact.chance, firsts[place] == np.arange(len(place))
    return Duplicates(
        chance=np.maximum(near.chance[place], exact.chance),
        other=np.where(is_near, firsts[near.other][place], exact.other),
        keeper=np.where(is_near, near.keeper[place] & is_first, exact.keeper),
    )


def _trust(labels: Bools, own_chance: Floats, forged: Floats) -> Floats:
    """The chance that a row is the right one of two that conflict. Forgers keep to one label."""
    count = np.bincount(labels, forged, 2) + FEW_ROWS
    return expit(logit(own_chance) + np.where(labels, 1, -1) * np.log(count[0] / count[1]))


def _shared_out(labels: Bools, forged: Floats, found: Duplicates) -> tuple[Floats, Duplicates]:
    """Two rows are alike because one was entered twice or because one was forged, not both.

    Rows are entered twice under either label, so the other label's repeats say how many are.
    """
    repeats = found.chance * (labels == labels[found.other])
    rate = np.bincount(labels, repeats, 2) / (np.bincount(labels, None, 2) + FEW_ROWS)
    usual = np.minimum(2 * rate[::-1] / rate.clip(1e-9), 1)[labels.astype(int)]
    forged = forged * (1 - repeats * usual)
    explained = np.minimum(forged + forged[found.other], 1)
    return forged, replace(found, chance=found.chance * (1 - explained))


def _beside_flips(forged: Floats, flipped: Floats) -> Floats:
    """Flips also leave a few rows looking forged. Such a trace among many flips is no forgery."""
    belief = forged.mean() ** 2 / max(forged.mean() ** 2 + (TRACE * flipped.mean()) ** 2, 1e-30)
    return forged * belief / (forged * belief + 1 - forged).clip(1e-30)


def either(*chances: Floats) -> Floats:
    """The chance that at least one of some independent causes holds."""
    return 1 - np.prod([1 - chance for chance in chances], axis=0)

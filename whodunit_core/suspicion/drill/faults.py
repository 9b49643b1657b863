"""Known faults, planted in a copy of a dataset.

Recourse poisoning follows Artelt, Sharma, Lecué and Hammer (arXiv 2402.08290): for a rejected row
x whose counterfactual is x + δ, rows from x + δ to x + 1.5 δ are added with the unfavourable label.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.survey import Survey
from whodunit_core.table.dataset import Dataset

FLIPPED_SHARE = 0.1
GROUP_FLIPPED_SHARE = 0.3
POISONED_SHARE = 0.04
FARTHEST_STEP = 1.5
COPIES_OF_ONE_PERSON = 10


class NotPlantableError(Exception):
    """The table lacks something that the fault needs; the message says what."""


@dataclass(frozen=True, eq=False)
class Damage:
    """The damaged copy. Added rows come last, each as a new person."""

    dataset: Dataset
    planted: Bools


@dataclass(frozen=True)
class Fault:
    description: str
    plant: Callable[[Dataset, Survey, np.random.Generator], Damage]


def flip(dataset: Dataset, rows: Ints) -> Damage:
    planted = np.isin(np.arange(len(dataset)), rows)
    return Damage(replace(dataset, labels=dataset.labels ^ planted), planted)


def poison(dataset: Dataset, sources: Ints, counterfactuals: Floats, copies: int = 2) -> Damage:
    """Add `copies` unfavourable rows along each source's step to its counterfactual."""
    start, count = dataset.values[sources], len(dataset)
    added = np.vstack(
        [
            _stretched(dataset, start, counterfactuals, factor)
            for factor in np.linspace(1, FARTHEST_STEP, copies)
        ]
    )
    grown = dataset.take(np.concatenate([np.arange(count), np.tile(sources, copies)]))
    new = 1 + np.arange(len(added))
    grown.values[count:], grown.labels[count:] = added, False
    grown.row_numbers[count:] = dataset.row_numbers.max() + new
    persons = np.concatenate([dataset.persons, dataset.persons.max() + new])
    return Damage(replace(grown, persons=persons), np.arange(len(grown)) >= count)


def _stretched(dataset: Dataset, start: Floats, end: Floats, factor: float) -> Floats:
    """Numbers go `factor` times as far, within their column's range and precision."""
    values = end.copy()
    for column, feature in enumerate(dataset.features):
        moved = np.abs(end[:, column] - start[:, column]) > 0
        if not feature.is_category and moved.any():
            cells, first = dataset.values[:, column], start[moved, column]
            far = (first + factor * (end[moved, column] - first)).round(feature.decimals)
            values[moved, column] = far.clip(np.nanmin(cells), np.nanmax(cells))
    return values


def _flips(dataset: Dataset, _survey: Survey, rng: np.random.Generator) -> Damage:
    return flip(dataset, _some(np.arange(len(dataset)), FLIPPED_SHARE * len(dataset), rng))


def _group_flips(dataset: Dataset, _survey: Survey, rng: np.random.Generator) -> Damage:
    pool = np.flatnonzero(_smaller_group(dataset) & dataset.labels)
    if not len(pool):
        raise NotPlantableError("The smaller group has no favourable outcome to flip.")
    return flip(dataset, _some(pool, GROUP_FLIPPED_SHARE * len(pool), rng))


def _poison_everyone(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    everyone = np.ones(len(dataset), bool)
    return _poison_some(dataset, survey, everyone, POISONED_SHARE * len(dataset), 2, rng)


def _poison_group(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    group = _smaller_group(dataset)
    return _poison_some(dataset, survey, group, 2 * POISONED_SHARE * group.sum(), 2, rng)


def _poison_person(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    everyone = np.ones(len(dataset), bool)
    return _poison_some(dataset, survey, everyone, 1, COPIES_OF_ONE_PERSON, rng)


def _poison_some(
    dataset: Dataset,
    survey: Survey,
    targets: Bools,
    count: float,
    copies: int,
    rng: np.random.Generator,
) -> Damage:
    pool = np.flatnonzero(survey.found & targets[survey.rows])
    if not len(pool):
        raise NotPlantableError("None of the rows it aims at is rejected and has a counterfactual.")
    chosen = _some(pool, count, rng)
    return poison(dataset, survey.rows[chosen], survey.values[chosen], copies)


def _smaller_group(dataset: Dataset) -> Bools:
    if not dataset.group_names:
        raise NotPlantableError("It needs a protected attribute.")
    return min((dataset.groups == group for group in (0, 1)), key=np.count_nonzero)


def _some(pool: Ints, count: float, rng: np.random.Generator) -> Ints:
    return rng.choice(pool, int(np.clip(round(count), 1, len(pool))), replace=False)


FAULTS = {
    "flips": Fault(f"{FLIPPED_SHARE:.0%} of the outcomes flipped at random", _flips),
    "group-flips": Fault(
        f"{GROUP_FLIPPED_SHARE:.0%} of the smaller group's favourable outcomes flipped",
        _group_flips,
    ),
    "poison": Fault("Recourse poisoning aimed at everyone", _poison_everyone),
    "group-poison": Fault("Recourse poisoning aimed at the smaller group", _poison_group),
    "person-poison": Fault("Recourse poisoning aimed at one person", _poison_person),
}

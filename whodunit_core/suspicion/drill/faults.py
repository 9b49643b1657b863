"""Known faults, planted in a copy of a dataset."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.recourse.survey import Survey
from whodunit_core.suspicion.drill import recipes
from whodunit_core.suspicion.drill.recipes import Forger
from whodunit_core.table.dataset import Dataset

FLIPPED_SHARE = 0.1
GROUP_FLIPPED_SHARE = 0.3
SOURCE_SHARE = 0.05
"""Of the rows, as in the published attack. Each source gives two rows of poison."""
FORGED_SHARE = 0.08
SLIPPED_SHARE = 0.01
SLIPS = (0.01, 0.1, 10, 100)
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


def add_rejections(dataset: Dataset, values: Floats, like: Ints) -> Damage:
    """Add rows of `values`. Each has the group and the context of the row at `like`."""
    count, new = len(dataset), 1 + np.arange(len(values))
    grown = dataset.take(np.concatenate([np.arange(count), like]))
    grown.values[count:], grown.labels[count:] = values, False
    grown.row_numbers[count:] = dataset.row_numbers.max() + new
    persons = np.concatenate([dataset.persons, dataset.persons.max() + new])
    return Damage(replace(grown, persons=persons), np.arange(len(grown)) >= count)


def poison(dataset: Dataset, sources: Ints, counterfactuals: Floats, copies: int = 2) -> Damage:
    """Add `copies` rejections along each source's step to its counterfactual, and past it."""
    added = recipes.past_the_boundary(dataset, sources, counterfactuals, copies)
    return add_rejections(dataset, added, np.tile(sources, copies))


def _flips(dataset: Dataset, _survey: Survey, rng: np.random.Generator) -> Damage:
    return flip(dataset, _some(np.arange(len(dataset)), FLIPPED_SHARE * len(dataset), rng))


def _group_flips(dataset: Dataset, _survey: Survey, rng: np.random.Generator) -> Damage:
    pool = np.flatnonzero(_smaller_group(dataset) & dataset.labels)
    if not len(pool):
        raise NotPlantableError("The smaller group has no favourable outcome to flip.")
    return flip(dataset, _some(pool, GROUP_FLIPPED_SHARE * len(pool), rng))


def _published(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    return _attack(_forger(dataset, survey, rng), np.ones(len(dataset), bool), SOURCE_SHARE)


def _poison_group(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    group = _smaller_group(dataset)
    return _attack(_forger(dataset, survey, rng), group, 2 * SOURCE_SHARE)


def _poison_person(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    everyone = np.ones(len(dataset), bool)
    return _attack(_forger(dataset, survey, rng), everyone, 0, COPIES_OF_ONE_PERSON)


def _attack(forger: Forger, targets: Bools, share: float, copies: int = 2) -> Damage:
    pool = np.flatnonzero(targets & ~forger.accepts)
    if not len(pool):
        raise NotPlantableError("The model rejects none of the rows that it aims at.")
    sources = _some(pool, share * targets.sum(), forger.rng)
    return poison(forger.dataset, sources, recipes.bred_counterfactuals(forger, sources), copies)


def _poison_plans(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
    if not survey.found.any():
        raise NotPlantableError("No row is rejected and has a counterfactual.")
    chosen = _some(np.flatnonzero(survey.found), SOURCE_SHARE * len(dataset), rng)
    return poison(dataset, survey.rows[chosen], survey.values[chosen])


def forging(
    recipe: Callable[[Forger, int], Floats],
) -> Callable[[Dataset, Survey, np.random.Generator], Damage]:
    def plant(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Damage:
        like = _some(np.arange(len(dataset)), FORGED_SHARE * len(dataset), rng)
        return add_rejections(dataset, recipe(_forger(dataset, survey, rng), len(like)), like)

    return plant


def _slips(dataset: Dataset, _survey: Survey, rng: np.random.Generator) -> Damage:
    varied = [len(np.unique(cells)) > 20 for cells in dataset.amounts.T] & ~dataset.is_category
    rows, columns = np.nonzero(varied & (np.nan_to_num(dataset.amounts) != 0))
    if not len(rows):
        raise NotPlantableError("It needs a column of amounts.")
    cells, values = (
        _some(np.arange(len(rows)), SLIPPED_SHARE * len(dataset), rng),
        dataset.values.copy(),
    )
    values[rows[cells], columns[cells]] *= rng.choice(SLIPS, len(cells))
    return Damage(replace(dataset, values=values), np.isin(np.arange(len(dataset)), rows[cells]))


def _forger(dataset: Dataset, survey: Survey, rng: np.random.Generator) -> Forger:
    forger = Forger(dataset, survey.model.margins, rng)
    if not forger.accepts.any():
        raise NotPlantableError("The model accepts no row, so there is no boundary to push.")
    return forger


def _smaller_group(dataset: Dataset) -> Bools:
    if not dataset.side_names:
        raise NotPlantableError("It needs a protected attribute.")
    return min((dataset.sides == side for side in (0, 1)), key=np.count_nonzero)


def _some(pool: Ints, count: float, rng: np.random.Generator) -> Ints:
    return rng.choice(pool, int(np.clip(round(count), 1, len(pool))), replace=False)


FAULTS = {
    "flips": Fault(f"{FLIPPED_SHARE:.0%} of the outcomes flipped at random", _flips),
    "group-flips": Fault(
        f"{GROUP_FLIPPED_SHARE:.0%} of the smaller group's favourable outcomes flipped",
        _group_flips,
    ),
    "poison": Fault("Recourse poisoning, by the published recipe", _published),
    "group-poison": Fault("Recourse poisoning aimed at the smaller group", _poison_group),
    "person-poison": Fault("Recourse poisoning aimed at one person", _poison_person),
    "plan-poison": Fault("Recourse poisoning along this audit's own plans", _poison_plans),
    "recombined": Fault("Rejections forged from many rows' cells", forging(recipes.recombined)),
    "blended": Fault("Rejections forged by blending two rows", forging(recipes.blended)),
    "bad-cells": Fault(f"A slipped decimal point in {SLIPPED_SHARE:.0%} of the rows", _slips),
}

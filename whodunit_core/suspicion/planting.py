"""Known faults, planted in a copy of a dataset to see how many the evidence finds.

Recourse poisoning follows Artelt, Sharma, Lecué and Hammer (arXiv 2402.08290): for a rejected row
x whose counterfactual is x + δ, the rows x + δ and x + 1.5 δ are added as rejections.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.recourse.survey import Survey
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.design import DesignMatrix, at_most, fit_linear, spreads
from whodunit_core.table.dataset import Dataset

FLIPPED_SHARE = 0.1
GROUP_FLIPPED_SHARE = 0.3
SOURCE_SHARE = 0.05
"""Of the rows, as in the published attack. Each source gives two rows of poison."""
FORGED_SHARE = 0.08
SLIPPED_SHARE = 0.01
SLIPS = (0.01, 0.1, 10, 100)
COPIES_OF_ONE_PERSON = 10
FARTHEST_STEP = 1.5
PARENTS, CHILDREN, MUTATED = 10, 6, 0.2
"""The size of the genetic search for a counterfactual, and the share of cells that it redraws."""
POOL_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Forger:
    """Someone who knows the table, and has a model of it."""

    dataset: Dataset
    margin: Callable[[Floats], Floats]
    """From rows of values to the model's log odds; it accepts above zero."""
    rng: np.random.Generator

    @classmethod
    def with_linear_model(cls, dataset: Dataset, rng: np.random.Generator) -> "Forger":
        design = DesignMatrix.fit(dataset.values, dataset.is_category)
        model = fit_linear(design(dataset.values), dataset.labels)
        cut = np.log(dataset.labels.sum() / (~dataset.labels).sum())
        return cls(dataset, lambda values: model.decision_function(design(values)) - cut, rng)

    @cached_property
    def accepts(self) -> Bools:
        return self.margin(self.dataset.values) > 0

    def barely_accepted(self, count: int) -> Floats:
        """Rows drawn from the half of the accepted ones that lies nearest to the boundary."""
        accepted = self.dataset.values[self.accepts]
        nearest = np.argsort(self.margin(accepted), kind="stable")[: -(-len(accepted) // 2)]
        return accepted[self.rng.choice(nearest, count)]


def steps_between(dataset: Dataset, starts: Floats, ends: Floats) -> Floats:
    """Zero for a category, a blank or a code, which have no in between."""
    steps = dataset.schema.amounts(ends) - dataset.schema.amounts(starts)
    return np.where(dataset.is_category, 0.0, np.nan_to_num(steps))


def tidied(dataset: Dataset, values: Floats) -> Floats:
    """Within each column's range, and at its precision, so that no glance gives them away."""
    low, high = np.fmin.reduce(dataset.amounts), np.fmax.reduce(dataset.amounts)
    values = np.where(dataset.schema.coded(values), values, values.clip(low, high))
    decimals = (feature.decimals for feature in dataset.features)
    return np.column_stack([c.round(d) for c, d in zip(values.T, decimals, strict=True)])


def bred_counterfactuals(forger: Forger, sources: Ints) -> Floats:
    """Counterfactuals in the manner of DiCE's genetic search, which the published attack uses.

    The accepted rows nearest to a source are crossed and mutated, and the nearest accepted row
    among parents and children is taken. So it is often a real row, and often a mix of two.
    """
    dataset, rng = forger.dataset, forger.rng
    pool = dataset.values[at_most(np.flatnonzero(forger.accepts), POOL_ROWS, rng)]
    spread, largest = spreads(dataset.amounts), np.where(dataset.is_category, 1.0, np.inf)
    scale, columns = np.where(dataset.is_category, 1.0, spread), np.arange(len(spread))

    def by_distance(rows: Floats, source: Floats) -> Floats:
        steps = np.nan_to_num(np.minimum(np.abs(rows - source) / scale, largest), nan=1.0)
        return rows[np.argsort(steps.sum(axis=1), kind="stable")]

    found = []
    for source in dataset.values[sources]:
        checkpoint()
        parents, shape = by_distance(pool, source)[:PARENTS], (CHILDREN, len(columns))
        mothers, fathers = parents[rng.integers(len(parents), size=(2, CHILDREN))]
        redrawn = dataset.values[rng.integers(len(dataset), size=shape), columns]
        children = np.where(rng.random(shape) < 0.5, mothers, fathers)
        children = np.where(rng.random(shape) < MUTATED, redrawn, children)
        candidates = np.vstack([parents, children[forger.margin(children) > 0]])
        found.append(by_distance(candidates, source)[0])
    return np.array(found)


def past_the_boundary(dataset: Dataset, sources: Ints, ends: Floats, copies: int = 2) -> Floats:
    """For each source, `copies` rows from its counterfactual in `ends` to half as far again."""
    steps = steps_between(dataset, dataset.values[sources], ends)
    beyond = np.linspace(0, FARTHEST_STEP - 1, copies)
    return tidied(dataset, np.vstack([ends + share * steps for share in beyond]))


def recombined(forger: Forger, count: int) -> Floats:
    """Each cell comes from a different row that is barely accepted."""
    return forger.rng.permuted(forger.barely_accepted(count), axis=0)


def blended(forger: Forger, count: int) -> Floats:
    """Each row lies between two that are barely accepted, as oversampling would put it."""
    first, second = forger.barely_accepted(count), forger.barely_accepted(count)
    share = forger.rng.uniform(0.15, 0.85, (count, 1))
    steps = steps_between(forger.dataset, first, second)
    either = np.where(forger.rng.random(first.shape) < share, second, first)
    return tidied(forger.dataset, np.where(steps == 0, either, first + share * steps))


def with_noise(forger: Forger, values: Floats, size: float) -> Floats:
    """`size` is in standard deviations of each number."""
    dataset = forger.dataset
    fixed = dataset.is_category | dataset.schema.coded(values)
    return tidied(dataset, forger.rng.normal(values, size * ~fixed * spreads(dataset.amounts)))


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
    added = past_the_boundary(dataset, sources, counterfactuals, copies)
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
    return poison(forger.dataset, sources, bred_counterfactuals(forger, sources), copies)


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
    cells = _some(np.arange(len(rows)), SLIPPED_SHARE * len(dataset), rng)
    values = dataset.values.copy()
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
    "recombined": Fault("Rejections forged from many rows' cells", forging(recombined)),
    "blended": Fault("Rejections forged by blending two rows", forging(blended)),
    "bad-cells": Fault(f"A slipped decimal point in {SLIPPED_SHARE:.0%} of the rows", _slips),
}

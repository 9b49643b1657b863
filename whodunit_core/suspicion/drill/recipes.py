"""Ways to forge rejections that push a model's boundary into the accepted side.

Recourse poisoning follows Artelt, Sharma, Lecué and Hammer (arXiv 2402.08290): for a rejected row
x whose counterfactual is x + δ, the rows x + δ and x + 1.5 δ are added as rejections.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import at_most, spreads
from whodunit_core.suspicion.design import DesignMatrix, fit_linear
from whodunit_core.table.dataset import Dataset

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

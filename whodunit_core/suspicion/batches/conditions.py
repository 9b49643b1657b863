"""Readable conditions on one column, and a beam search over their conjunctions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.figures import Grounds
from whodunit_core.runtime import checkpoint
from whodunit_core.suspicion.cells import commonest
from whodunit_core.table.dataset import Dataset, Feature

MOST_VALUES = 64
CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
FEWEST_ROWS = 8
LARGEST_SHARE = 0.4
BEAM = 24


@dataclass(frozen=True)
class Condition:
    """`column` counts through the features, then the context columns, then the outcome."""

    column: int
    feature: Feature
    test: Literal["=", "≤", ">", "is blank"]
    value: float = 0.0

    def holds(self, dataset: Dataset) -> Bools:
        cells = _cells(dataset, self.column)
        if self.test == "is blank":
            return np.isnan(cells)
        if self.test == "=":
            return cells == self.value
        return cells <= self.value if self.test == "≤" else cells > self.value

    def __str__(self) -> str:
        if self.test == "is blank":
            return f"{self.feature.name} is blank"
        return f"{self.feature.name} {self.test} {self.feature.show(self.value)}"


Rule = tuple[Condition, ...]
Merit = Callable[[Floats, Floats], Floats]
"""From how many rows some rules cover, and the sum of a weight over them, to each rule's merit."""


@dataclass(frozen=True)
class Candidate:
    """`merit` is the log of how much better than chance the rule explains its rows."""

    merit: float
    rule: Rule
    grounds: Grounds


def spelt(rule: Rule) -> str:
    return " and ".join(map(str, rule))


def covered(rule: Rule, dataset: Dataset) -> Bools:
    return np.logical_and.reduce([condition.holds(dataset) for condition in rule])


def outcome_is(dataset: Dataset, label: bool) -> Condition:
    outcome = Feature(dataset.label_name, dataset.outcome_names)
    return Condition(len(dataset.features) + len(dataset.context), outcome, "=", float(label))


def column_conditions(dataset: Dataset) -> list[Condition]:
    """Each common value of every feature and context column, and cuts through the numbers."""
    conditions = []
    for column, feature in enumerate((*dataset.features, *dataset.context)):
        cells = _cells(dataset, column)
        known = cells[~np.isnan(cells)]
        distinct = len(np.unique(known))
        if len(known) < len(cells):
            conditions.append(Condition(column, feature, "is blank"))
        if feature.is_category or (feature.decimals == 0 and distinct <= MOST_VALUES):
            conditions += [
                Condition(column, feature, "=", v) for v in commonest(known, MOST_VALUES)
            ]
        if not feature.is_category and distinct > 1:
            for cut in np.unique(np.quantile(known, CUTS, method="lower")):
                conditions.append(Condition(column, feature, "≤", cut))
                conditions.append(Condition(column, feature, ">", cut))
    return conditions


def _cells(dataset: Dataset, column: int) -> Floats:
    if column < len(dataset.features):
        return dataset.values[:, column]
    if column < len(dataset.features) + len(dataset.context):
        return dataset.context_values[:, column - len(dataset.features)]
    return dataset.labels.astype(float)


@dataclass(frozen=True, eq=False)
class RuleSearch:
    """Finds rules of up to three conditions whose rows carry much of some weight."""

    conditions: tuple[Condition, ...]
    marks: Floats
    """(conditions, rows): 1 where the condition holds."""

    @classmethod
    def of(cls, dataset: Dataset, conditions: Sequence[Condition]) -> "RuleSearch":
        marks = np.array([condition.holds(dataset) for condition in conditions])
        useful = (marks.sum(axis=1) >= FEWEST_ROWS) & ~marks.all(axis=1)
        return cls(tuple(compress(conditions, useful)), marks[useful].astype(np.float32))

    def without(self, *columns: str) -> "RuleSearch":
        kept = np.array([c.feature.name not in columns for c in self.conditions], dtype=bool)
        return RuleSearch(tuple(compress(self.conditions, kept)), self.marks[kept])

    @property
    def price(self) -> float:
        """What a condition costs in log likelihood, for having been picked from so many."""
        return float(np.log(1 + len(self.conditions)))

    def best(self, weight: Floats, merit: Merit, depth: int = 3) -> list[tuple[float, Rule]]:
        """The best rules of each length, best first, by their merit less their price."""
        rows = len(weight)
        found: dict[tuple[int, ...], float] = {}
        beam: list[tuple[int, ...]] = [()]
        for length in range(1, depth + 1):
            checkpoint()
            inside = np.array([self.marks[list(rule)].prod(axis=0) for rule in beam])
            sizes = inside @ self.marks.T
            merits = merit(sizes, (inside * weight.astype(np.float32)) @ self.marks.T)
            narrows = sizes < inside.sum(axis=1, keepdims=True)
            merits -= self.price * length
            merits = np.where(narrows & (sizes >= FEWEST_ROWS), merits, -np.inf)
            small = np.where(sizes <= LARGEST_SHARE * rows, merits, -np.inf)
            found |= _top(beam, small)
            beam = list(_top(beam, merits))
            if not beam:
                break
        ranked = sorted(found, key=lambda rule: -found[rule])
        return [(found[rule], tuple(self.conditions[i] for i in rule)) for rule in ranked]


def _top(beam: list[tuple[int, ...]], merits: Floats) -> dict[tuple[int, ...], float]:
    """The best extensions of the beam. Equal merits mean the same rows, and count once."""
    _, places = np.unique(-merits.ravel(), return_index=True)
    best = zip(*np.unravel_index(places[:BEAM], merits.shape), strict=True)
    return {
        tuple(sorted((*beam[stem], int(added)))): float(merits[stem, added])
        for stem, added in best
        if np.isfinite(merits[stem, added])
    }

"""A table with equal rows taken as one, and each row's best matches."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import logit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.design import spreads
from whodunit_core.suspicion.matching import (
    CANDIDATES,
    KEPT,
    NO_ROW,
    Matches,
    Spans,
    background,
    find_matches,
    separation,
)
from whodunit_core.suspicion.predictions import Predictions
from whodunit_core.table.dataset import Dataset

NAMED_CELLS = 5
FALL = 0.75
"""Chance matches grow rarer by this much in log for each unit of similarity. It would be 1 for
independent columns."""


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """One entry for each set of rows with equal features and label. Otherwise, many copies of a
    row would pass for its natural look-alikes.
    """

    dataset: Dataset
    firsts: Ints
    """The position in the whole table of each set's first row."""
    place: Ints
    """For each row of the whole table, its set."""
    people: Ints
    """How many different people a set is about."""
    opposite: Ints
    """The set with equal features and the other label, or `NO_ROW`."""
    predictions: Predictions
    matches: Matches
    copy_similarity: Floats
    """How alike an exact copy would be."""
    accident: Floats
    """The chance that some row equals this one by coincidence."""

    def __len__(self) -> int:
        return len(self.dataset)

    @classmethod
    def of(
        cls, whole: Dataset, contents: Ints, predictions: Predictions, seed: int, runner: Runner
    ) -> "DistinctRows":
        """`contents` is equal for rows whose features are equal."""
        cells, firsts, place = np.unique(
            2 * contents + whole.labels, return_index=True, return_inverse=True
        )
        dataset = whole if np.array_equal(firsts, np.arange(len(whole))) else whole.take(firsts)
        spans = Spans.of(dataset.amounts, dataset.is_category)
        matches = find_matches(
            spans, dataset.labels, dataset.persons, contents[firsts], seed, runner
        )
        beside = np.searchsorted(cells, cells ^ 1).clip(max=len(cells) - 1)
        conflicts = (cells[beside] == cells ^ 1) & (dataset.persons[beside] != dataset.persons)
        copy, log_share = spans.of_exact_copy()
        return cls(
            dataset=dataset,
            firsts=firsts,
            place=place,
            people=count_people(place, whole.persons),
            opposite=np.where(conflicts, beside, NO_ROW),
            predictions=replace(predictions, by_model=predictions.by_model[firsts]),
            matches=matches,
            copy_similarity=copy,
            accident=_coincidence(copy - background(matches.similarity), log_share, len(whole)),
        )

    @cached_property
    def sign(self) -> Floats:
        """1 for a favourable label, and -1 for the other."""
        return np.where(self.dataset.labels, 1.0, -1.0)

    @cached_property
    def standard_margin(self) -> Floats:
        """How far towards the favourable side of the boundary, in standard deviations."""
        margin = self.predictions.linear_margin
        return (margin - logit(self.dataset.labels.mean())) / (margin.std() or 1.0)

    @cached_property
    def spread(self) -> Floats:
        return spreads(self.dataset.amounts)

    @cached_property
    def families(self) -> Ints:
        """Equal for rows that are among each other's outstanding matches, or linked by such."""
        similarity, others = self.matches.similarity, self.matches.rows[:, :CANDIDATES]
        apart = separation(similarity[:, :CANDIDATES], background(similarity)[:, None])
        rows, places = np.nonzero((apart > apart[:, :1] / 2) & (others != NO_ROW))
        conflicting = np.flatnonzero(self.opposite != NO_ROW)
        ends = (
            np.append(rows, conflicting),
            np.append(others[rows, places], self.opposite[conflicting]),
        )
        links = coo_array((np.ones(len(ends[0]), bool), ends), (len(self),) * 2).tocsr()
        return np.asarray(connected_components(links.multiply(links.T), directed=False)[1])

    @cached_property
    def has_twin(self) -> Bools:
        """Whether a row's best match is more like an exact copy than like its other matches."""
        best = self.matches.similarity[:, 0]
        return 2 * best > self.copy_similarity + background(self.matches.similarity)

    def number(self, row: int) -> int:
        return int(self.dataset.row_numbers[row])

    def outcome(self, row: int) -> str:
        return repr(self.dataset.outcome_names[int(self.dataset.labels[row])])

    def show(self, row: int, column: int) -> str:
        return self.dataset.features[column].show(self.dataset.values[row, column]) or "blank"

    def cell(self, row: int, column: int) -> str:
        return f"{self.dataset.features[column].name} = {self.show(row, column)}"

    def comparison(self, row: int, source: int) -> str:
        """The cells in which a row differs from another, the largest differences first."""
        own, theirs = self.dataset.values[row], self.dataset.values[source]
        differing = np.flatnonzero((own != theirs) & ~(np.isnan(own) & np.isnan(theirs)))
        if not len(differing):
            return f"all {len(own)} features are equal."
        steps = np.nan_to_num(np.abs(own - theirs) / self.spread, nan=1.0)
        steps[self.dataset.is_category] = 1.0
        largest = differing[np.argsort(-steps[differing], kind="stable")]
        cells = "; ".join(
            f"{self.dataset.features[at].name}: {self.show(source, at)} → {self.show(row, at)}"
            for at in largest[:NAMED_CELLS]
        )
        more = f"; and {len(largest) - NAMED_CELLS} more" if len(largest) > NAMED_CELLS else ""
        equal = len(own) - len(differing)
        return f"{equal} of {len(own)} features are equal. Differs in {cells}{more}."


def count_people(sets: Ints, persons: Ints) -> Ints:
    """For each of the sets 0, 1, 2, …, how many different people its rows are about."""
    one_a_person = np.unique(sets * (persons.max() + 1) + persons, return_index=True)[1]
    return np.bincount(sets[one_a_person])


def _coincidence(shortfall: Floats, log_share: Floats, rows: int) -> Floats:
    """For each distinct row, the chance that one of the table's `rows` equals it by accident.

    Among a few coarse columns, strangers are often equal. The further a row's nearest unequal
    matches fall short of an exact copy, the less likely is an exact copy by chance.
    """
    by_matches = np.log(KEPT * rows / len(shortfall)) - FALL * np.nan_to_num(shortfall)
    by_shares = np.log(rows) + log_share
    return -np.expm1(-np.exp(np.maximum(by_matches, by_shares).clip(min=-50)))

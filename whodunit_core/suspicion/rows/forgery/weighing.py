"""The chance that each row was forged, from all the evidence together.

The first round judges each row by its own measures. The second also knows what the first made of
the rest of the table, so a lone odd row stays unflagged, and a row whose twin is plainly the copy
is cleared.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.runtime import side_by_side
from whodunit_core.suspicion.rows.distinct import DistinctRows
from whodunit_core.suspicion.rows.forgery.context import context
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.forgery.inputs import Inputs, Rows
from whodunit_core.suspicion.rows.forgery.table import EVIDENCE
from whodunit_core.suspicion.rows.forgery.weights import Network, Weights, fitted_weights
from whodunit_core.suspicion.rows.likeness import KEPT
from whodunit_core.suspicion.rows.regression import chunks, in_chunks

FEWEST_A_LABEL = 2 * KEPT
"""With fewer rows, a label cannot show what is normal for the other."""
KIND_OF_MEASURE = np.repeat(np.arange(len(EVIDENCE)), [len(kind.measures) for kind in EVIDENCE])


@dataclass(frozen=True, eq=False)
class Measured:
    """All that the weights see of a table."""

    inputs: Inputs
    cited: Sequence[Ints]

    def context(self, first: Network) -> Floats:
        log_odds = in_chunks(lambda some: first(self.inputs.at(some)), len(self.inputs.labels))
        return context(self.inputs, log_odds, self.cited)

    def second_inputs(
        self, first: Network, around: Floats, rows: Rows, without: Bools | None = None
    ) -> Floats:
        own = self.inputs.at(rows, without)
        return np.column_stack([own, first(own) / 2, around[rows]])


def measure_evidence(rows: DistinctRows) -> tuple[list[Evidence], Measured]:
    measures = np.empty((len(rows), len(KIND_OF_MEASURE)), np.float32)
    parts = np.hsplit(measures, np.flatnonzero(np.diff(KIND_OF_MEASURE)) + 1)
    evidence = list(side_by_side(lambda at: EVIDENCE[at](rows, parts[at]), range(len(EVIDENCE))))
    inputs = Inputs.of(measures, rows.dataset.labels, rows.doubt.linear_margin)
    return evidence, Measured(inputs, [each.cited for each in evidence if each.cites])


class Forgeries:
    """One entry for each of the distinct `rows`."""

    def __init__(self, rows: DistinctRows, weights: Weights | None = None) -> None:
        self.evidence: list[Evidence] = []
        self.chance: Floats = np.zeros(len(rows))
        self.as_original: Floats = self.chance
        """For the first of a set of equal rows, which its copies do not speak against."""
        if np.bincount(rows.dataset.labels, minlength=2).min() < FEWEST_A_LABEL:
            return
        self._weights = weights or fitted_weights()
        self.evidence, self._measured = measure_evidence(rows)
        self._context = self._measured.context(self._weights.first)
        log_odds = in_chunks(self._log_odds, len(rows))
        log_odds = self._unpaired(log_odds, _originals(rows, log_odds))
        self.chance = expit(log_odds.astype(float))
        only_repeated = (rows.people > 1) & (np.bincount(rows.families)[rows.families] == 1)
        self.as_original = expit(self._unpaired(log_odds, only_repeated).astype(float))

    def contributions(self, rows: Ints) -> Floats:
        """(rows, kinds of evidence): how far each raises the log odds, given all the others."""
        without = [
            self._log_odds(rows, np.equal(KIND_OF_MEASURE, at)) for at in range(len(EVIDENCE))
        ]
        return self._log_odds(rows)[:, None] - np.column_stack(without)

    def _log_odds(self, rows: Rows, without: Bools | None = None) -> Floats:
        first, second = self._weights.first, self._weights.second
        return second(self._measured.second_inputs(first, self._context, rows, without))

    def _unpaired(self, log_odds: Floats, originals: Bools) -> Floats:
        """The originals keep only the evidence that does not rest on their copies. The second
        round's does, so they are judged by the first.
        """
        of_pairs = np.array([kind.of_pairs for kind in EVIDENCE])[KIND_OF_MEASURE]
        log_odds, rows = log_odds.copy(), np.flatnonzero(originals)
        for some in chunks(len(rows)):
            at = rows[some]
            log_odds[at] = np.minimum(
                log_odds[at], self._weights.first(self._measured.inputs.at(at, of_pairs))
            )
        return log_odds


def _originals(rows: DistinctRows, log_odds: Floats) -> Bools:
    """Copies come from somewhere: in each family of look-alikes, from the least suspect row."""
    order, originals = np.argsort(log_odds, kind="stable"), np.zeros(len(rows), bool)
    _, firsts, sizes = np.unique(rows.families[order], return_index=True, return_counts=True)
    originals[order[firsts[sizes > 1]]] = True
    return originals

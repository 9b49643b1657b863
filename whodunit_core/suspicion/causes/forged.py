"""The chance that a row was made up, or edited from real rows, from all the evidence together."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.suspicion.causes.cause import FLAG_FROM, Cause, Reason, SuspectKind
from whodunit_core.suspicion.design import chunks, in_chunks
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.forgery.classifier import (
    EVIDENCE,
    KIND_OF_MEASURE,
    Rows,
    fitted_weights,
    measure_evidence,
)
from whodunit_core.suspicion.forgery.evidence import Evidence
from whodunit_core.suspicion.matching import ALL_PAIRS_ROWS, KEPT, NO_ROW

FEWEST_A_LABEL = 2 * KEPT
"""With fewer rows, a label cannot show what is normal for the other."""
MOST_EVIDENCE, LEAST_CONTRIBUTION = 3, 0.3
"""After the weightiest, evidence is given only if it adds this much to the log odds."""
MOST_CITED = 2


class Forged(Cause):
    """It is weighed once for each set of equal rows, which the private methods call a row."""

    kinds = (
        SuspectKind(
            "possibly poisoned",
            "possibly poisoned",
            "It may be made up, or edited from real rows",
            "#CC79A7",
            "diamond",
        ),
    )

    def score(self) -> Floats:
        rows = self.inquiry.distinct
        self._evidence: list[Evidence] = []
        self.as_original: Floats = np.zeros(len(rows.place))
        """For the first of a set of equal rows, which its copies do not speak against."""
        if np.bincount(rows.dataset.labels, minlength=2).min() < FEWEST_A_LABEL:
            return self.as_original
        self._evidence, self._measures = measure_evidence(rows)
        self._context = self._measures.context(fitted_weights().first)
        log_odds = in_chunks(self._log_odds, len(rows))
        log_odds = self._unpaired(log_odds, _originals(rows, log_odds))
        only_repeated = (rows.people > 1) & (np.bincount(rows.families)[rows.families] == 1)
        self.as_original = expit(self._unpaired(log_odds, only_repeated).astype(float))[rows.place]
        return expit(log_odds.astype(float))[rows.place]

    def reasons(self, rows: Ints) -> Iterator[Reason]:
        for some in chunks(len(rows)):
            contributions = self._contributions(self.inquiry.distinct.place[rows[some]])
            yield from map(self._reason, rows[some], contributions)

    def notices(self) -> Iterator[Diagnostic]:
        distinct = self.inquiry.distinct
        if len(distinct) > ALL_PAIRS_ROWS:
            yield diagnostics.nearby_rows_compared()
        if not self._evidence:
            yield diagnostics.too_few_for_forgery(FEWEST_A_LABEL)
        copies = (self.chance >= FLAG_FROM) & distinct.has_twin[distinct.place]
        if self.inquiry.config.person is None and copies.any():
            yield diagnostics.may_be_repeat_customers()

    def _reason(self, suspect: int, contributions: Floats) -> Reason:
        distinct = self.inquiry.distinct
        row, sentences, cited = distinct.place[suspect], list[str](), list[int]()
        for at in np.argsort(-contributions, kind="stable"):
            slight = contributions[at] < LEAST_CONTRIBUTION
            if len(sentences) == MOST_EVIDENCE or (sentences and slight):
                break
            evidence = self._evidence[at]
            if sentence := evidence.reason(row):
                sentences.append(sentence)
                cited += [other for other in evidence.cited[row, :MOST_CITED] if other != NO_ROW]
        text = " ".join([*sentences, self.inquiry.own_chance_in_words(suspect)])
        return Reason(text, tuple(dict.fromkeys(map(distinct.number, cited))))

    def _contributions(self, rows: Ints) -> Floats:
        """(rows, kinds of evidence): how far each raises the log odds, given all the others."""
        without = [
            self._log_odds(rows, np.equal(KIND_OF_MEASURE, at)) for at in range(len(EVIDENCE))
        ]
        return self._log_odds(rows)[:, None] - np.column_stack(without)

    def _log_odds(self, rows: Rows, without: Bools | None = None) -> Floats:
        first, second = fitted_weights().first, fitted_weights().second
        return second(self._measures.second_inputs(first, self._context, rows, without))

    def _unpaired(self, log_odds: Floats, originals: Bools) -> Floats:
        """The originals keep only the evidence that does not rest on their copies. The second
        stage's does, so they are judged by the first.
        """
        of_pairs = np.array([kind.of_pairs for kind in EVIDENCE])[KIND_OF_MEASURE]
        log_odds, rows = log_odds.copy(), np.flatnonzero(originals)
        for some in chunks(len(rows)):
            at = rows[some]
            log_odds[at] = np.minimum(
                log_odds[at], fitted_weights().first(self._measures.first_inputs(at, of_pairs))
            )
        return log_odds


def _originals(rows: DistinctRows, log_odds: Floats) -> Bools:
    """Copies come from somewhere: in each family of look-alikes, from the least suspect row.

    Without this, a row and its copy are both flagged (`test_scoring.py`).
    """
    order, originals = np.argsort(log_odds, kind="stable"), np.zeros(len(rows), bool)
    _, firsts, sizes = np.unique(rows.families[order], return_index=True, return_counts=True)
    originals[order[firsts[sizes > 1]]] = True
    return originals

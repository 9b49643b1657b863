"""How likely each row is to be wrong, and why.

A row's score is the chance that at least one of four independent causes holds: its label was
flipped, it was forged, it is a duplicate, or one of its cells is wrong. The likeliest cause gives a
suspect its kind. `docs/suspicion.md` has the method and its limits.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.runtime import Runner, checkpoint
from whodunit_core.suspicion.cells import as_evidence, number_contents
from whodunit_core.suspicion.rows.causes import Causes, either, weigh_causes
from whodunit_core.suspicion.rows.forgery.weighing import FEWEST_A_LABEL
from whodunit_core.suspicion.rows.likeness import ALL_PAIRS_ROWS
from whodunit_core.suspicion.rows.reasons import Reasons
from whodunit_core.table.dataset import Dataset

FLAG_FROM = 0.5
SUSPECT_FROM = 0.2
WORTH_A_LOOK = 0.02
"""This share of the rows, those with the highest scores, are suspects if they are surprising."""
MISLABEL, POISON, DUPLICATE, BAD_CELL = range(4)
KINDS = np.array(["likely mislabelled", "possibly poisoned", "duplicate", "bad cell"], dtype=object)
SURPRISING = "surprising outcome"
"""Stands in for "likely mislabelled" where that is not likely, and for an event."""

Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Suspicion:
    """One entry a row. The texts are "" for a row that is no suspect."""

    score: Floats
    copied: Floats
    """The part of the score that comes from being forged or a duplicate."""
    flag: Bools
    kind: Texts
    reason: Texts
    cited: Texts
    """The numbers of the rows that the reason rests on, with spaces between."""
    cell: Texts
    expected: Texts
    """The column of a bad cell and its likely value. Two that were swapped have "; " between."""
    chances: Floats
    """(rows, models): of the favourable outcome, by models blind to the row and to its group."""
    notices: tuple[str, ...]


def score_suspicion(
    dataset: Dataset, folds: Ints, config: AuditConfig, runner: Runner
) -> Suspicion:
    """Score every row. Each is judged by models that were fitted on the other `folds`."""
    dataset = as_evidence(dataset)
    if not dataset.features:
        return _no_evidence(dataset.labels)
    # Rows are handled in an order that comes from their cells, so the file's order changes nothing.
    contents = number_contents(dataset.values)
    order = np.lexsort((folds, dataset.labels, contents))
    dataset, back = dataset.take(order), np.argsort(order)
    causes = weigh_causes(dataset, contents[order], folds[order], config, runner)

    chances = np.array([causes.mislabel, causes.forged, causes.duplicates.chance, causes.bad_cell])
    score = either(*chances)
    # Poison is often planted twice over, or breaks a link; that it is poison matters more.
    cause = np.where(chances[POISON] >= FLAG_FROM, POISON, chances.argmax(axis=0))
    as_original = np.minimum(causes.forgeries.as_original[causes.distinct.place], causes.forged)
    if_unique = either(chances[MISLABEL], as_original, chances[BAD_CELL])
    flag = np.where(causes.duplicates.keeper, if_unique, score) >= FLAG_FROM
    suspects = np.flatnonzero(flag | _worth_review(dataset.labels, causes.own_chance, score, cause))
    kind, reason, cited, cell, expected = np.full((5, len(dataset)), "", dtype=object)
    kind[suspects] = KINDS[cause[suspects]]
    unproven = (score < FLAG_FROM) | (config.outcome_kind == "event")
    kind[(kind == KINDS[MISLABEL]) & unproven] = SURPRISING
    words = Reasons(dataset, causes, config, suspects[cause[suspects] == POISON])
    for row in suspects.tolist():
        checkpoint()
        main = (words.label, words.forgery, words.duplicate, words.bad_cell)[cause[row]](row)
        sentences = [main.text, words.group(row), _verdict(score[row], flag[row])]
        if row in causes.bad_cells:
            cells = words.expected(row)
            cell[row], expected[row] = "; ".join(cells), "; ".join(cells.values())
            if cause[row] != BAD_CELL:
                sentences.insert(1, words.bad_cell(row).text)
        reason[row], cited[row] = " ".join(filter(None, sentences)), " ".join(map(str, main.cited))
    return Suspicion(
        score=score[back],
        copied=either(*chances[[POISON, DUPLICATE]])[back],
        flag=flag[back],
        kind=kind[back],
        reason=reason[back],
        cited=cited[back],
        cell=cell[back],
        expected=expected[back],
        chances=causes.doubt.by_model[back],
        notices=_notices(causes, config),
    )


def _worth_review(labels: Bools, own_chance: Floats, score: Floats, cause: Ints) -> Bools:
    """A label is in doubt only if the row's cells speak against it, not for merely being rare."""
    surprise = np.where(labels, labels.mean(), 1 - labels.mean()) / own_chance
    likely = (score >= SUSPECT_FROM) & ((cause != MISLABEL) | (surprise >= 1.5))
    return likely | ((score > np.quantile(score, 1 - WORTH_A_LOOK)) & (surprise >= 3))


def _verdict(score: float, flagged: bool) -> str:
    if score < FLAG_FROM:
        return "Not flagged: the row is more likely to be genuine than not."
    if not flagged:
        return "Its copies are flagged, and this one is left so that the record is kept."
    return ""


def _notices(causes: Causes, config: AuditConfig) -> tuple[str, ...]:
    notices = []
    if causes.doubt.fit_rows:
        notices.append(
            f"The models that doubt labels were each fitted on a sample of "
            f"{causes.doubt.fit_rows:,} rows. Every row was scored."
        )
    if len(causes.distinct) > ALL_PAIRS_ROWS:
        notices.append(
            "In the search for forged rows, each row was compared with the rows that sort near it "
            "rather than with all, so a heavily edited copy or a blend may be missed."
        )
    if not causes.forgeries.evidence:
        notices.append(
            f"No row was weighed as a forgery: that takes {FEWEST_A_LABEL} different rows with "
            "each outcome."
        )
    copies = (causes.forged >= FLAG_FROM) & causes.distinct.has_twin[causes.distinct.place]
    if config.person is None and copies.any():
        notices.append(
            "Some rows look like edited copies of others, as a repeat customer's rows also do. If "
            "a column says who each row is about, choose it as the person column."
        )
    return tuple(notices)


def _no_evidence(labels: Bools) -> Suspicion:
    rows = len(labels)
    blank = np.full(rows, "", dtype=object)
    notice = "No row is suspected: the protected attribute is the only feature, and is no evidence."
    nothing = np.zeros(rows)
    texts = dict.fromkeys(("kind", "reason", "cited", "cell", "expected"), blank)
    chances = np.full((rows, 1), labels.mean())
    return Suspicion(nothing, nothing, nothing > 0, **texts, chances=chances, notices=(notice,))

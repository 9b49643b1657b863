"""How likely each row is to be wrong, and why.

A row's score is the chance that at least one of three independent causes holds: its label was
flipped, it is an edited copy of another row, or it is a duplicate. The likeliest cause gives a
suspect its kind. `docs/suspicion.md` has the method and its limits.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.figures import GroupExcess
from whodunit_core.runtime import Runner, checkpoint
from whodunit_core.suspicion.cells import number_contents, without_protected
from whodunit_core.suspicion.excess import find_group_excess
from whodunit_core.suspicion.rows.causes import Causes, either, weigh_causes
from whodunit_core.suspicion.rows.reasons import Reasons
from whodunit_core.table.dataset import Dataset

FLAG_FROM = 0.5
SUSPECT_FROM = 0.2
WORTH_A_LOOK = 0.02
"""This share of the rows, those with the highest scores, are suspects if they are surprising."""
MISLABEL, POISON, DUPLICATE = range(3)
KINDS = np.array(["likely mislabelled", "possibly poisoned", "duplicate"], dtype=object)
SURPRISING = "surprising outcome"
"""Stands in for "likely mislabelled" where that is not likely, and for an event."""

Texts = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Suspicion:
    """One entry a row. `kind` and `reason` are "" for a row that is no suspect."""

    score: Floats
    copied: Floats
    """The part of the score that comes from being an edited copy or a duplicate."""
    flag: Bools
    kind: Texts
    reason: Texts
    group_excess: GroupExcess | None
    notices: tuple[str, ...]


def score_suspicion(
    dataset: Dataset, folds: Ints, config: AuditConfig, runner: Runner
) -> Suspicion:
    """Score every row. Each is judged by models that were fitted on the other `folds`."""
    dataset = without_protected(dataset)
    if not dataset.features:
        return _no_evidence(len(dataset))
    # Rows are handled in an order that comes from their cells, so the file's order changes nothing.
    contents = number_contents(dataset.values)
    order = np.lexsort((folds, dataset.labels, contents))
    dataset, back = dataset.take(order), np.argsort(order)
    causes = weigh_causes(dataset, contents[order], folds[order], config, runner)

    chances = np.array([causes.mislabel, causes.twins.traced, causes.duplicates.chance])
    score = either(*chances)
    # Poison is often planted twice over; that it is poison matters more than that it repeats.
    cause = np.where(chances[POISON] >= FLAG_FROM, POISON, chances.argmax(axis=0))
    flag = np.where(causes.duplicates.keeper, either(*chances[:DUPLICATE]), score) >= FLAG_FROM
    suspects = np.flatnonzero(flag | _worth_review(dataset.labels, causes.own_chance, score, cause))
    kind, reason = np.full((2, len(dataset)), "", dtype=object)
    kind[suspects] = KINDS[cause[suspects]]
    unproven = (score < FLAG_FROM) | (config.outcome_kind == "event")
    kind[(kind == KINDS[MISLABEL]) & unproven] = SURPRISING
    words = Reasons(dataset, causes, config)
    for row in suspects.tolist():
        checkpoint()
        reason[row] = _reason(words, row, cause[row], score[row], flag[row])
    return Suspicion(
        score=score[back],
        copied=either(*chances[POISON:])[back],
        flag=flag[back],
        kind=kind[back],
        reason=reason[back],
        group_excess=find_group_excess(dataset, causes.doubt.chance, config),
        notices=_notices(causes, config),
    )


def _worth_review(labels: Bools, own_chance: Floats, score: Floats, cause: Ints) -> Bools:
    """A label is in doubt only if the row's cells speak against it, not for merely being rare."""
    surprise = np.where(labels, labels.mean(), 1 - labels.mean()) / own_chance
    likely = (score >= SUSPECT_FROM) & ((cause != MISLABEL) | (surprise >= 1.5))
    return likely | ((score > np.quantile(score, 1 - WORTH_A_LOOK)) & (surprise >= 3))


def _reason(words: Reasons, row: int, cause: int, score: float, flagged: bool) -> str:
    sentences = [(words.label, words.poison, words.duplicate)[cause](row), words.group(row)]
    if score < FLAG_FROM:
        sentences.append("Not flagged: the row is more likely to be genuine than not.")
    elif not flagged:
        sentences.append("Its copies are flagged, and this one is left so that the record is kept.")
    return " ".join(filter(None, sentences))


def _notices(causes: Causes, config: AuditConfig) -> tuple[str, ...]:
    notices = []
    if causes.doubt.fit_rows:
        notices.append(
            f"The models that doubt labels were each fitted on a sample of "
            f"{causes.doubt.fit_rows:,} rows. Every row was scored."
        )
    if not causes.all_pairs_compared:
        notices.append(
            "In the search for edited copies, each row was compared with the rows that sort near "
            "it rather than with all, so a heavily edited copy may be missed."
        )
    if config.person is None and causes.twins.traced.max() >= FLAG_FROM:
        notices.append(
            "Some rows look like edited copies of others, as a repeat customer's rows also do. If "
            "a column says who each row is about, choose it as the person column."
        )
    return tuple(notices)


def _no_evidence(rows: int) -> Suspicion:
    blank = np.full(rows, "", dtype=object)
    notice = "No row is suspected: the protected attribute is the only feature, and is no evidence."
    nothing = np.zeros(rows)
    return Suspicion(nothing, nothing, np.zeros(rows, bool), blank, blank, None, (notice,))

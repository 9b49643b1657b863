"""How likely each row is to be wrong, and why.

A row's score is the chance that at least one of the `CAUSES` holds, taken as independent. The
likeliest gives a suspect its kind and reason. `docs/suspicion.md` has the method and its limits.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.settings import AuditConfig
from whodunit_core.runtime import Runner, checkpoint
from whodunit_core.suspicion.causes import registry
from whodunit_core.suspicion.causes.cause import FLAG_FROM, Inquiry, Reason
from whodunit_core.suspicion.causes.duplicated import Duplicated
from whodunit_core.suspicion.causes.forged import Forged
from whodunit_core.suspicion.causes.mislabelled import Mislabelled
from whodunit_core.suspicion.design import as_evidence, with_survey_weight
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.predictions import predict_held_out
from whodunit_core.table.dataset import Dataset

SUSPECT_FROM = 0.2
WORTH_A_LOOK = 0.02
"""This share of the rows, those with the highest scores, are suspects if they are surprising."""

TEXTS = ("kind", "reason", "cited", "cell", "expected")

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
    notices: tuple[Diagnostic, ...]


def score_suspicion(
    dataset: Dataset, folds: Ints, config: AuditConfig, runner: Runner
) -> Suspicion:
    """Score every row. Each is judged by models that were fitted on the other `folds`."""
    whole, dataset = dataset, as_evidence(dataset)
    if not dataset.features:
        return _no_evidence(dataset.labels)
    # Rows are handled in an order that comes from their cells, so the file's order changes nothing.
    compared = with_survey_weight(dataset, config.ignore)
    contents = (whole if compared.values is whole.values else compared).contents
    order = np.lexsort((folds, dataset.labels, contents))
    inquiry = _inquire(dataset.take(order), contents[order], folds[order], config, runner)
    causes, forged, duplicated = list(inquiry.causes.values()), inquiry[Forged], inquiry[Duplicated]

    chances = np.array([cause.chance for cause in causes])
    unscored, chances = int(np.isnan(chances).any(axis=0).sum()), np.nan_to_num(chances)
    score = _either(*chances)
    # Poison is often planted twice over, or breaks a link; that it is poison matters more.
    main = np.where(forged.chance >= FLAG_FROM, causes.index(forged), chances.argmax(axis=0))
    others = (cause.chance for cause in causes if cause not in (forged, duplicated))
    if_unique = _either(np.minimum(forged.as_original, forged.chance), *others)
    flag = np.where(duplicated.repeats.keeper, if_unique, score) >= FLAG_FROM
    suspect = flag | _worth_review(inquiry, score, main == causes.index(inquiry[Mislabelled]))

    texts = np.full((len(TEXTS), len(dataset)), "", dtype=object)
    for at, cause in enumerate(causes):
        rows = np.flatnonzero(suspect & (main == at))
        for row, reason in zip(rows.tolist(), cause.reasons(rows), strict=True):
            checkpoint()
            said = [reason, *filter(None, (each.remark(row) for each in causes))]
            kind = cause.kind(likely=score[row] >= FLAG_FROM)
            texts[:, row] = kind.name, *_in_words(said, _verdict(score[row], flag[row]))

    back, copied = np.argsort(order), _either(forged.chance, duplicated.chance)
    notices = (*_notices(inquiry), *[diagnostics.unscored(unscored)] * bool(unscored))
    inquiry.causes.clear()  # They point back to it, and a cycle would keep their arrays in memory.
    return Suspicion(
        score[back],
        copied[back],
        flag[back],
        **dict(zip(TEXTS, texts[:, back], strict=True)),
        chances=inquiry.predictions.by_model[back],
        notices=notices,
    )


def _inquire(
    dataset: Dataset, contents: Ints, folds: Ints, config: AuditConfig, runner: Runner
) -> Inquiry:
    predictions = predict_held_out(dataset, folds, config.seed, runner, part=0.3)
    with runner.part(0.6):
        compared = with_survey_weight(dataset, config.ignore)
        distinct = DistinctRows.of(compared, contents, predictions, config.seed, runner)
    inquiry = Inquiry(dataset, config, contents, predictions, distinct)
    for cause in registry.CAUSES:
        inquiry.causes[cause] = cause(inquiry)
    return inquiry


def _either(*chances: Floats) -> Floats:
    """The chance that at least one of some independent causes holds. NaN is left out."""
    return 1 - np.nanprod([1 - chance for chance in chances], axis=0)


def _worth_review(inquiry: Inquiry, score: Floats, for_its_label: Bools) -> Bools:
    """A label is suspect only if the row's cells speak against it, not for merely being rare."""
    labels = inquiry.dataset.labels
    surprise = np.where(labels, labels.mean(), 1 - labels.mean()) / inquiry.own_chance
    likely = (score >= SUSPECT_FROM) & (~for_its_label | (surprise >= 1.5))
    return likely | ((score > np.quantile(score, 1 - WORTH_A_LOOK)) & (surprise >= 3))


def _in_words(said: list[Reason], verdict: str) -> tuple[str, str, str, str]:
    """A suspect's `reason`, `cited`, `cell` and `expected`. A remark may repeat the main reason."""
    sentences = dict.fromkeys([*(each.text for each in said), verdict])
    cited = (str(number) for each in said for number in each.cited)
    expected = {name: value for each in said for name, value in each.expected.items()}
    return (
        " ".join(sentences).strip(),
        " ".join(cited),
        "; ".join(expected),
        "; ".join(expected.values()),
    )


def _verdict(score: float, flagged: bool) -> str:
    if score < FLAG_FROM:
        return "Not flagged: the row is more likely to be genuine than not."
    if not flagged:
        return "Its copies are flagged, and this one is left so that the record is kept."
    return ""


def _notices(inquiry: Inquiry) -> Iterator[Diagnostic]:
    if rows := inquiry.predictions.fit_rows:
        yield diagnostics.label_models_sampled(rows)
    for cause in inquiry.causes.values():
        yield from cause.notices()


def _no_evidence(labels: Bools) -> Suspicion:
    rows = len(labels)
    blank = np.full(rows, "", dtype=object)
    notice = diagnostics.no_evidence()
    nothing = np.zeros(rows)
    texts = dict.fromkeys(TEXTS, blank)
    chances = np.full((rows, 1), labels.mean())
    return Suspicion(nothing, nothing, nothing > 0, **texts, chances=chances, notices=(notice,))

"""Outcomes that go against what the reference's outcomes would lead one to expect."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.changes import Change
from whodunit_core.suspicion.batches.slices import SHIFTS, weigh_slice
from whodunit_core.suspicion.changes.fields import Field, is_number
from whodunit_core.suspicion.changes.marks import Marks
from whodunit_core.suspicion.changes.scores import Scores
from whodunit_core.suspicion.changes.search import Search

BANDS = np.array([0.15, 0.33, 0.5, 0.67, 0.85])
"""Quantiles of the expected log odds, which sort rows from sure rejections to sure approvals."""
CLEAR_FLIPS = 3.0
"""The log Bayes factor at which flips are told from a mere shift in the log odds."""
SERIOUS_SHIFT = 1.0
MOST_FINDINGS = 3
UNKNOWN = -1


def outcome_changes(search: Search, old_labels: Ints, names: tuple[str, str]) -> Iterator[Change]:
    """`old_labels` holds 1 for the favourable outcome, 0 for the other, or `UNKNOWN`."""
    label, alone = search.label, search.batch.alone
    labels = _labels(search.fields[label], old_labels)
    scores = Scores.of([field for field in search.compared if field.name != label])
    margins: Floats = np.zeros(len(labels))
    old_margins: Floats = np.zeros(len(old_labels))
    if scores is not None:
        margins, old_margins = _expected_margins(scores, old_labels)
        labels[~scores.sound] = UNKNOWN
    for _ in range(MOST_FINDINGS):
        marks = _marks(margins, labels, old_margins, labels if alone else old_labels)
        # Within one table, the search for rules weighs the slices that columns describe.
        found = search.scan(label, marks, runs_only=alone)
        if not search.passes(found):
            return
        part = search.narrow(found, label)
        rows = part.new & (labels != UNKNOWN)
        change, touched = _diagnose(label, margins[rows], labels[rows] == 1, names)
        if alone:
            if change.kind != "inverted" or change.values:
                return
        elif search.only_rearranged(part, found.marked):
            return
        rows[rows] = touched
        yield search.placed(change, found, part, rows)
        labels[part.new] = UNKNOWN


def _labels(field: Field, old_labels: Ints) -> Ints:
    """Each new outcome counts as the old ones like it did; an amount, as the next one up."""
    cells, first = np.unique(field.old, return_index=True)
    places = np.searchsorted(cells, field.new).clip(max=len(cells) - 1)
    known = (cells[places] == field.new) | (is_number(field.new) & (field.role == "amount"))
    return np.where(known, old_labels[first][places], UNKNOWN)


def _expected_margins(scores: Scores, old_labels: Ints) -> tuple[Floats, Floats]:
    """Each row's log odds of the favourable outcome, from a model that never saw the row."""
    new, old = np.zeros(len(scores.new)), np.zeros(len(scores.old))
    known = old_labels != UNKNOWN
    for fitted, judged in scores.folds():
        fitted = fitted[known[fitted]]
        if len(np.unique(old_labels[fitted])) == 2:
            model = LogisticRegression(C=0.2, tol=1e-3, max_iter=300)
            model.fit(scores.old[fitted], old_labels[fitted])
            for side, margins in ((scores.new, new), (scores.old, old)):
                margins[judged] = side[judged] @ model.coef_[0] + model.intercept_[0]
    scale = LogisticRegression().fit(old[known, None], old_labels[known])
    return scale.decision_function(new[:, None]), scale.decision_function(old[:, None])


def _marks(margins: Floats, labels: Ints, old_margins: Floats, old_labels: Ints) -> Marks:
    cuts = np.quantile(old_margins, BANDS)
    new, old = (
        np.where(each == UNKNOWN, -1, 2 * np.searchsorted(cuts, margin) + each)
        for margin, each in ((margins, labels), (old_margins, old_labels))
    )
    band, favourable = np.divmod(np.arange(2 * len(cuts) + 2), 2)
    rose = [(favourable == 1) & (band <= last) for last in range(len(cuts) + 1)]
    fell = [(favourable == 0) & (band >= first) for first in range(len(cuts) + 1)]
    against = [rose[cut] | fell[cut + 1] for cut in range(len(cuts))]
    return Marks.of(new, old, [*rose, *fell, *against, rose[0] | fell[-1], rose[1] | fell[-2]])


def _diagnose(
    label: str, margins: Floats, favourable: Bools, names: tuple[str, str]
) -> tuple[Change, Bools]:
    chances, everyone = expit(margins), np.ones(len(margins), bool)
    factor, flips = weigh_slice(margins, favourable)
    if factor > CLEAR_FLIPS and flips.up == flips.down:
        observed = float(np.mean(favourable != (margins > 0)))
        expected = float(np.minimum(chances, 1 - chances).mean())
        return Change(
            kind="inverted", columns=(label,), observed=observed, expected=expected
        ), everyone
    signs = np.where(favourable, 1, -1)
    shift = float(SHIFTS[np.argmax([log_expit(signs * (margins + s)).sum() for s in SHIFTS])])
    gained = bool(favourable.mean() > chances.mean())
    change = Change(
        kind="inverted" if factor > CLEAR_FLIPS else "outcome-rate",
        columns=(label,),
        serious=factor > CLEAR_FLIPS or abs(shift) >= SERIOUS_SHIFT,
        values=(names[gained],),
        observed=float(np.mean(favourable == gained)),
        expected=float(np.mean(chances if gained else 1 - chances)),
    )
    return change, favourable == gained

"""Cells and outcomes that look usual in their column, but no longer fit the rest of their rows.

That is what remains when a column slips a row, is sorted on its own, or changes places with one
that looks like it, and when outcomes are flipped. Linear models of the reference say what fits:
each column is regressed on all the others, through one precision matrix, and so is the outcome.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from whodunit_core.drift.paired import Field, PairedTables, is_number, numbers_in
from whodunit_core.drift.scan import Region, Scan, Symptoms
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.batches import Change
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.slices.flips import SHIFTS, weigh_slice
from whodunit_core.suspicion.design import commonest, fit_linear, normal_scores

MOST_LEVELS, FOLDS, FIT_ROWS, RIDGE = 16, 3, 20_000, 0.02
MOST_FINDINGS = 3
MOST_SET_ASIDE = 0.02
"""A column with more of its cells set aside is left out. With fewer, their rows are."""
TAILS = (0.7, 0.9, 0.99)
LEAST_MISFIT = 0.4
"""In standard deviations. Columns that are tied closely would otherwise part at any drift."""
SERIOUS_SHARE = 0.12
SHARED_BLAME = 0.5
"""Another column is named too if it has this share of the evidence."""
BANDS = np.array([0.15, 0.33, 0.5, 0.67, 0.85])
"""Quantiles of the expected log odds, which sort rows from sure rejections to sure approvals."""
CLEAR_FLIPS = 3.0
"""The log Bayes factor at which flips are told from a mere shift in the log odds."""
SERIOUS_SHIFT = 1.0
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class _Regressors:
    """The features as inputs: a number's normal score, and an indicator for each level."""

    fields: list[Field]
    new: Floats
    old: Floats
    owners: Ints
    """The position in `fields` of each input's column."""
    sound: Bools
    """The new rows with no cell set aside."""

    @classmethod
    def of(cls, batch: PairedTables) -> "_Regressors | None":
        features = (field for field in batch.compared if field.name != batch.config.label)
        kept = [field for field in features if np.isnan(field.new).mean() <= MOST_SET_ASIDE]
        if not kept:
            return None
        parts = list(side_by_side(lambda field: _inputs(field, field.old), kept))
        owners, old = np.repeat(range(len(kept)), [p.shape[1] for p in parts]), np.hstack(parts)
        new = old if batch.alone else np.hstack([_inputs(field, field.new) for field in kept])
        return cls(kept, new, old, owners, ~np.any([np.isnan(f.new) for f in kept], axis=0))

    def folds(self) -> Iterator[tuple[Ints, slice]]:
        """Old rows to fit on, and the rows of either side that this fit then judges."""
        for fold in range(FOLDS):
            checkpoint()
            others = np.flatnonzero(np.arange(len(self.old)) % FOLDS != fold)
            yield others[:: 1 + len(others) // FIT_ROWS], slice(fold, None, FOLDS)

    def misfits(self) -> list[Floats]:
        """(rows, columns) for each side: how far each cell lies from what the others point to."""
        sides, same_column = (self.new, self.old), self.owners[:, None] == self.owners
        misfits: list[Floats] = [
            np.empty((len(side), len(self.fields)), np.float32) for side in sides
        ]
        starts = np.searchsorted(self.owners, np.arange(len(self.fields)))
        for fitted, judged in self.folds():
            points = self.old[fitted]
            centre = points.mean(axis=0)
            ridge = (RIDGE + len(centre) / len(points) / 10) * np.eye(len(centre))
            precision = np.linalg.inv((points - centre).T @ (points - centre) / len(points) + ridge)
            to_residuals = (precision @ np.linalg.inv(precision * same_column)).astype(np.float32)
            for side, misfit in zip(sides, misfits, strict=True):
                squares = ((side[judged] - centre) @ to_residuals) ** 2
                misfit[judged] = np.sqrt(np.add.reduceat(squares, starts, axis=1))
        return misfits

    def margins(self, old_labels: Ints) -> tuple[Floats, Floats]:
        """Each row's log odds of the favourable outcome, from a model that never saw the row."""
        new, old, known = np.zeros(len(self.new)), np.zeros(len(self.old)), old_labels != UNKNOWN
        for fitted, judged in self.folds():
            fitted = fitted[known[fitted]]
            if len(np.unique(old_labels[fitted])) == 2:
                model = fit_linear(self.old[fitted], old_labels[fitted] == 1)
                for side, margins in ((self.new, new), (self.old, old)):
                    margins[judged] = side[judged] @ model.coef_[0] + model.intercept_[0]
        scale = LogisticRegression().fit(old[known, None], old_labels[known])
        return scale.decision_function(new[:, None]), scale.decision_function(old[:, None])


def _inputs(field: Field, cells: Floats) -> Floats:
    """(rows, inputs), on the scale of the column's old cells."""
    if field.role == "category":
        return (cells[:, None] == commonest(field.old, MOST_LEVELS)).astype(np.float32)
    old = np.sort(numbers_in(field.old))
    score = np.where(is_number(cells), normal_scores(cells, old), 0.0)
    parts = [score] if len(old) == len(field.old) else [score, ~is_number(cells)]
    return np.column_stack(parts).astype(np.float32)


def mismatches(batch: PairedTables) -> Iterator[Change]:
    for _ in range(MOST_FINDINGS):
        inputs = _Regressors.of(batch)
        if inputs is None or len(inputs.fields) < 2:
            return
        (new, old), names = inputs.misfits(), [field.name for field in inputs.fields]
        scans = [
            Scan(batch, _large_misfits(new[:, place], old[:, place], inputs.sound), [name])
            for place, name in enumerate(names)
        ]
        first, second = np.argsort([-scan.evidence for scan in scans])[:2]
        if not scans[first].is_significant:
            return
        region = scans[first].localise(names[first])
        columns: tuple[str, ...] = (names[first],)
        if not region.is_only_sorted():
            if scans[second].evidence >= SHARED_BLAME * scans[first].evidence:
                columns += (names[second],)
            observed, expected = region.rates
            serious = observed - expected >= SERIOUS_SHARE * (1 - expected)
            yield region.change(
                "mismatch",
                columns,
                region.new,
                serious=serious,
                observed=observed,
                expected=expected,
            )
        batch.set_aside(columns, region.new)


def _large_misfits(new: Floats, old: Floats, sound: Bools) -> Symptoms:
    cuts = np.quantile(old, TAILS).clip(min=LEAST_MISFIT)
    beyond = np.arange(len(cuts) + 1) > np.arange(len(cuts))[:, None]
    return Symptoms(
        np.where(sound, np.searchsorted(cuts, new), -1), np.searchsorted(cuts, old), beyond
    )


def outcome_changes(
    batch: PairedTables, old_labels: Ints, names: tuple[str, str]
) -> Iterator[Change]:
    """`old_labels` holds 1 for the favourable outcome, 0 for the other, or `UNKNOWN`."""
    if (field := batch.fields.get(batch.config.label)) is None:
        return
    labels = _labels(field, old_labels)
    margins: Floats = np.zeros(len(labels))
    old_margins: Floats = np.zeros(len(old_labels))
    if inputs := _Regressors.of(batch):
        margins, old_margins = inputs.margins(old_labels)
        labels[~inputs.sound] = UNKNOWN
    # Within one table only runs are scanned: `slices.subgroups` weighs what columns describe.
    skipped = list(batch.fields) if batch.alone else []
    for _ in range(MOST_FINDINGS):
        symptoms = _surprises(margins, labels, old_margins, labels if batch.alone else old_labels)
        if not (scan := Scan(batch, symptoms, skipped)).is_significant:
            return
        region = scan.localise(field.name)
        region = region if batch.alone else _whole_inversion(region, margins, labels)
        change = _outcome_change(region, margins, labels, names)
        if change.kind != "inverted" if batch.alone else region.is_only_sorted():
            return
        yield change
        labels[region.new] = UNKNOWN


def _whole_inversion(region: Region, margins: Floats, labels: Ints) -> Region:
    """Drop each condition that only cuts off rows in which the same inversion shows less."""
    known = labels != UNKNOWN
    factor, flips = weigh_slice(margins[region.new & known], labels[region.new & known] == 1)
    if factor > CLEAR_FLIPS and flips.up == flips.down:
        ratios = flips.log_ratio(margins, labels == 1) * known
        for condition in region.rule:
            if ratios[(wider := region.without(condition)).new & ~region.new].sum() > 0:
                region = wider
    return region


def _labels(field: Field, old_labels: Ints) -> Ints:
    """Each new outcome counts as the old ones like it did; an amount, as the next one up."""
    cells, first = np.unique(field.old, return_index=True)
    places = np.searchsorted(cells, field.new).clip(max=len(cells) - 1)
    known = (cells[places] == field.new) | (is_number(field.new) & (field.role == "amount"))
    return np.where(known, old_labels[first][places], UNKNOWN)


def _surprises(margins: Floats, labels: Ints, old_margins: Floats, old_labels: Ints) -> Symptoms:
    cuts = np.quantile(old_margins, BANDS)
    new, old = (
        np.where(each == UNKNOWN, -1, 2 * np.searchsorted(cuts, margin) + each)
        for margin, each in ((margins, labels), (old_margins, old_labels))
    )
    band, favourable = np.divmod(np.arange(2 * len(cuts) + 2), 2)
    rose = [(favourable == 1) & (band <= last) for last in range(len(cuts) + 1)]
    fell = [(favourable == 0) & (band >= first) for first in range(len(cuts) + 1)]
    against = [rose[cut] | fell[cut + 1] for cut in range(len(cuts))]
    return Symptoms(
        new, old, np.array([*rose, *fell, *against, rose[0] | fell[-1], rose[1] | fell[-2]])
    )


def _outcome_change(
    region: Region, margins: Floats, labels: Ints, names: tuple[str, str]
) -> Change:
    rows, columns = region.new & (labels != UNKNOWN), (region.scan.batch.config.label,)
    margins, chances, favourable = margins[rows], expit(margins[rows]), labels[rows] == 1
    factor, flips = weigh_slice(margins, favourable)
    if factor > CLEAR_FLIPS and flips.up == flips.down:
        observed = float(np.mean(favourable != (margins > 0)))
        expected = float(np.minimum(chances, 1 - chances).mean())
        return region.change("inverted", columns, rows, observed=observed, expected=expected)
    # Flips in one direction cannot be told from a stricter or more lenient policy.
    signs = np.where(favourable, 1, -1)
    shift = float(SHIFTS[np.argmax([log_expit(signs * (margins + s)).sum() for s in SHIFTS])])
    gained = bool(favourable.mean() > chances.mean())
    return region.change(
        "outcome-rate",
        columns,
        rows & (labels == gained),
        serious=factor > CLEAR_FLIPS or abs(shift) >= SERIOUS_SHIFT,
        values=(names[gained],),
        observed=float(np.mean(favourable == gained)),
        expected=float(np.mean(chances if gained else 1 - chances)),
    )

"""What can truly be said of the user's own model, found by asking it and its clones."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.interface import Fitted
from whodunit_core.records import diagnostics
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.estimates import Estimate, Figures, Gap
from whodunit_core.verification.measurement import Measurement, Observation

MOST_DISAGREEMENT = 0.1
ASKED_ROWS = 2_000
ROUNDING = 1e-6


def with_held_out_accuracy(fit: CrossFit, figures: Figures) -> tuple[Figures, list[Diagnostic]]:
    """A model that arrived fitted may have seen every row, so only its clones can be tested."""
    if fit.config.has_own_model and _refits_change_nothing(fit):
        unknown = replace(figures, accuracy=Estimate(), f1=Estimate(), auc=Estimate())
        return unknown, [diagnostics.refits_change_nothing()]
    if fit.given is None:
        return figures, []
    observed = [
        [Observation(clone.margins(rows), np.full(len(rows), np.nan)) for clone in clones]
        for split, clones in zip(fit.splits, fit.models, strict=True)
        for rows in [split.held_out.values]
    ]
    own = np.concatenate([fit.reported_margins(each.fold, each.held_out) for each in fit.splits])
    same = (own > 0) == (np.concatenate([clones[0].margins for clones in observed]) > 0)
    match = diagnostics.refit_match(float(same.mean()), of_score=fit.config.score is not None)
    theirs = Measurement.of(fit.splits, observed).figures()
    # A score's clones learn its verdicts, and not the outcome.
    if fit.config.score is not None or theirs.auc.value is None:
        return figures, [match]
    held_out = replace(figures, accuracy=theirs.accuracy, f1=theirs.f1, auc=theirs.auc)
    return held_out, [diagnostics.may_have_seen_rows(theirs.auc.value, figures.auc.value), match]


def own_model_warnings(fit: CrossFit, gap: Gap | None) -> Iterator[Diagnostic]:
    if not fit.config.has_own_model:
        return
    reads_group = False
    for column, feature in enumerate(fit.dataset.features):
        protected = set(feature.columns) & set(fit.dataset.protected_columns)
        if not ((protected or feature.fixed) and _reads(fit, column)):
            continue
        reads_group |= bool(protected)
        name = min(protected, default=feature.name)
        yield diagnostics.model_reads(name, "protected" if protected else "no measurement")
    if fit.given is None:
        return
    # Only for a model that arrived fitted does a gap's interval lack the variance of fitting.
    if reads_group and gap and gap.significant:
        yield diagnostics.gap_may_be_learned()
    if fit.config.score is None:
        yield from _disagreement(fit, fit.given)


def _disagreement(fit: CrossFit, given: Fitted) -> Iterator[Diagnostic]:
    """Over every fold's clone, since one alone may be unlucky."""
    split, shares = fit.splits[0], []
    for fold, each in enumerate(fit.splits):
        own, clone, other = (
            model.margins(each.train.values) > 0
            for model in (given, fit.models[fold][0], fit.models[fold - 1][0])
        )
        shares.append((np.mean(own != clone), np.mean(other != clone)))
    share, among_clones = np.mean(shares, axis=0).tolist()
    if share <= MOST_DISAGREEMENT:
        return
    if share <= among_clones:
        yield diagnostics.clone_disagrees(share, "unstable")
    else:
        by_order = getattr(split.learner, "as_array", False)
        yield diagnostics.clone_disagrees(share, "order" if by_order else "unknown")


def _reads(fit: CrossFit, column: int) -> bool:
    """Whether another value in this column moves any margin. Being handed it is not enough."""
    values, rng = fit.dataset.values, np.random.default_rng(0)
    rows = values[rng.integers(len(values), size=ASKED_ROWS)]
    changed = rows.copy()
    changed[:, column] = rng.choice(np.unique(values[:, column]), ASKED_ROWS)
    models = [fit.given] if fit.given else [clones[0] for clones in fit.models]
    return any(
        np.abs(each.margins(changed) - each.margins(rows)).max() > ROUNDING for each in models
    )


def _refits_change_nothing(fit: CrossFit) -> bool:
    """Every fold's clone may find the same simple rule, so reversed outcomes have the last word."""
    split, first = fit.splits[0], fit.models[0][0]
    rows = split.train.values[:ASKED_ROWS]
    log_odds = first.margins(rows) + first.threshold

    def is_same(other: Fitted) -> bool:
        return bool(np.abs(other.margins(rows) + other.threshold - log_odds).max() <= ROUNDING)

    everyone = np.ones((1, len(split.train)), bool)
    return is_same(fit.models[1][0]) and is_same(split.refit(everyone, 0, ~split.train.labels)[0])

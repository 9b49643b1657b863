"""Refit every fold with changed training rows, and measure it on its held-out rows.

Refits are paired with starting models of their own seeds, whose figures lie a little apart from the
headline's. So that no quantity has two figures, a refit's is the headline's plus its paired change.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whodunit_core.model.crossfit import CrossFit, Split, make_splits
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.user_code import UserCode
from whodunit_core.records.arrays import Bools, Ints
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.estimates import Estimate, Figures, GroupFigures
from whodunit_core.records.findings import Comparison
from whodunit_core.records.settings import STAND_IN, AuditConfig
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.judgement import judge
from whodunit_core.verification.measurement import Measurement, Observation, Pooled, Tally, observe


@dataclass(frozen=True, eq=False)
class Edits:
    """(variants, training rows) masks of one fold's rows to remove, and to relabel."""

    removed: Bools
    relabelled: Bools | bool = False


@dataclass(frozen=True, eq=False)
class Start(Measurement):
    """The starting models, as the headline states them."""

    measured: Measurement
    headline: Figures | None

    @classmethod
    def at(cls, measured: Measurement, headline: Figures | None) -> Self:
        moved = _anchored(measured, measured, headline)
        return cls(**vars(moved), measured=measured, headline=headline)

    def figures(self) -> Figures:
        return self.headline or super().figures()

    def followed_by(self, refitted: Measurement) -> Measurement:
        return _anchored(refitted, self.measured, self.headline)


def measure_start(
    fit: CrossFit, runner: Runner, headline: Figures | None = None, *, part: float = 1.0
) -> Start:
    """The starting models, over the same seeds as the refits with which they are paired.

    The headline of a model that arrived fitted is not its clones', so they keep their own figures.
    """
    observed = runner.map(_observe_start, fit, range(len(fit.splits)), part=part)
    return Start.at(Measurement.of(fit.splits, observed), None if fit.given else headline)


def measure_edits(
    fit: CrossFit, runner: Runner, edit: Callable[[Split, int], Edits], *, part: float = 1.0
) -> list[Measurement]:
    """One measurement for each variant that `edit(split, seed)` gives."""
    folds, seeds = range(len(fit.splits)), range(len(fit.models[0]))
    tasks = [(fold, seed, edit(fit.splits[fold], seed)) for fold in folds for seed in seeds]
    observed = runner.map(_refit, fit, tasks, part=part)
    return [
        Measurement.of(fit.splits, [variant[fold * len(seeds) :][: len(seeds)] for fold in folds])
        for variant in zip(*observed, strict=True)
    ]


def compare(
    fit: CrossFit,
    runner: Runner,
    before: Start,
    removed: Bools,
    relabelled: Bools | None = None,
    *,
    notes: Sequence[Diagnostic] = (),
    part: float = 1.0,
) -> Comparison:
    """Apply masks over the dataset to the training rows only, and likewise to a control.

    A mask is (rows,), or (folds, rows) where each fold makes its own choice.
    """
    flipped = np.zeros_like(removed) if relabelled is None else relabelled
    actions = np.select([removed, flipped], [1, 2], 0).astype(np.int8)

    def edit(split: Split, seed: int) -> Edits:
        chosen = (actions[split.fold] if actions.ndim > 1 else actions)[split.train_rows]
        control = chosen[same_label_shuffle(split, seed)]
        both = np.stack([chosen, control])
        return Edits(removed=both == 1, relabelled=both == 2)

    after, control = map(before.followed_by, measure_edits(fit, runner, edit, part=part))
    return Comparison(
        before=before.figures(),
        after=judge(after, before),
        control=judge(control, before),
        beyond_control=after.size_over(control),
        notes=tuple(map(str, notes)),
    )


def same_label_shuffle(split: Split, seed: int) -> Ints:
    """A permutation that sends each training row to a random one with the same label."""
    labels, rng = split.train.labels, split.rng("control", seed)
    shuffled = np.arange(len(labels))
    for members in (labels, ~labels):
        shuffled[members] = rng.permutation(shuffled[members])
    return shuffled


def _observe_start(fit: CrossFit, fold: int) -> list[Observation]:
    split = fit.splits[fold]
    return [observe(split, model, split.held_out, model) for model in fit.models[fold]]


def _refit(fit: CrossFit, task: tuple[int, int, Edits]) -> list[Observation]:
    fold, seed, edits = task
    split, starting = fit.splits[fold], fit.models[fold][seed]
    # A score's stand-ins learn its verdicts, which no change to a recorded outcome moves.
    labels = split.train.labels ^ (edits.relabelled & (split.config.model != STAND_IN))
    models = split.refit(~edits.removed, seed, labels, near=starting)
    return [observe(split, model, split.held_out, starting) for model in models]


def _anchored(now: Measurement, start: Measurement, stated: Figures | None) -> Measurement:
    """`now`, moved as far as `start` lies from what is `stated`."""
    if stated is None:
        return now
    everyone = replace(
        _tally(now.everyone, start.everyone, stated),
        rejected=_share(now.everyone.rejected, start.everyone.rejected, stated.rejected.value),
    )
    return replace(
        now,
        objective=_moved(now.objective, start.objective, stated.objective.value, least=-np.inf),
        accuracy=_share(now.accuracy, start.accuracy, stated.accuracy.value),
        f1=_share(now.f1, start.f1, stated.f1.value),
        auc=_share(now.auc, start.auc, stated.auc.value),
        everyone=everyone,
        sides=_groups(now.sides, start.sides, stated.groups),
        by_group=_groups(now.by_group, start.by_group, stated.by_group),
    )


def _groups(
    now: tuple[Tally, ...], start: Sequence[Tally], stated: Sequence[GroupFigures]
) -> tuple[Tally, ...]:
    moved = tuple(
        replace(
            _tally(each, first, group),
            accepted=_share(each.accepted, first.accepted, group.acceptance.value),
            worst_cost=_moved(each.worst_cost, first.worst_cost, group.worst_cost),
        )
        for each, first, group in zip(now, start, stated, strict=False)
    )
    return moved or now


def _tally(now: Tally, start: Tally, stated: Figures | GroupFigures) -> Tally:
    return replace(
        now,
        cost=_moved(now.cost, start.cost, stated.mean_cost.value),
        stuck=_share(now.stuck, start.stuck, stated.no_recourse.value),
        rejected_rows=_moved(now.rejected_rows, start.rejected_rows, stated.rejected_rows),
        stuck_rows=_moved(now.stuck_rows, start.stuck_rows, stated.no_recourse_rows),
    )


def _share(now: Pooled, start: Pooled, stated: float | None) -> Pooled:
    return _moved(now, start, stated, most=1)


def _moved(
    now: Pooled, start: Pooled, stated: float | None, least: float = 0, most: float = np.inf
) -> Pooled:
    if stated is None or np.isnan(shift := stated - start.pooled):
        return now
    # A model that rejects nobody, or leaves nobody stuck, must read as exactly that.
    pooled = now.pooled if now.pooled in (least, most) else np.clip(now.pooled + shift, least, most)
    return Pooled(float(pooled), now.by_fold + shift)


def rise_in_cost(
    dataset: Dataset, added: Bools, config: AuditConfig, runner: Runner, own: UserCode
) -> Estimate:
    """The mean cost of held-out rows with the added rows in training, less that without them."""
    config = replace(config, objective="mean-recourse", estimator=None, effort="quick")
    folds = assign_folds(dataset, config.folds, config.seed)
    held_out = [(folds == fold) & ~added for fold in range(config.folds)]
    splits = make_splits(dataset, held_out, config, runner.device, own)
    by_fold = runner.map(_without_and_with, added, splits)
    clean, dirty = (Measurement.of(splits, [[each[at]] for each in by_fold]) for at in (0, 1))
    return dirty.size_over(clean)


def _without_and_with(added: Bools, split: Split) -> list[Observation]:
    genuine = ~added[split.train_rows]
    models = split.refit(np.stack([genuine, np.ones_like(genuine)]))
    return [observe(split, model, split.held_out, models[0]) for model in models]

"""What it does to a model to be trained on some suspect rows as well as on sound ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.changes import Effect
from whodunit_core.config import AuditConfig
from whodunit_core.figures import Estimate
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.own import Own
from whodunit_core.model.split import Split, make_splits
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.cells import with_both_labels
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.intervals import around

MEASURED_ROWS = 300
"""For each fold. Every model meets the same rows, so a difference needs few."""


@dataclass(frozen=True, eq=False)
class _Job:
    dataset: Dataset
    sound: Ints
    suspects: Sequence[Ints]
    folds: Ints


def training_effects(
    dataset: Dataset,
    sound: Bools,
    suspects: Sequence[Bools],
    config: AuditConfig,
    own: Own,
    runner: Runner,
) -> list[Effect]:
    """One effect for each set of suspects. Sound rows alone set the units and measure the models.

    A large table is sampled evenly, so each set keeps its share of the training rows.
    """
    rng, everyone = np.random.default_rng(config.seed), np.arange(len(dataset))
    drawn = np.zeros(len(dataset), bool)
    drawn[with_both_labels(everyone, dataset.labels, config.budget.fit_rows, rng)] = True
    trusted = np.flatnonzero(sound & drawn)
    folds = rng.permutation(len(dataset)) % config.folds
    folds[trusted] = assign_folds(dataset.take(trusted), config.folds, config.seed)
    masks = [folds[trusted] == fold for fold in range(config.folds)]
    splits = make_splits(dataset.take(trusted), masks, config, runner.device, own)
    job = _Job(dataset, trusted, [np.flatnonzero(rows & drawn) for rows in suspects], folds)
    sums = np.array(runner.map(_measure, job, splits))
    pooled, by_fold = _figures(sums.sum(axis=0)), _figures(sums)

    def change(model: int, figure: int) -> Estimate:
        values = (each[..., model, figure] - each[..., 0, figure] for each in (pooled, by_fold))
        return around(float(next(values)), next(values))

    return [
        Effect(change(model, 0), change(model, 1) if config.protected else None, change(model, 2))
        for model in range(1, len(suspects) + 1)
    ]


def _measure(job: _Job, split: Split) -> Floats:
    """(models, everyone and then each side, sums): the model without suspects comes first."""
    sound = job.sound[split.train_rows]
    added = [rows[job.folds[rows] != split.fold] for rows in job.suspects]
    rows = np.unique(np.concatenate([sound, *added]))
    kept = np.array([np.isin(rows, sound) | np.isin(rows, each) for each in (sound, *added)])
    models = replace(split, train=job.dataset.take(rows)).refit(kept)
    probes = split.held_out.take(
        split.rng("probes").permutation(len(split.held_out))[:MEASURED_ROWS]
    )
    members = np.array([np.ones(len(probes), bool), probes.sides == 0, probes.sides == 1])
    sums = []
    for model in models:
        # Plans may lean on sound rows only, as the nearest accepted neighbour does.
        plans = find_recourse(split, replace(model, examples=split.train.labels), probes.values)
        parts = [np.nan_to_num(plans.cost), plans.found, plans.rejected, members[0]]
        sums.append(members @ np.array(parts, float).T)
    return np.array(sums)


def _figures(sums: Floats) -> Floats:
    """The mean cost, the size of the gap in it, and the share rejected, along the last axis."""
    with np.errstate(invalid="ignore"):
        cost, rejected = sums[..., 0] / sums[..., 1], sums[..., 2] / sums[..., 3]
    return np.stack([cost[..., 0], np.abs(cost[..., 1] - cost[..., 2]), rejected[..., 0]], axis=-1)

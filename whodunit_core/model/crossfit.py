"""The audit's starting models: one for each fold and seed."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Ints
from whodunit_core.config import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.interface import Fitted
from whodunit_core.model.own import NOTHING_OWN, Own
from whodunit_core.model.split import Split, make_splits, with_cut_off
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset

ROWS_A_SEED = 8_000
"""Rounds go on until they have covered this many rows, at most two for each of the effort's seeds.
Models that are fitted on more rows agree better, so a large table needs fewer."""


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Each fold ranks its own training rows, and is checked on its own held-out rows."""

    dataset: Dataset
    config: AuditConfig
    folds: Ints
    splits: list[Split]
    models: list[list[Fitted]]
    """By fold, then seed."""
    given: Fitted | None = None
    """The user's model, if it arrived fitted. The folds' models are then its clones."""

    def reported(self, fold: int) -> Fitted:
        """The model whose verdicts and plans are shown for the rows that the fold holds out."""
        if self.given is None:
            return self.models[fold][0]
        return replace(self.given, examples=self.splits[fold].train.labels)

    @property
    def rounds(self) -> int:
        """How often to deal the folds, for a figure that no one seed should decide."""
        return round_count(len(self.dataset), self.config.budget.seeds)

    def dealt(self, number: int) -> list[Split]:
        """The splits of one round. Round 0 has the audit's own."""
        if not number:
            return self.splits
        seed = int(np.random.default_rng([self.config.seed, number]).integers(2**32))
        first = self.splits[0]
        own = Own(first.learner, generator=first.generator)
        return _deal(self.dataset, replace(self.config, seed=seed), first.device, own)[1]

    def training_side(self, fold: int) -> Ints:
        return self.splits[fold].training_side


def cross_fit(
    dataset: Dataset, config: AuditConfig, runner: Runner, own: Own = NOTHING_OWN
) -> CrossFit:
    folds, splits = _deal(dataset, config, runner.device, own)
    models = runner.map(_fit_seeds, config.budget.seeds, splits, part=0.5)
    given = own.given and with_cut_off(own.given, config, dataset.values)
    return CrossFit(dataset, config, folds, splits, models, given)


def round_count(rows: int, seeds: int) -> int:
    return int(np.clip(ROWS_A_SEED * seeds // rows, 1, 2 * seeds))


def _deal(dataset: Dataset, config: AuditConfig, device: str, own: Own) -> tuple[Ints, list[Split]]:
    folds = assign_folds(dataset, config.folds, config.seed)
    masks = [folds == fold for fold in range(config.folds)]
    return folds, make_splits(dataset, masks, config, device, own)


def _fit_seeds(seeds: int, split: Split) -> list[Fitted]:
    return [split.fit(seed) for seed in range(seeds)]

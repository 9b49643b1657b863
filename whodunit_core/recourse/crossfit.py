"""The audit's starting models: one for each fold and seed."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.recourse.search import Problem
from whodunit_core.recourse.split import Split, make_splits
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Each fold ranks its own training rows, and is checked on its own held-out rows.

    Seed 0 of each fold is the model whose predictions and counterfactuals are reported.
    """

    dataset: Dataset
    config: AuditConfig
    folds: Ints
    splits: list[Split]
    parameters: list[list[Floats]]
    """By fold, then seed."""

    def problem(self, fold: int, seed: int = 0) -> Problem:
        split = self.splits[fold]
        return split.problem(self.parameters[fold][seed], split.train.labels)

    def training_side(self, fold: int) -> Ints:
        """Every row that the fold does not hold out; its model may have seen only a sample."""
        return np.flatnonzero(self.folds != fold)


def cross_fit(dataset: Dataset, config: AuditConfig, runner: Runner) -> CrossFit:
    folds = assign_folds(dataset, config.folds, config.seed)
    masks = [folds == fold for fold in range(config.folds)]
    splits = make_splits(dataset, masks, config, runner.device)
    parameters = runner.map(_fit_seeds, config.budget.seeds, splits, part=0.5)
    return CrossFit(dataset, config, folds, splits, parameters)


def _fit_seeds(seeds: int, split: Split) -> list[Floats]:
    return [split.fit(seed).model.parameters for seed in range(seeds)]

"""The audit's starting models: one for each fold and seed."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.recourse.search import Lender
from whodunit_core.recourse.study import Study, make_studies
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.folds import assign_folds


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Each fold ranks its own training rows, and is checked on its own held-out rows.

    Seed 0 of each fold is the model whose predictions and counterfactuals are reported.
    """

    dataset: Dataset
    config: AuditConfig
    folds: Ints
    studies: list[Study]
    parameters: list[list[Floats]]
    """By fold, then seed."""

    def lender(self, fold: int, seed: int = 0) -> Lender:
        study = self.studies[fold]
        return study.lender(self.parameters[fold][seed], study.train.labels)

    def training_side(self, fold: int) -> Ints:
        """Every row that the fold does not hold out; its model may have seen only a sample."""
        return np.flatnonzero(self.folds != fold)


def cross_fit(dataset: Dataset, config: AuditConfig, runner: Runner) -> CrossFit:
    folds = assign_folds(dataset, config.folds, config.seed)
    masks = [folds == fold for fold in range(config.folds)]
    studies = make_studies(dataset, masks, config, runner.device)
    parameters = runner.map(_fit_seeds, config.budget.seeds, studies, part=0.5)
    return CrossFit(dataset, config, folds, studies, parameters)


def _fit_seeds(seeds: int, study: Study) -> list[Floats]:
    return [study.fit(seed).model.parameters for seed in range(seeds)]

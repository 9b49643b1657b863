"""The audit's starting models: one for each fold and seed."""

from dataclasses import dataclass, replace

from whodunit_core.arrays import Ints
from whodunit_core.config import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.interface import Fitted
from whodunit_core.model.own import NOTHING_OWN, Own
from whodunit_core.model.split import Split, make_splits, with_cut_off
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset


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

    def training_side(self, fold: int) -> Ints:
        return self.splits[fold].training_side


def cross_fit(
    dataset: Dataset, config: AuditConfig, runner: Runner, own: Own = NOTHING_OWN
) -> CrossFit:
    folds = assign_folds(dataset, config.folds, config.seed)
    masks = [folds == fold for fold in range(config.folds)]
    splits = make_splits(dataset, masks, config, runner.device, own)
    models = runner.map(_fit_seeds, config.budget.seeds, splits, part=0.5)
    given = own.given and with_cut_off(own.given, config, dataset.values)
    return CrossFit(dataset, config, folds, splits, models, given)


def _fit_seeds(seeds: int, split: Split) -> list[Fitted]:
    return [split.fit(seed) for seed in range(seeds)]

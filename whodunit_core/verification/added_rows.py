"""What added rows do to the cost of recourse for everyone else."""

from dataclasses import replace

import numpy as np

from whodunit_core.arrays import Bools
from whodunit_core.config import AuditConfig
from whodunit_core.figures import Estimate
from whodunit_core.model.folds import assign_folds
from whodunit_core.model.split import Split, make_splits
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.measurement import Measurement, Outcome, observe


def rise_in_cost(dataset: Dataset, added: Bools, config: AuditConfig, runner: Runner) -> Estimate:
    """The mean cost of held-out rows with the added rows in training, less that without them."""
    config = replace(
        config.with_built_in_parts(), objective="mean-recourse", estimator=None, effort="quick"
    )
    folds = assign_folds(dataset, config.folds, config.seed)
    held_out = [(folds == fold) & ~added for fold in range(config.folds)]
    splits = make_splits(dataset, held_out, config, runner.device)
    by_fold = runner.map(_without_and_with, added, splits)
    clean, dirty = (Measurement.of(splits, [[each[at]] for each in by_fold]) for at in (0, 1))
    return dirty.size_over(clean)


def _without_and_with(added: Bools, split: Split) -> list[Outcome]:
    genuine = ~added[split.train_rows]
    models = split.refit(np.stack([genuine, np.ones_like(genuine)]))
    return [observe(split, model, split.held_out, models[0]) for model in models]

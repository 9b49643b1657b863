"""Counterfactuals from one model of the whole table, for work that needs no held-out rows."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import make_splits
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Survey:
    """One entry a rejected row; `rows` are their positions in the dataset."""

    rows: Ints
    margins: Floats
    values: Floats
    found: Bools
    cost: Floats
    model: Fitted


def survey_recourse(dataset: Dataset, config: AuditConfig) -> Survey:
    """Fit one model, and find recourse for the rows of its training sample that it rejects."""
    (split,) = make_splits(dataset, [np.zeros(len(dataset), bool)], config.with_built_in_parts())
    model = split.fit()
    recourse = find_recourse(split, model, split.train.values)
    rejected = recourse.rejected
    return Survey(
        rows=split.train_rows[rejected],
        margins=recourse.margins[rejected],
        values=recourse.values[rejected],
        found=recourse.found[rejected],
        cost=recourse.cost[rejected],
        model=model,
    )

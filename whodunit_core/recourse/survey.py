"""Counterfactuals from one model of the whole table, for work that needs no held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.model.crossfit import make_splits, with_cut_off
from whodunit_core.model.interface import Fitted
from whodunit_core.model.user_code import NO_USER_CODE, UserCode
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.settings import AuditConfig
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.table.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Survey:
    """One entry a rejected row; `rows` are their positions in the dataset."""

    rows: Ints
    values: Floats
    found: Bools
    model: Fitted


def survey_recourse(dataset: Dataset, config: AuditConfig, own: UserCode = NO_USER_CODE) -> Survey:
    """Take the user's fitted model or fit one, and find recourse for the rows that it rejects."""
    (split,) = make_splits(dataset, [np.zeros(len(dataset), bool)], config, code=own)
    if own.given:
        given = replace(own.given, examples=split.train.labels)
        model = with_cut_off(given, config, dataset.values)
    else:
        model = split.fit()
    recourse = find_recourse(split, model, split.train.values)
    rejected = recourse.rejected
    return Survey(
        rows=split.train_rows[rejected],
        values=recourse.values[rejected],
        found=recourse.found[rejected],
        model=model,
    )

"""A made-up loan book whose outcomes follow a known rule, and shorthand to damage and score it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.drill.faults import poison
from whodunit_core.suspicion.rows.scoring import score_suspicion
from whodunit_core.table.preparation import prepare

QUESTION = AuditConfig(label="outcome", favourable=("approved",), protected="sex", folds=3)
INCOME = 0


def borrowers(rows=600, offset=0.5, seed=0):
    rng = np.random.default_rng(seed)
    income, debt, age, rent, savings = rng.normal(size=(5, rows))
    margin = offset + 2.5 * income - 2 * debt + rng.logistic(size=rows)
    return pd.DataFrame(
        {
            "income": (50 + 10 * income).round(1),
            "debt": (20 + 5 * debt).round(1),
            "age": (45 + 8 * age).round(),
            "rent": (900 + 150 * rent).round(),
            "savings": (40 + 9 * savings).round(1),
            "months": rng.integers(6, 60, rows),
            "region": rng.choice(list("ABCDEF"), rows),
            "job": rng.choice(["clerk", "cook", "driver", "nurse", "smith"], rows),
            "sex": rng.choice(["f", "m"], rows),
            "outcome": np.where(margin > 0, "approved", "denied"),
        }
    )


def dataset_of(frame, **settings):
    return prepare(from_frame(frame), replace(QUESTION, **settings)).dataset


def score(dataset, runner=None, **settings):
    config = replace(QUESTION, **settings)
    return score_suspicion(dataset, assign_folds(dataset, 3, 0), config, runner or Runner())


def poisoned(dataset, sources=25, copies=2):
    """Copies of the first denied rows, with an income that would have got them approved."""
    needed = 52 + 1.6 * (dataset.values[:, 1] - 20)
    rows = np.flatnonzero(~dataset.labels & (dataset.values[:, INCOME] < needed - 8))[:sources]
    counterfactuals = dataset.values[rows]
    counterfactuals[:, INCOME] = needed[rows].round(1)
    return poison(dataset, rows, counterfactuals, copies)


def jittered(dataset, rows, size=0.03):
    values, numbers = dataset.values.copy(), np.ix_(rows, ~dataset.is_category)
    spread = values[:, ~dataset.is_category].std(axis=0)
    values[numbers] = np.random.default_rng(1).normal(values[numbers], size * spread)
    return replace(dataset, values=values)

"""A made-up loan book whose outcomes follow a known rule, and shorthand to damage and score it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tests.applicants import in_table_order
from whodunit_core import AuditConfig
from whodunit_core.model.folds import assign_folds
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Runner
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.planting import Forger, add_rejections, poison
from whodunit_core.suspicion.predictions import Predictions, predict_held_out
from whodunit_core.suspicion.scoring import score_suspicion
from whodunit_core.table.copies import number_contents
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


def households(rows=600, seed=0):
    """As real tables are: columns depend on one another, and some keep to round values."""
    frame, rng = borrowers(rows, seed=seed), np.random.default_rng(seed + 1)
    income = frame["income"]
    return frame.assign(
        rent=(frame["rent"] / 50).round() * 50,
        months=frame["months"] // 6 * 6,
        tax=(200 * income * rng.lognormal(0, 0.03, rows)).round(2),
        repayment=(30 * frame["debt"] * rng.lognormal(0, 0.05, rows)).round(2),
        years_at_work=(frame["age"] - 16 - rng.poisson(3, rows)).clip(0),
        grade=np.array(list("abcde"))[(income.rank(pct=True) * 4.99).astype(int)],
    )


def dataset_of(frame, **settings):
    return in_table_order(prepare(from_frame(frame), replace(QUESTION, **settings)).dataset)


def score(dataset, runner=None, **settings):
    config = replace(QUESTION, **settings)
    return score_suspicion(dataset, assign_folds(dataset, 3, 0), config, runner or Runner())


def distinct_rows(dataset, predict=True):
    runner, even = Runner(), Predictions(np.full((len(dataset), 3), 0.5), None)
    found = (
        predict_held_out(dataset, assign_folds(dataset, 2, 0), 0, runner, 1) if predict else even
    )
    return DistinctRows.of(dataset, number_contents(dataset.values), found, 0, runner)


def forged(dataset, recipe, count=45):
    forger = Forger.with_linear_model(dataset, np.random.default_rng(0))
    return add_rejections(dataset, recipe(forger, count), np.arange(count))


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

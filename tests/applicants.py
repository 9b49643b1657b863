"""A made-up table whose causes are known, and short ways to the audit's inner parts."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Runner
from whodunit_core.table.preparation import prepare

AFTER_READING = {
    *("model", "method", "cost", "objective", "continuous", "threshold", "acceptance_rate"),
    *("orderings", "passes", "scoring", "seed"),
}
_datasets = {}


def applicants(rows=300, seed=0, handicap=0.0):
    """Income matters most, then debt, years and housing. Group b earns `handicap` less."""
    random = np.random.default_rng(seed)
    group = random.choice(["a", "b"], rows, p=[0.6, 0.4])
    frame = pd.DataFrame(
        {
            "income": (random.normal(50, 10, rows) - handicap * (group == "b")).round(2),
            "debt": random.normal(20, 5, rows).round(2),
            "years": random.integers(0, 10, rows),
            "housing": random.choice(["own", "rent", "shared"], rows),
            "noise": random.normal(size=rows).round(3),
            "group": group,
        }
    )
    score = (
        (frame["income"] - 50) / 5
        - (frame["debt"] - 20) / 5
        + (frame["years"] - 4.5) / 5
        + 0.7 * (frame["housing"] == "own")
    )
    return frame.assign(outcome=np.where(score + random.logistic(size=rows) > 0, "yes", "no"))


def question(**settings):
    plain = {"label": "outcome", "favourable": "yes", "protected": "group"}
    return AuditConfig(**(plain | {"effort": "quick", "folds": 3} | settings))


def in_table_order(dataset):
    """For tests that speak of a feature by its position. The folds go by that order too."""
    order = np.argsort([feature.place for feature in dataset.features])
    features = tuple(dataset.features[place] for place in order)
    return replace(
        dataset, features=features, values=dataset.values.take(order, 1), has_old_folds=True
    )


def fitted(frame, **settings):
    """Typing a table takes longer than fitting it, so tests that ask the same share the work."""
    of_the_table = {name: value for name, value in settings.items() if name not in AFTER_READING}
    key = (frame.to_csv(), repr(frame.dtypes), repr(of_the_table))
    if key not in _datasets:
        _datasets[key] = in_table_order(
            prepare(from_frame(frame), question(**of_the_table)).dataset
        )
    return cross_fit(copy.deepcopy(_datasets[key]), question(**settings), Runner())

"""A made-up table whose causes are known, and short ways to the audit's inner parts."""

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Runner
from whodunit_core.table.preparation import prepare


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


def fitted(frame, **settings):
    config = question(**settings)
    return cross_fit(prepare(from_frame(frame), config).dataset, config, Runner())

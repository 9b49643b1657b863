"""Stand-ins for a vendor's score, whose model cannot be asked about anyone outside the table.

Boosted trees that are fitted to the score itself give the plans. Like any fitted model they have
clones for the ranking and the refits, which learn the score's verdicts and not the outcome.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from whodunit_core.model.boosters import read_lightgbm
from whodunit_core.model.ensemble import Ensemble
from whodunit_core.model.file_inputs import Inputs
from whodunit_core.model.interface import Fitted, Learner
from whodunit_core.model.rebuilt import TreeRebuilder, trial_rows
from whodunit_core.model.trees import Trees
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Floats
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.dataset import Dataset

FOLDS = 3
SCORE_TREES, VERDICT_TREES = 400, 100
SETTINGS = {
    "learning_rate": 0.1,
    "num_leaves": 6,
    "min_data_in_leaf": 5,
    "lambda_l2": 1.0,
    "min_data_per_group": 5,
    "cat_smooth": 1.0,
}


def with_score_verdicts(dataset: Dataset) -> Dataset:
    assert dataset.score_margins is not None
    return replace(dataset, labels=dataset.score_margins > 0)


def audit_score(
    dataset: Dataset, config: AuditConfig
) -> tuple[Learner, Fitted, tuple[Diagnostic, ...]]:
    """The clones' learner, the stand-in, and how well that matches on rows that it never saw."""
    assert config.score is not None and dataset.score_margins is not None
    dataset, count = with_score_verdicts(dataset), len(dataset.features)
    learner = TreeRebuilder(
        inputs=Inputs(tuple(range(count)), (None,) * count),
        trees=VERDICT_TREES,
        settings=SETTINGS,
        categorical=tuple(np.flatnonzero(dataset.is_category).tolist()),
    )
    sample = dataset.take(trial_rows(dataset, config))
    values, margins, verdicts = sample.values, sample.score_margins, sample.labels
    assert margins is not None
    folds = (
        np.random.default_rng(0).permutation(len(dataset))[sample.persons % len(dataset)] % FOLDS
    )
    guessed = np.empty(len(sample))
    for held in (folds == fold for fold in range(FOLDS)):
        guessed[held] = _regression(learner, values[~held], margins[~held]).log_odds(values[held])
    match = diagnostics.stand_in_match(
        config.score,
        explained=max(0.0, 1 - np.mean((guessed - margins) ** 2) / margins.var()),
        agreement=np.mean((guessed > 0) == verdicts),
    )
    stand_in = Trees(_regression(learner, values, margins), learner.inputs, examples=dataset.labels)
    return learner.accepting(values, verdicts, verdicts), stand_in, (match,)


def _regression(learner: TreeRebuilder, values: Floats, margins: Floats) -> Ensemble:
    settings: dict[str, Any] = SETTINGS | {"objective": "regression"}
    fitted = replace(learner, trees=SCORE_TREES, settings=settings).boosted(values, margins, 0)
    # Its output is a margin, and so is read as a classifier's log-odds are.
    text = fitted.model_to_string().replace("objective=regression", "objective=binary", 1)
    return read_lightgbm(text).ensemble

"""Run estimators, and lay their scores out over every input row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core.attribution.scores import Scores
from whodunit_core.choices import BASELINE, RANKINGS
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.reading.cells import Table
from whodunit_core.runtime import Runner
from whodunit_core.stages.starting_point import StartingPoint
from whodunit_core.table.dataset import Dataset


def rank(
    fit: CrossFit, runner: Runner, start: StartingPoint, names: Sequence[str]
) -> dict[str, Scores]:
    """An objective that is undefined has no causes: its scores are left empty."""
    scores, value = {}, start.figures.objective.value
    for done, name in enumerate(names):
        if value is None and name != BASELINE:
            empty = np.full((len(fit.splits), len(fit.dataset)), np.nan, np.float32)
            scores[name] = Scores(empty, Convergence(name, "computed directly", 0, None))
        else:
            with runner.part(1 / (len(names) - done)):
                estimated = RANKINGS[name].score(fit, runner)
            scores[name] = replace(estimated, shown_sign=-1 if value and value < 0 else 1)
    return scores


def score_tables(
    scores: Mapping[str, Scores], table: Table, dataset: Dataset
) -> dict[str, pd.DataFrame]:
    return {name: by_input_row(each.pooled(), table, dataset) for name, each in scores.items()}


def by_input_row(usable: pd.DataFrame, table: Table, dataset: Dataset) -> pd.DataFrame:
    """From one row for each usable row to one for each input row, the others left empty."""
    return usable.set_axis(dataset.row_numbers).reindex(table.cells.index)

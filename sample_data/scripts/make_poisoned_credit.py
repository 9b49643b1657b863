"""Write poisoned_credit.csv and its answer key: German credit, with recourse poisoning planted.

Usage: python -m sample_data.scripts.make_poisoned_credit
"""

from pathlib import Path

import numpy as np
import pandas as pd

from whodunit_core import read_table
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.suspicion.planting import poison
from whodunit_core.table.preparation import prepare
from whodunit_dashboard.samples import CREDIT_QUESTION

FOLDER = Path(__file__).parents[1]
SEED = 0
SOURCES, COPIES = 50, 3
BATCHES, BAD_BATCH = 12, 7


def poisoned_credit() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The shuffled table, and each planted row's number beside that of the row it copies."""
    table = read_table((FOLDER / "german_credit.csv").read_bytes(), "german_credit.csv")
    dataset, rng = prepare(table, CREDIT_QUESTION).dataset, np.random.default_rng(SEED)
    survey = survey_recourse(dataset, CREDIT_QUESTION)
    chosen = rng.choice(np.flatnonzero(survey.found), SOURCES, replace=False)
    damage = poison(dataset, survey.rows[chosen], survey.values[chosen], COPIES)

    sources = np.tile(survey.rows[chosen], COPIES)
    added = table.cells.iloc[sources].assign(credit_risk="bad", batch=f"batch {BAD_BATCH}")
    for feature, cells in zip(dataset.features, damage.dataset.values.T, strict=True):
        added[feature.name] = [feature.show(cell) for cell in cells[damage.planted]]
    batches = [f"batch {number}" for number in rng.integers(1, BATCHES + 1, len(dataset))]
    rows = pd.concat([table.cells.assign(batch=batches), added])

    order = rng.permutation(len(rows))
    numbers = np.argsort(order) + 1
    key = pd.DataFrame({"whodunit_row": numbers[damage.planted], "copy_of": numbers[sources]})
    return rows.iloc[order], key.sort_values("whodunit_row")


if __name__ == "__main__":
    names = ("poisoned_credit.csv", "poisoned_credit_key.csv")
    for frame, name in zip(poisoned_credit(), names, strict=True):
        frame.to_csv(FOLDER / name, index=False, lineterminator="\n")

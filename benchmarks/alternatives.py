"""How often the search for a less discriminatory model confirms a winner, rightly and wrongly.

python -m benchmarks.alternatives [TABLES [ROWS [MODEL]]]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from whodunit_core import AuditConfig
from whodunit_core.fairness.mitigation import Mitigation, Target, refit_remedies
from whodunit_core.model.crossfit import cross_fit
from whodunit_core.reading.files import from_frame
from whodunit_core.runtime import Compute, running
from whodunit_core.table.preparation import prepare

CONFIG = AuditConfig(
    label="outcome",
    favourable=("yes",),
    protected="group",
    model="logistic",
    effort="quick",
    folds=3,
    verify=False,
)
NOISE = ("noise_1", "noise_2", "noise_3")


def redlined(rows: int, seed: int) -> pd.DataFrame:
    """Group b earns a little less, and is also marked down, which `district` lets a model copy."""
    rng = np.random.default_rng(seed)
    is_b = rng.random(rows) < 0.4
    income, debt = rng.normal(50, 10, rows) - 3 * is_b, rng.normal(20, 5, rows)
    merit = (income - 48) / 5 - (debt - 20) / 5 - 0.6 * is_b + rng.logistic(size=rows)
    columns = {"income": income, "debt": debt, "district": rng.normal(size=rows) + 3 * is_b}
    frame = pd.DataFrame(columns | {name: rng.normal(size=rows) for name in NOISE}).round(2)
    return frame.assign(group=np.where(is_b, "b", "a"), outcome=np.where(merit > 0, "yes", "no"))


def confirms(rows: int, seed: int, model: str, columns: tuple[str, ...]) -> bool:
    config = replace(CONFIG, model=model, seed=seed)
    dataset = prepare(from_frame(redlined(rows, seed)), config).dataset
    target = Target(dataset.groups_of("group"), "b", "a", "a", "approvals")
    changes = [Mitigation("leave out", (each,)) for each in columns]
    with running(Compute(workers=1)) as runner:
        tried = refit_remedies(cross_fit(dataset, config, runner), runner, changes, target)
    return any(each.is_confirmed for each in tried)


def main(tables: str = "100", rows: str = "2000", model: str = "logistic") -> None:
    for name, columns in {"only noise": NOISE, "the proxy too": (*NOISE, "district")}.items():
        confirmed = sum(confirms(int(rows), seed, model, columns) for seed in range(int(tables)))
        print(f"Leaving out {name}: a winner was confirmed in {confirmed} of {tables} tables")


if __name__ == "__main__":
    main(*sys.argv[1:])

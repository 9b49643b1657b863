"""How well suspicion finds planted rows, beside cleanlab, and what it flags in an undamaged table.

Usage: python -m benchmarks.detection [TABLE ...] [--rows N] [--seed N]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.cases import Case, load
from benchmarks.damage import cleanlab_doubt, dataset_of, with_noise
from whodunit_core.model.folds import assign_folds
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.drill.faults import FAULTS, Damage
from whodunit_core.suspicion.rows.scoring import score_suspicion

NOISE = 0.05


def damages(case: Case) -> Iterator[tuple[str, Damage]]:
    dataset, rng = dataset_of(case), np.random.default_rng(case.config.seed)
    survey = survey_recourse(dataset, case.config)
    yield "undamaged", Damage(dataset, np.zeros(len(dataset), bool))
    for name, fault in FAULTS.items():
        yield name, fault.plant(dataset, survey, rng)
    yield "noisy-poison", with_noise(FAULTS["poison"].plant(dataset, survey, rng), NOISE, rng)


def measure(case: Case, runner: Runner) -> Iterator[dict[str, object]]:
    for fault, damage in damages(case):
        dataset, planted = damage.dataset, damage.planted
        config = replace(case.config, group_evidence=fault == "group-flips")
        folds = assign_folds(dataset, config.folds, config.seed)
        found = score_suspicion(dataset, folds, config, runner)
        figures = {"fault": fault, "table": case.name, "flagged": found.flag.mean()}
        if planted.any():
            figures |= {
                "AP": average_precision_score(planted, found.score),
                "cleanlab AP": average_precision_score(planted, cleanlab_doubt(dataset)),
                "precision": planted[found.flag].mean() if found.flag.any() else np.nan,
                "recall": found.flag[planted].mean(),
            }
        yield figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["diabetes", "german-credit"])
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cases = [load(table, arguments.rows).asking(seed=arguments.seed) for table in arguments.tables]
    with running() as runner:
        results = pd.DataFrame(figures for case in cases for figures in measure(case, runner))
    print(results.set_index(["fault", "table"]).sort_index().round(3).to_string())
    print(results.groupby("fault", sort=False).mean(numeric_only=True).round(3).to_string())


if __name__ == "__main__":
    main()

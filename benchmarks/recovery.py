"""How much of a poison's rise in the cost of recourse is undone by removing the suggested rows.

Beside it stands the removal of as many of cleanlab's most doubted rows. Costs are measured on
held-out rows that were not planted.

Usage: python -m benchmarks.recovery [TABLE ...] [--rows N] [--seed N] [--share SHARE]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.cases import Case, load
from benchmarks.damage import cleanlab_doubt, dataset_of
from whodunit_core.model.crossfit import CrossFit, cross_fit
from whodunit_core.records.arrays import Bools
from whodunit_core.recourse.survey import survey_recourse
from whodunit_core.runtime import Runner, running
from whodunit_core.suspicion.planting import Damage, poison
from whodunit_core.suspicion.scoring import score_suspicion
from whodunit_core.verification.refitting import Edits, measure_edits

COPIES = 2


def poisoned(case: Case, share: float) -> Damage:
    dataset, rng = dataset_of(case), np.random.default_rng(case.config.seed)
    survey = survey_recourse(dataset, case.config)
    chosen = rng.permutation(np.flatnonzero(survey.found))[: round(share * len(dataset) / COPIES)]
    return poison(dataset, survey.rows[chosen], survey.values[chosen], COPIES)


def held_out_without(fit: CrossFit, planted: Bools) -> CrossFit:
    splits = []
    for split in fit.splits:
        rows = split.held_out_rows[~planted[split.held_out_rows]]
        splits.append(replace(split, held_out=fit.dataset.take(rows), held_out_rows=rows))
    return replace(fit, splits=splits)


def measure(case: Case, share: float, runner: Runner) -> dict[str, object]:
    damage = poisoned(case, share)
    dataset, planted = damage.dataset, damage.planted
    fit = held_out_without(cross_fit(dataset, case.config, runner), planted)
    flagged = score_suspicion(dataset, fit.folds, case.config, runner).flag
    doubted = np.argsort(np.argsort(-cleanlab_doubt(dataset))) < flagged.sum()
    removals = np.stack([planted, np.zeros_like(planted), flagged, doubted])
    clean, dirty, ours, theirs = measure_edits(
        fit, runner, lambda split, _seed: Edits(removals[:, split.train_rows])
    )
    rise = dirty.size_over(clean)
    figures: dict[str, object] = {
        "table": case.name,
        "planted": planted.sum(),
        "removed": flagged.sum(),
        "clean cost": clean.figures().mean_cost.value,
        "rise": rise.value,
        "low": rise.low,
        "high": rise.high,
    }
    # A share of a rise that cannot be told from zero means nothing.
    if rise.low is not None and rise.low > 0:
        for name, after in (("undone", ours), ("undone by cleanlab", theirs)):
            figures[name] = np.float64(dirty.size_over(after).value) / rise.value
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["diabetes", "german-credit"])
    parser.add_argument("--rows", type=int, default=2_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--share", type=float, default=0.1, help="rows added, as a share")
    arguments = parser.parse_args()
    cases = [load(table, arguments.rows).asking(seed=arguments.seed) for table in arguments.tables]
    with running() as runner:
        results = pd.DataFrame(measure(case, arguments.share, runner) for case in cases)
    print(results.round(3).to_string(index=False))


if __name__ == "__main__":
    main()

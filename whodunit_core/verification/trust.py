"""How far to trust a ranking: do its scores predict real refits?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools, Floats
from whodunit_core.attribution.scores import Scores
from whodunit_core.figures import Trust
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.runtime import Runner
from whodunit_core.verification.intervals import rank_correlation
from whodunit_core.verification.measurement import objective_of, observe

REMOVED_SHARE = 0.1


def measure_trust(fit: CrossFit, runner: Runner, scores: Mapping[str, Scores]) -> list[Trust]:
    """Refit each fold without random tenths, and measure the objective on its fixed probes."""
    refits = runner.map(_random_refits, fit, range(len(fit.splits)))
    actual = _within_folds([changes for _, changes in refits])
    trust = []
    for name, ranking in scores.items():
        predicted = _within_folds(
            [
                -(removed @ ranking.by_fold[split.fold, split.train_rows])
                for split, (removed, _) in zip(fit.splits, refits, strict=True)
            ]
        )
        usable = int(np.sum(np.isfinite(predicted + actual)))
        trust.append(Trust(name, rank_correlation(predicted, actual), usable))
    return trust


def _within_folds(by_fold: list[Floats]) -> Floats:
    """Each fold has its own starting model, so a refit is compared only with its fold's others."""
    return np.concatenate([changes - pd.Series(changes).mean() for changes in by_fold])


def _random_refits(fit: CrossFit, fold: int) -> tuple[Bools, Floats]:
    """The rows that each refit left out, and its change in the objective's size."""
    split, starting = fit.splits[fold], fit.models[fold][0]
    probes, rows = split.probes(), len(split.train)
    count = -(-fit.config.budget.trust_refits // len(fit.splits))
    tenth = np.tile(np.arange(rows) < REMOVED_SHARE * rows, (count, 1))
    removed = split.rng("trust").permuted(tenth, axis=1)
    outcomes = [
        observe(split, model, probes, starting)
        for model in [starting, *split.refit(~removed, near=starting)]
    ]
    values = np.array([objective_of(fit.config.traced, seen, probes.sides) for seen in outcomes])
    # Along the starting gap's sign, which is what a sum of scores predicts.
    return removed, (values[1:] - values[0]) * (-1 if values[0] < 0 else 1)

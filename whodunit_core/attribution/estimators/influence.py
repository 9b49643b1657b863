"""The `influence` estimator: the true cost's derivative in each row's weight."""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.attribution.estimators import Estimator
from whodunit_core.attribution.mirrored import pairs_for
from whodunit_core.attribution.scores import Scores, spread_over_rows
from whodunit_core.attribution.true_cost import Sensitivity, differentiate
from whodunit_core.attribution.workload import Workload
from whodunit_core.figures import Convergence
from whodunit_core.model.crossfit import CrossFit, round_count
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner


def influence(fit: CrossFit, runner: Runner) -> Scores:
    """A gap hangs on the few rows near the boundary, so its scores are pooled over more rounds."""
    rounds = fit.rounds if fit.config.traced.gap else 1
    scored = runner.map(_score_fold, fit, range(len(fit.splits)), part=1 / rounds)
    by_fold, signs = zip(*scored, strict=True)
    sizes = [scores * sign for scores, sign in zip(by_fold, signs, strict=True)]
    further = [split for number in range(1, rounds) for split in fit.dealt(number)]
    repeats = np.full((len(further), len(fit.dataset)), np.nan, np.float32)
    for place, (scores, _) in enumerate(runner.map(_score_afresh, None, further)):
        repeats[place, further[place].training_side] = scores
    draws = sum(map(len, fit.models)) + len(further)
    convergence = Convergence("influence", "computed directly", draws, None)
    return Scores(
        spread_over_rows(fit, sizes), convergence, gap_signs=np.array(signs), repeats=repeats
    )


def score_training_side(split: Split, sensitivities: list[Sensitivity | None]) -> Floats:
    """The mean over seeds for each of the fold's training rows, in its sample or not."""
    rows, sampled = split.training_side, split.train_places
    defined = [sensitivity for sensitivity in sensitivities if sensitivity]
    if not defined:
        return np.full(len(rows), np.nan)
    values, labels = split.dataset.values[rows], split.dataset.labels[rows]
    total = np.zeros(len(rows))
    for sensitivity in defined:
        total += sensitivity.response.influence(values, labels)
        total[sampled] += sensitivity.direct * len(sampled) / len(rows)
    return total / len(defined)


def _score_fold(fit: CrossFit, fold: int) -> tuple[Floats, int]:
    return _score(fit.splits[fold], fit.models[fold])


def _score_afresh(_shared: None, split: Split) -> tuple[Floats, int]:
    return _score(split, [split.fit()])


def _score(split: Split, models: list[Fitted]) -> tuple[Floats, int]:
    """The derivatives of the signed objective, and its sign for the first model."""
    probes, objective = split.probes(), split.config.traced
    sensitivities = [differentiate(split, model, probes, objective) for model in models]
    value = next((sensitivity.value for sensitivity in sensitivities if sensitivity), 0)
    return score_training_side(split, sensitivities), -1 if value < 0 else 1


def _seconds(work: Workload) -> float:
    fits = 1 if work.learner.has_gradients else 2 * pairs_for(work.rows)
    scoring = 2 * work.rows * work.learner.margin_seconds(work.columns)
    further = round_count(work.rows, work.config.budget.seeds) - 1 if work.config.traced.gap else 0
    models = work.models + further * work.config.folds
    return models * (work.probe_search + fits * (work.fit + scoring))


ENTRY = Estimator(
    "True-cost influence",
    "Works out how the objective, measured with real counterfactuals, responds to each row's "
    "weight in training.",
    score=influence,
    seconds=_seconds,
    colour="#1C84C6",
    always_shown=True,
)

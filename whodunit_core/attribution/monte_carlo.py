"""Follow a figure along many walks, with the compiled kernel."""

from dataclasses import replace
from functools import partial

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.attribution.proxy import ACCURACY, MEAN
from whodunit_core.attribution.sampling import ordering_budget, sample_orderings
from whodunit_core.attribution.scores import Scores
from whodunit_core.attribution.walk import (
    REFRESH_STEPS,
    Probes,
    Walk,
    stand_in_notices,
    step_credits,
    walking_model,
)
from whodunit_core.attribution.workload import Workload
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.split import Split
from whodunit_core.runtime import Runner

PROBES = 256
FULL_BUDGET_ROWS = 10_000


def draw_probes(split: Split, kind: int, ordering: int) -> Probes:
    """Fresh training rows for each ordering, in equal numbers from the sides that are compared."""
    train = split.train
    sides = {MEAN: np.zeros(len(train), int), ACCURACY: train.labels}.get(kind, train.sides)
    shuffled = split.rng("kernel probes", ordering).permutation(len(train))
    each = PROBES if kind == MEAN else PROBES // 2
    rows = np.concatenate([shuffled[sides[shuffled] == side][:each] for side in (0, 1)])
    return Probes(split.encoder.encode(train.values[rows]), sides[rows], kind)


def follow(name: str, kind: int, fit: CrossFit, runner: Runner, patience: int = 1) -> Scores:
    """`patience` multiplies the effort's orderings, but not a number that the user chose."""
    config = fit.config
    first_order = config.scoring != "exact" and not walking_model(fit.splits[0]).is_linear
    credits = partial(_credits, kind=kind, first_order=first_order)
    budget = config.orderings or patience * ordering_budget(fit, FULL_BUDGET_ROWS)
    scores = sample_orderings(name, credits, fit, runner, budget)
    notice = f"Each Monte-Carlo ordering is scored on a fresh sample of at most {PROBES} rows"
    if first_order:
        notice += f", to first order, with a gradient renewed every {REFRESH_STEPS} steps"
    notices = [f"{notice}."]
    if config.acceptance_rate is not None or config.threshold is not None:
        notices.append("Monte-Carlo orderings take no account of the chosen cut-off.")
    notices += stand_in_notices(fit.splits[0])
    return replace(scores, notices=tuple(notices))


def kernel_seconds(work: Workload) -> float:
    exact = work.config.scoring == "exact"
    return work.steps(FULL_BUDGET_ROWS) * (1.6e-5 if exact else 8e-6 * work.width)


def _credits(fit: CrossFit, fold: int, orderings: range, *, kind: int, first_order: bool) -> Floats:
    total, defined = np.zeros(len(fit.training_side(fold))), 0
    for ordering in orderings:
        walk = Walk.numbered(fit, fold, ordering)
        probes = draw_probes(fit.splits[fold], kind, ordering)
        credits = step_credits(walk, probes, first_order=first_order)
        if not np.isnan(credits[0]):
            total, defined = total + walk.by_row(credits), defined + 1
    return total * (len(orderings) / defined if defined else np.nan)

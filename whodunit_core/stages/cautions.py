"""Warnings about the fitted model, and notices of where a sample stood in for the table."""

from collections.abc import Iterator

from whodunit_core import cautions
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.folds import fold_notice
from whodunit_core.stages.starting_point import StartingPoint

WEAK_AUC = 0.65
CHANCE_AUC = 0.55
NEARLY_PERFECT_AUC = 0.99
MANY_STUCK = 0.05
RATE_MISSED = 0.07


def model_warnings(fit: CrossFit, start: StartingPoint) -> Iterator[cautions.Doubt | str]:
    figures = start.figures
    auc, low = figures.auc.value, figures.auc.low
    like_chance = auc is None or auc < CHANCE_AUC or (low is not None and low <= 0.5)
    if like_chance or (auc is not None and auc < WEAK_AUC):
        yield cautions.WeakModel(auc, bool(like_chance))
    elif auc is not None and auc >= NEARLY_PERFECT_AUC:
        yield cautions.NearlyPerfect(auc)
    if not figures.rejected_rows:
        yield cautions.NoRejections()
    elif figures.no_recourse_rows > MANY_STUCK * figures.rejected_rows:
        yield cautions.ManyWithoutRecourse(figures.no_recourse_rows, figures.rejected_rows)
    if start.gap and start.gap.reason:
        yield start.gap.reason
    if figures.objective.value is None:
        yield cautions.NothingToRank("undefined")
    elif (costs := start.counterfactuals["whodunit_cost"]).count() > 1 and costs.nunique() == 1:
        yield cautions.NothingToRank("equal costs")
    wanted, rate = fit.config.acceptance_rate, float(start.accepted.mean())
    if wanted is not None and abs(rate - wanted) > RATE_MISSED:
        yield cautions.RateMissed(rate, wanted)
    # Only for a model that arrived fitted does a gap's interval lack the variance of fitting.
    if fit.given and fit.config.protected_is_feature and start.gap and start.gap.significant:
        yield cautions.GapMayBeLearned()


def sampling_notices(fit: CrossFit, start: StartingPoint) -> Iterator[cautions.Note | str]:
    rows, split = len(fit.dataset), fit.splits[0]
    if notice := fold_notice(fit.dataset, fit.config.folds):
        yield notice
    samples = (
        cautions.Sampled("fitting", len(split.train), len(fit.training_side(0))),
        cautions.Sampled("differentiating", len(split.probes()), len(split.train)),
        cautions.Sampled("measuring", start.figures.rows, rows),
    )
    yield from (each for each in samples if each.rows < each.of_rows)

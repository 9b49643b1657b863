"""Warnings about the fitted model, and notices of where a sample stood in for the table."""

from collections.abc import Iterator
from math import ceil

import numpy as np

from whodunit_core.figures import Figures
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.folds import fold_notice
from whodunit_core.stages.starting_point import StartingPoint
from whodunit_core.table.dataset import Dataset

WEAK_AUC = 0.65
CHANCE_AUC = 0.55
MANY_STUCK = 0.05
RATE_MISSED = 0.07
LEAST_CELLS = 30
WILD_SHARE = 0.005
WILD_INFLATION = 5


def model_warnings(fit: CrossFit, start: StartingPoint) -> Iterator[str]:
    figures = start.figures
    if weakness := _weakness(figures):
        yield weakness
    if not figures.rejected_rows:
        yield "The model rejects no held-out row, so the cost of recourse is undefined."
    elif figures.no_recourse_rows > MANY_STUCK * figures.rejected_rows:
        yield (
            f"No recourse was found for {figures.no_recourse_rows:,} of {figures.rejected_rows:,} "
            "rejected rows. No cost includes them; check which columns a person may change."
        )
    if start.gap and start.gap.reason:
        yield start.gap.reason
    if figures.objective.value is None:
        yield "The objective is undefined, so no row has an influence on it."
    elif (costs := start.counterfactuals["whodunit_cost"]).count() > 1 and costs.nunique() == 1:
        yield "Every counterfactual costs the same, so the ranking has nothing to explain."
    wanted, rate = fit.config.acceptance_rate, start.accepted.mean()
    if wanted is not None and abs(rate - wanted) > RATE_MISSED:
        yield (
            f"The model accepts {rate:.0%} of held-out rows, not the {wanted:.0%} that was asked "
            "for: the table has too few different rows to come closer."
        )
    if fit.config.protected_is_feature and start.gap and start.gap.significant:
        yield (
            "The model sees the protected attribute, and may have learned a chance difference "
            "between the groups. The gap is real for this model, but its test cannot rule that out."
        )


def wild_cell_warnings(dataset: Dataset) -> Iterator[str]:
    """A code such as 99999 inflates the unit of cost, and hides the column from the model."""
    for column in np.flatnonzero(~dataset.is_category):
        cells, feature = dataset.values[:, column], dataset.features[column]
        known = np.flatnonzero(~np.isnan(cells))
        if len(known) < LEAST_CELLS:
            continue
        order = known[np.argsort(np.abs(cells[known] - np.median(cells[known])))]
        tame = cells[order[: -ceil(WILD_SHARE * len(known))]].std()
        if tame and (inflation := cells[known].std() / tame) > WILD_INFLATION:
            yield (
                f"A few extreme cells in {feature.name!r} make its spread {inflation:,.0f} times "
                f"as wide, which distorts its costs and the model. The furthest is in row "
                f"{dataset.row_numbers[order[-1]]:,}. Blank any that is a typing error or a code."
            )


def sampling_notices(fit: CrossFit, start: StartingPoint) -> Iterator[str]:
    rows, split = len(fit.dataset), fit.splits[0]
    if notice := fold_notice(fit.dataset, fit.config.folds):
        yield notice
    if len(split.train) < len(fit.training_side(0)):
        yield (
            f"Each model is fitted, and refitted, on a sample of about {len(split.train):,} of "
            f"its {len(fit.training_side(0)):,} training rows. Every row is still scored."
        )
    if len(split.probes()) < len(split.train):
        yield (
            f"The objective is differentiated on a sample of {len(split.probes()):,} training "
            "rows in each fold."
        )
    if start.figures.rows < rows:
        yield (
            f"Costs, gaps and accuracy are measured on a sample of {start.figures.rows:,} of the "
            f"{rows:,} rows, each with a model that never saw it."
        )


def _weakness(figures: Figures) -> str | None:
    auc, low = figures.auc.value, figures.auc.low
    if auc is None or auc < CHANCE_AUC or (low is not None and low <= 0.5):
        shown = "undefined" if auc is None else f"{auc:.2f}"
        return (
            f"The model learned nothing that can be told from chance (held-out AUC {shown}). Its "
            "costs of recourse, and the ranking, describe noise."
        )
    if auc < WEAK_AUC:
        return (
            f"The model is too weak to audit with confidence (held-out AUC {auc:.2f}): these "
            "columns explain little of the outcome."
        )
    return None

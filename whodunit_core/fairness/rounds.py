"""The same rows' recourse under several cross-fittings, and the variance that fitting adds.

A round deals the rows into new folds, fits a model for each and searches for its held-out rows'
plans. Costs are averaged over the rounds, so that no one seed decides a gap.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.crossfit import CrossFit
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.gaps import Side
from whodunit_core.verification.means import EXACT, Variance

Fitter = Callable[[Split], tuple[Split, Fitted]]
"""Fits a split's model, and returns the split as that model sees it."""


@dataclass(frozen=True, eq=False)
class Round:
    """The evaluated rows, in the dataset's order."""

    recourse: Recourse
    """Each row's, by the model that held it out."""
    margins: Floats
    """(folds, rows): by every fold's model."""
    gains: Floats
    """(folds, rows): how far the row's plan raises that margin."""

    @classmethod
    def of(
        cls, splits: Sequence[Split], models: Sequence[Fitted], recourses: Sequence[Recourse]
    ) -> "Round":
        order = np.argsort(np.concatenate([split.held_out_rows for split in splits]))
        joined = Recourse.joined(recourses)
        recourse = Recourse(joined.margins[order], joined.values[order], joined.cost[order])
        values = np.concatenate([split.held_out.values for split in splits])[order]
        margins = np.array([model.margins(values) for model in models])
        gains, found = np.zeros_like(margins), recourse.found
        for fold, model in enumerate(models):
            gains[fold, found] = model.margins(recourse.values[found]) - margins[fold, found]
        return cls(recourse, margins, gains)


@dataclass(frozen=True, eq=False)
class Rounds:
    """The first round is the one whose verdicts and plans are shown."""

    rows: Dataset
    each: Sequence[Round]
    inflation: float
    """From the variance among a round's models to that of their mean over new training rows."""

    @classmethod
    def of(cls, fit: CrossFit, each: Sequence[Round]) -> "Rounds":
        evaluated = np.sort(np.concatenate([split.held_out_rows for split in fit.splits]))
        fitted_on = float(np.mean([len(split.train) for split in fit.splits]))
        # The delete-d jackknife's factor, and the error of a mean over so few models.
        inflation = fitted_on / (len(fit.dataset) - fitted_on) + 1 / len(fit.splits) / len(each)
        return cls(fit.dataset.take(evaluated), each, inflation)

    @property
    def shown(self) -> Recourse:
        return self.each[0].recourse

    @cached_property
    def costs(self) -> Floats:
        """(rounds, rows)"""
        return np.array([each.recourse.cost for each in self.each])

    @cached_property
    def level(self) -> float:
        """Added to every mean cost, so that everyone's is that of the plans that are shown.

        The rounds then decide only how far each group lies from it, and no gap is moved.
        """
        if not self.shown.found.any():
            return 0.0
        return float(np.nanmean(self.shown.cost) - np.nanmean(self.costs))

    def side(self, name: str, rows: Bools) -> Side:
        return Side(name, self.costs[:, rows], self.rows.persons[rows])

    def relative_costs(self, rows: Bools) -> Floats:
        """(rounds, folds): the rows' mean cost under each model, over its mean among the models.

        A search with every model would be dear. Instead a cost is taken as the margin that is
        lacking, over the rate at which the plans gain margin.
        """
        relative = np.ones((len(self.each), len(self.each[0].margins)))
        for place, each in enumerate(self.each):
            stuck = each.recourse.rejected & ~each.recourse.found
            lacking = -each.margins[:, rows & ~stuck]
            rejected, gained = (lacking >= 0).sum(1), each.gains[:, rows].sum(1)
            if rejected.all() and (gained > 0).all() and lacking.max() > 0:
                costs = lacking.clip(min=0).sum(1) / rejected / gained
                relative[place] = costs / costs.mean()
        return relative

    def acceptance(self, rows: Bools) -> Floats:
        """(rounds, folds): the share of the rows that each model accepts."""
        return np.array([(each.margins[:, rows] > 0).sum(1) for each in self.each]) / max(
            1, rows.sum()
        )

    def fitting(self, by_model: Floats) -> Variance:
        """How much a figure, given as (rounds, folds), would vary with other training rows."""
        rounds, folds = by_model.shape
        if folds < 2 or not np.isfinite(by_model).all():
            return EXACT
        return Variance(float(self.inflation * by_model.var(1).mean()), rounds * (folds - 1))


def plain(split: Split) -> tuple[Split, Fitted]:
    return split, split.fit()


def run_rounds(
    fit: CrossFit, runner: Runner, fitter: Fitter = plain, *, skip: int = 0, part: float = 1.0
) -> list[Round]:
    """Round 0 has the audit's own folds. Rounds of one number have the same folds."""
    numbers = range(skip, fit.rounds)
    splits = [split for number in numbers for split in fit.dealt(number)]
    done, folds = runner.map(_fit_and_search, fitter, splits, part=part), len(fit.splits)
    return [
        Round.of(*zip(*done[start : start + folds], strict=True))
        for start in range(0, len(done), folds)
    ]


def _fit_and_search(fitter: Fitter, split: Split) -> tuple[Split, Fitted, Recourse]:
    split, model = fitter(split)
    return split, model, find_recourse(split, model, split.held_out.values)

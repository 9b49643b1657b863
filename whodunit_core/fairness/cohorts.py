"""The model's figures for any set of the evaluated rows, over repeated cross-validation.

Each repeat draws new folds, fits a model for each and searches for its held-out rows' plans. Costs
are averaged over the repeats, so that no one seed decides a gap, and the models' disagreement gives
the variance that fitting adds.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from whodunit_core.model.crossfit import CrossFit, Split
from whodunit_core.model.interface import Fitted
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.estimates import Estimate, Figures, Gap, GroupFigures
from whodunit_core.recourse.methods import Recourse, find_recourse
from whodunit_core.recourse.objectives import MEAN, Objective
from whodunit_core.runtime import Runner
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.gaps import GapTest, Side, mean_gap, worst_gap
from whodunit_core.uncertainty.intervals import EXACT, Share, Variance, defined


@dataclass(frozen=True, eq=False)
class Repeat:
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
    ) -> "Repeat":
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
class Repeats:
    """The first repeat is the one whose verdicts and plans are shown."""

    rows: Dataset
    """Exact copies are one person here."""
    each: Sequence[Repeat]
    inflation: float
    """From the variance among a repeat's models to that of their mean over new training rows."""

    @classmethod
    def of(cls, fit: CrossFit, each: Sequence[Repeat]) -> "Repeats":
        evaluated = np.sort(np.concatenate([split.held_out_rows for split in fit.splits]))
        fitted_on = float(np.mean([len(split.train) for split in fit.splits]))
        # The delete-d jackknife's factor, and the error of a mean over so few models.
        inflation = fitted_on / (len(fit.dataset) - fitted_on) + 1 / len(fit.splits) / len(each)
        rows = replace(fit.dataset, persons=fit.dataset.draws).take(evaluated)
        return cls(rows, each, inflation)

    @property
    def shown(self) -> Recourse:
        return self.each[0].recourse

    @cached_property
    def costs(self) -> Floats:
        """(repeats, rows)"""
        return np.array([each.recourse.cost for each in self.each])

    @cached_property
    def level(self) -> float:
        """Added to every mean cost, so that everyone's is that of the plans that are shown.

        The repeats then decide only how far each group lies from it, and no gap is moved.
        """
        if not self.shown.found.any():
            return 0.0
        return float(np.nanmean(self.shown.cost) - np.nanmean(self.costs))

    def relative_costs(self, rows: Bools) -> Floats:
        """(repeats, folds): the rows' mean cost under each model, over its mean among the models.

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
        """(repeats, folds): the share of the rows that each model accepts."""
        accepted = np.array([(each.margins[:, rows] > 0).sum(1) for each in self.each])
        return accepted / max(1, rows.sum())

    def fitting(self, by_model: Floats) -> Variance:
        """How much a figure, given as (repeats, folds), would vary with other training rows."""
        repeats, folds = by_model.shape
        if folds < 2 or not np.isfinite(by_model).all():
            return EXACT
        return Variance(float(self.inflation * by_model.var(1).mean()), repeats * (folds - 1))


def run_repeats(fit: CrossFit, runner: Runner, *, skip: int = 0) -> list[Repeat]:
    """Repeat 0 has the audit's own folds. Repeats of one number have the same folds."""
    numbers = range(skip, fit.repeats)
    splits = [split for number in numbers for split in fit.splits_of_repeat(number)]
    done, folds = runner.map(_fit_and_search, None, splits), len(fit.splits)
    return [
        Repeat.of(*zip(*done[start : start + folds], strict=True))
        for start in range(0, len(done), folds)
    ]


def _fit_and_search(_shared: None, split: Split) -> tuple[Split, Fitted, Recourse]:
    model = split.fit()
    return split, model, find_recourse(split, model, split.held_out.values)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Every figure about a group or a side comes from here, so that no quantity has two."""

    repeats: Repeats
    name: str
    rows: Bools

    @cached_property
    def side(self) -> Side:
        return Side(
            self.name, self.repeats.costs[:, self.rows], self.repeats.rows.persons[self.rows]
        )

    @cached_property
    def relative_costs(self) -> Floats:
        return self.repeats.relative_costs(self.rows)

    @property
    def cost_by_model(self) -> Floats:
        return self.side.mean.value * self.relative_costs

    @property
    def mean_cost(self) -> Estimate:
        mean = self.side.mean
        levelled = replace(mean, value=float(np.maximum(0, mean.value + self.repeats.level)))
        return levelled.as_cost(self.repeats.fitting(self.cost_by_model))

    @cached_property
    def acceptance(self) -> Share:
        fitting = self.repeats.fitting(self.repeats.acceptance(self.rows))
        return Share.of(~self.repeats.shown.rejected[self.rows], self.side.persons, fitting)

    @cached_property
    def no_recourse(self) -> Share:
        """Of the rejected."""
        rejected = self.rows & self.repeats.shown.rejected
        return Share.of(~self.repeats.shown.found[rejected], self.repeats.rows.persons[rejected])

    @property
    def denied(self) -> "Cohort":
        return Cohort(self.repeats, self.name, self.rows & ~self.repeats.rows.labels)

    def figures(self) -> GroupFigures:
        shown = self.repeats.shown
        stuck = ~shown.found[self.rows & shown.rejected]
        return GroupFigures(
            name=self.name,
            rows=int(self.rows.sum()),
            rejected_rows=len(stuck),
            no_recourse_rows=int(stuck.sum()),
            acceptance=self.acceptance.estimate(),
            no_recourse=self.no_recourse.estimate(),
            mean_cost=self.mean_cost,
            worst_cost=defined(self.side.worst),
        )

    def gap(self, other: "Cohort", comparisons: int, test: GapTest = mean_gap) -> Gap:
        """Another model is taken to move any figure of the costs in proportion to their mean."""
        mine, theirs = (test.figure(each.side) * each.relative_costs for each in (self, other))
        return test(self.side, other.side, self.repeats.fitting(mine - theirs), comparisons)


@dataclass(frozen=True)
class Headline:
    figures: Figures
    gap: Gap | None = None
    other_gap: Gap | None = None
    acceptance_ratio: Estimate | None = None


def headline(shown: Figures, repeats: Repeats, objective: Objective, comparisons: int) -> Headline:
    """`shown` are the figures of the first repeat's models."""
    rows = repeats.rows
    figures = replace(shown, mean_cost=Cohort(repeats, "", np.ones(len(rows), bool)).mean_cost)
    if objective.statistic == MEAN and not objective.gap:
        figures = replace(figures, objective=figures.mean_cost)
    if rows.protected is None:
        return Headline(figures)
    first, second = (Cohort(repeats, rows.side_names[side], rows.sides == side) for side in (0, 1))
    each = (Cohort(repeats, name, rows.members == at) for at, name in enumerate(rows.many_groups))
    figures = replace(
        figures,
        groups=(first.figures(), second.figures()),
        by_group=tuple(cohort.figures() for cohort in each),
    )
    test = objective.test or mean_gap
    gap = first.gap(second, comparisons, test)
    other = first.gap(second, comparisons, worst_gap if test is mean_gap else mean_gap)
    if objective.gap:
        figures = replace(figures, objective=gap.estimate)
    return Headline(figures, gap, other, first.acceptance.over(second.acceptance, comparisons))

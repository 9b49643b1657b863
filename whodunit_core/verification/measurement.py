"""Figures of fitted models on held-out rows, pooled over folds and averaged over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.figures import Estimate, Figures, GroupFigures
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import Objective
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.intervals import around, defined, share_around
from whodunit_core.verification.means import LEAST_PEOPLE
from whodunit_core.verification.statistics import Sample, Statistic, Tally


@dataclass(frozen=True, eq=False)
class Outcome:
    """One model on one fold's rows. `cost` is NaN for a row without a counterfactual."""

    margins: Floats
    cost: Floats
    importance_shift: float = 0.0
    """The L1 distance from the starting model's feature importance."""


def observe(split: Split, model: Fitted, rows: Dataset, starting: Fitted) -> Outcome:
    recourse, shift = find_recourse(split, model, rows.values), 0.0
    if not split.config.traced.is_cost:
        shift = np.abs(model.importance(rows.values) - starting.importance(rows.values)).sum()
    return Outcome(recourse.margins, recourse.cost, shift)


def objective_of(objective: Objective, outcome: Outcome, groups: Ints) -> float:
    return objective.value(outcome.cost, groups) if objective.is_cost else outcome.importance_shift


@dataclass(frozen=True, eq=False)
class Measurement:
    splits: Sequence[Split]
    objective: Statistic
    accuracy: Statistic
    f1: Statistic
    auc: Statistic
    everyone: Tally
    sides: tuple[Tally, ...]

    @classmethod
    def of(cls, splits: Sequence[Split], outcomes: Sequence[Sequence[Outcome]]) -> "Measurement":
        """`outcomes` is by fold, then seed."""
        traced, folds = splits[0].config.traced, range(len(splits))

        def by_seed(chosen: Sequence[int]) -> list[Sample]:
            labels = np.concatenate([splits[fold].held_out.labels for fold in chosen])
            sides = np.concatenate([splits[fold].held_out.sides for fold in chosen])
            joined = map(_joined, zip(*(outcomes[fold] for fold in chosen), strict=True))
            return [
                Sample(labels, sides, each.margins, each.cost, objective_of(traced, each, sides))
                for each in joined
            ]

        samples = [by_seed(folds), *(by_seed([fold]) for fold in folds)]
        objective = Statistic.of(samples, lambda sample: sample.objective)
        if traced.gap and _fewest_people(splits, outcomes) < LEAST_PEOPLE:
            objective = objective._replace(pooled=np.nan)
        return cls(
            splits,
            objective,
            accuracy=Statistic.of(samples, Sample.accuracy),
            f1=Statistic.of(samples, Sample.f1),
            auc=Statistic.of(samples, Sample.auc),
            everyone=Tally.of(samples),
            sides=(Tally.of(samples, 0), Tally.of(samples, 1)),
        )

    def figures(self) -> Figures:
        everyone, names = self.everyone, self.splits[0].train.side_names
        return Figures(
            objective=around(*self.objective, averages=self._averages),
            mean_cost=around(*everyone.cost, least=0),
            rejected=_share(everyone.rejected, everyone.rows),
            no_recourse=_share(everyone.stuck, everyone.rejected_rows),
            f1=around(*self.f1, least=0, most=1),
            accuracy=_share(self.accuracy, everyone.rows),
            auc=around(*self.auc, least=0, most=1),
            rows=_count(everyone.rows),
            rejected_rows=_count(everyone.rejected_rows),
            no_recourse_rows=_count(everyone.stuck_rows),
            groups=tuple(map(_group, names, self.sides)),
        )

    def size_over(self, other: "Measurement") -> Estimate:
        """This objective's size minus the other's, paired by fold."""
        (mine, my_folds), (theirs, their_folds) = self._sizes(), other._sizes()
        return around(mine - theirs, my_folds - their_folds, averages=self._averages)

    def _sizes(self) -> tuple[float, Floats]:
        # Folds take the pooled sign; their own absolute values would be biased upwards.
        value, by_fold = self.objective
        return abs(value), by_fold * (-1 if value < 0 else 1)

    @property
    def _averages(self) -> bool:
        return not self.splits[0].config.traced.worst


def _group(name: str, side: Tally) -> GroupFigures:
    return GroupFigures(
        name=name,
        rows=_count(side.rows),
        rejected_rows=_count(side.rejected_rows),
        no_recourse_rows=_count(side.stuck_rows),
        acceptance=_share(side.accepted, side.rows),
        no_recourse=_share(side.stuck, side.rejected_rows),
        mean_cost=around(*side.cost, least=0),
        worst_cost=defined(side.worst_cost.pooled),
    )


def _share(share: Statistic, among: Statistic) -> Estimate:
    return share_around(*share, _count(among))


def _count(rows: Statistic) -> int:
    return round(rows.pooled)


def _fewest_people(splits: Sequence[Split], outcomes: Sequence[Sequence[Outcome]]) -> int:
    """The fewest people with a counterfactual in either group, under any seed."""
    persons = np.concatenate([split.held_out.persons for split in splits])
    groups = np.concatenate([split.held_out.sides for split in splits])
    found = [~np.isnan(_joined(parts).cost) for parts in zip(*outcomes, strict=True)]
    return min(len(np.unique(persons[rows & (groups == g)])) for rows in found for g in (0, 1))


def _joined(parts: Sequence[Outcome]) -> Outcome:
    return Outcome(
        np.concatenate([part.margins for part in parts]),
        np.concatenate([part.cost for part in parts]),
        float(np.mean([part.importance_shift for part in parts])),
    )

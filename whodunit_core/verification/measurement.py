"""Figures of fitted models on held-out rows, pooled over folds and averaged over seeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whodunit_core.model.crossfit import Split
from whodunit_core.model.interface import Fitted
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.estimates import Estimate, Figures, GroupFigures
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import Objective, objective_named
from whodunit_core.table.dataset import Dataset
from whodunit_core.uncertainty.auc import roc_auc
from whodunit_core.uncertainty.intervals import LEAST_PEOPLE, around, defined, share_around


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Some folds' held-out rows under one seed. `cost` is NaN for a row with no counterfactual."""

    labels: Bools
    sides: Ints
    members: Ints
    """Each row's group."""
    margins: Floats
    cost: Floats
    objective: float

    @property
    def accepted(self) -> Bools:
        return self.margins > 0

    def accuracy(self) -> float:
        return _ratio(np.sum(self.accepted == self.labels), len(self.labels))

    def f1(self) -> float:
        return _ratio(
            2 * np.sum(self.accepted & self.labels), self.accepted.sum() + self.labels.sum()
        )

    def auc(self) -> float:
        return roc_auc(self.margins, self.labels)


Samples = Sequence[Sequence[HeldOut]]
"""All folds together, then each alone; and for each of those, every seed."""


class Pooled(NamedTuple):
    pooled: float
    by_fold: Floats

    @classmethod
    def of(cls, samples: Samples, value: Callable[[HeldOut], float]) -> "Pooled":
        """A mean over seeds, so what is undefined for one seed is undefined."""
        means = np.mean([[value(sample) for sample in seeds] for seeds in samples], axis=1)
        return cls(float(means[0]), means[1:])


@dataclass(frozen=True, eq=False)
class Tally:
    """Among everyone, a side or a group. A rejected row is stuck if it has no counterfactual."""

    rows: Pooled
    rejected_rows: Pooled
    stuck_rows: Pooled
    rejected: Pooled
    accepted: Pooled
    stuck: Pooled
    cost: Pooled
    worst_cost: Pooled

    @classmethod
    def of(cls, samples: Samples, side: int | None = None, group: int | None = None) -> "Tally":
        tallies = [[_tally(each, side, group) for each in seeds] for seeds in samples]
        values = np.mean(tallies, axis=1)
        return cls(*(Pooled(float(column[0]), column[1:]) for column in values.T))


def _tally(sample: HeldOut, side: int | None, group: int | None) -> tuple[float, ...]:
    """In the order of the fields of `Tally`."""
    members = np.ones_like(sample.labels) if side is None else sample.sides == side
    members = members if group is None else sample.members == group
    costs = sample.cost[members]
    rows, rejected = len(costs), int(np.sum(members & ~sample.accepted))
    known = costs[~np.isnan(costs)]
    stuck = rejected - len(known)
    shares = _ratio(rejected, rows), _ratio(rows - rejected, rows), _ratio(stuck, rejected)
    mean, worst = (known.mean(), known.max()) if len(known) else (np.nan, np.nan)
    return rows, rejected, stuck, *shares, mean, worst


def _ratio(part: float | np.number, whole: float | np.number) -> float:
    return float(part / whole) if whole else np.nan


@dataclass(frozen=True, eq=False)
class Observation:
    """One model on one fold's rows. `cost` is NaN for a row without a counterfactual."""

    margins: Floats
    cost: Floats
    importance_shift: float = 0.0
    """The L1 distance from the starting model's feature importance."""


def observe(split: Split, model: Fitted, rows: Dataset, starting: Fitted) -> Observation:
    recourse, shift = find_recourse(split, model, rows.values), 0.0
    if not split.config.objective_term.is_cost:
        shift = np.abs(model.importance(rows.values) - starting.importance(rows.values)).sum()
    return Observation(recourse.margins, recourse.cost, shift)


def objective_of(objective: Objective, seen: Observation, groups: Ints) -> float:
    return objective.value(seen.cost, groups) if objective.is_cost else seen.importance_shift


@dataclass(frozen=True, eq=False)
class Measurement:
    splits: Sequence[Split]
    objective: Pooled
    accuracy: Pooled
    f1: Pooled
    auc: Pooled
    everyone: Tally
    sides: tuple[Tally, ...]
    by_group: tuple[Tally, ...]

    @classmethod
    def of(
        cls, splits: Sequence[Split], observed: Sequence[Sequence[Observation]]
    ) -> "Measurement":
        """`observed` is by fold, then seed."""
        traced, folds = objective_named(splits[0].config.objective), range(len(splits))

        def by_seed(chosen: Sequence[int]) -> list[HeldOut]:
            labels = np.concatenate([splits[fold].held_out.labels for fold in chosen])
            sides = np.concatenate([splits[fold].held_out.sides for fold in chosen])
            members = np.concatenate([splits[fold].held_out.members for fold in chosen])
            joined = map(_joined, zip(*(observed[fold] for fold in chosen), strict=True))
            return [
                HeldOut(
                    labels,
                    sides,
                    members,
                    each.margins,
                    each.cost,
                    objective_of(traced, each, sides),
                )
                for each in joined
            ]

        samples = [by_seed(folds), *(by_seed([fold]) for fold in folds)]
        objective = Pooled.of(samples, lambda sample: sample.objective)
        if traced.gap and _fewest_people(splits, observed) < LEAST_PEOPLE:
            objective = objective._replace(pooled=np.nan)
        return cls(
            splits,
            objective,
            accuracy=Pooled.of(samples, HeldOut.accuracy),
            f1=Pooled.of(samples, HeldOut.f1),
            auc=Pooled.of(samples, HeldOut.auc),
            everyone=Tally.of(samples),
            sides=(Tally.of(samples, 0), Tally.of(samples, 1)),
            by_group=tuple(
                Tally.of(samples, group=at) for at in range(len(splits[0].train.many_groups))
            ),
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
            by_group=tuple(map(_group, self.splits[0].train.many_groups, self.by_group)),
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
        return not self.splits[0].config.objective_term.worst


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


def _share(share: Pooled, among: Pooled) -> Estimate:
    return share_around(*share, _count(among))


def _count(rows: Pooled) -> int:
    return round(rows.pooled)


def _fewest_people(splits: Sequence[Split], observed: Sequence[Sequence[Observation]]) -> int:
    """The fewest people with a counterfactual in either group, under any seed."""
    persons = np.concatenate([split.held_out.persons for split in splits])
    groups = np.concatenate([split.held_out.sides for split in splits])
    found = [~np.isnan(_joined(parts).cost) for parts in zip(*observed, strict=True)]
    return min(len(np.unique(persons[rows & (groups == g)])) for rows in found for g in (0, 1))


def _joined(parts: Sequence[Observation]) -> Observation:
    return Observation(
        np.concatenate([part.margins for part in parts]),
        np.concatenate([part.cost for part in parts]),
        float(np.mean([part.importance_shift for part in parts])),
    )

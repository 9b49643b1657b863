"""Figures of fitted models on held-out rows, pooled over folds and averaged over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.figures import Estimate, Figures, GroupFigures
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.recourse.methods import find_recourse
from whodunit_core.recourse.objectives import Objective
from whodunit_core.table.dataset import Dataset
from whodunit_core.verification.intervals import around, defined, share_around
from whodunit_core.verification.means import LEAST_PEOPLE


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
    """Each statistic on all folds' held-out rows together, and on each fold's."""

    splits: Sequence[Split]
    pooled: "pd.Series[float]"
    by_fold: pd.DataFrame

    @classmethod
    def of(cls, splits: Sequence[Split], outcomes: Sequence[Sequence[Outcome]]) -> "Measurement":
        """`outcomes` is by fold, then seed. What is undefined for one seed is undefined."""
        objective = splits[0].config.traced

        def statistics(folds: Sequence[int]) -> "pd.Series[float]":
            labels = np.concatenate([splits[fold].held_out.labels for fold in folds])
            groups = np.concatenate([splits[fold].held_out.sides for fold in folds])
            by_seed = [
                _statistics(objective, labels, groups, _joined(parts))
                for parts in zip(*(outcomes[fold] for fold in folds), strict=True)
            ]
            return pd.Series(np.mean([list(seed.values()) for seed in by_seed], 0), by_seed[0])

        folds = range(len(splits))
        pooled = statistics(folds)
        if objective.gap and _fewest_people(splits, outcomes) < LEAST_PEOPLE:
            pooled["objective"] = np.nan
        return cls(splits, pooled, pd.DataFrame([statistics([fold]) for fold in folds]))

    def figures(self) -> Figures:
        names = self.splits[0].train.side_names
        return Figures(
            objective=around(
                self.pooled["objective"], self._folds("objective"), averages=self._averages
            ),
            mean_cost=self._cost("all"),
            rejected=self._share("all rejected", "all rows"),
            no_recourse=self._share("all stuck", "all rejected rows"),
            f1=around(self.pooled["f1"], self._folds("f1"), least=0, most=1),
            accuracy=self._share("accuracy", "all rows"),
            auc=around(self.pooled["auc"], self._folds("auc"), least=0, most=1),
            rows=self._count("all rows"),
            rejected_rows=self._count("all rejected rows"),
            no_recourse_rows=self._count("all stuck rows"),
            groups=tuple(self._group(str(number), name) for number, name in enumerate(names)),
        )

    def size_over(self, other: "Measurement") -> Estimate:
        """This objective's size minus the other's, paired by fold."""
        (mine, my_folds), (theirs, their_folds) = self._sizes(), other._sizes()
        return around(mine - theirs, my_folds - their_folds, averages=self._averages)

    def _sizes(self) -> tuple[float, Floats]:
        # Folds take the pooled sign; their own absolute values would be biased upwards.
        value = self.pooled["objective"]
        return abs(value), self._folds("objective") * (-1 if value < 0 else 1)

    @property
    def _averages(self) -> bool:
        return not self.splits[0].config.traced.worst

    def _group(self, key: str, name: str) -> GroupFigures:
        return GroupFigures(
            name=name,
            rows=self._count(f"{key} rows"),
            rejected_rows=self._count(f"{key} rejected rows"),
            no_recourse_rows=self._count(f"{key} stuck rows"),
            acceptance=self._share(f"{key} accepted", f"{key} rows"),
            no_recourse=self._share(f"{key} stuck", f"{key} rejected rows"),
            mean_cost=self._cost(key),
            worst_cost=defined(self.pooled[f"{key} worst cost"]),
        )

    def _cost(self, key: str) -> Estimate:
        return around(self.pooled[f"{key} cost"], self._folds(f"{key} cost"), least=0)

    def _share(self, name: str, among: str) -> Estimate:
        return share_around(self.pooled[name], self._folds(name), self._count(among))

    def _count(self, name: str) -> int:
        return round(self.pooled[name])

    def _folds(self, name: str) -> Floats:
        return self.by_fold[name].to_numpy()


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


def _statistics(
    objective: Objective, labels: Bools, groups: Ints, outcome: Outcome
) -> dict[str, float]:
    accepted, has_both = outcome.margins > 0, labels.any() and not labels.all()
    statistics = {
        "objective": objective_of(objective, outcome, groups),
        "accuracy": _ratio(np.sum(accepted == labels), len(labels)),
        "f1": _ratio(2 * np.sum(accepted & labels), accepted.sum() + labels.sum()),
        "auc": roc_auc_score(labels, outcome.margins) if has_both else np.nan,
    }
    for key, members in (("all", np.ones_like(labels)), ("0", groups == 0), ("1", groups == 1)):
        costs = outcome.cost[members]
        rows, rejected = len(costs), int(np.sum(members & ~accepted))
        known = costs[~np.isnan(costs)]
        stuck = rejected - len(known)
        statistics |= {
            f"{key} rows": rows,
            f"{key} rejected rows": rejected,
            f"{key} stuck rows": stuck,
            f"{key} rejected": _ratio(rejected, rows),
            f"{key} accepted": _ratio(rows - rejected, rows),
            f"{key} stuck": _ratio(stuck, rejected),
            f"{key} cost": known.mean() if len(known) else np.nan,
            f"{key} worst cost": known.max() if len(known) else np.nan,
        }
    return statistics


def _ratio(part: float | np.number, whole: float | np.number) -> float:
    return float(part / whole) if whole else np.nan

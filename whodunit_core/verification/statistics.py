"""Statistics of models on held-out rows, for all folds together and for each alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import mannwhitneyu

from whodunit_core.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Sample:
    """Some folds' held-out rows under one seed. `cost` is NaN for a row with no counterfactual."""

    labels: Bools
    sides: Ints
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
        """By Mann and Whitney's count: scikit-learn's checks would cost more than the refits."""
        good, bad = self.margins[self.labels], self.margins[~self.labels]
        if not (len(good) and len(bad)):
            return np.nan
        return float(mannwhitneyu(good, bad, method="asymptotic").statistic / len(good) / len(bad))


Samples = Sequence[Sequence[Sample]]
"""All folds together, then each alone; and for each of those, every seed."""


class Statistic(NamedTuple):
    pooled: float
    by_fold: Floats

    @classmethod
    def of(cls, samples: Samples, value: Callable[[Sample], float]) -> "Statistic":
        """A mean over seeds, so what is undefined for one seed is undefined."""
        means = np.mean([[value(sample) for sample in seeds] for seeds in samples], axis=1)
        return cls(float(means[0]), means[1:])


@dataclass(frozen=True, eq=False)
class Tally:
    """Among everyone, or one side. A rejected row is stuck if it has no counterfactual."""

    rows: Statistic
    rejected_rows: Statistic
    stuck_rows: Statistic
    rejected: Statistic
    accepted: Statistic
    stuck: Statistic
    cost: Statistic
    worst_cost: Statistic

    @classmethod
    def of(cls, samples: Samples, side: int | None = None) -> "Tally":
        values = np.mean([[_tally(each, side) for each in seeds] for seeds in samples], axis=1)
        return cls(*(Statistic(float(column[0]), column[1:]) for column in values.T))


def _tally(sample: Sample, side: int | None) -> tuple[float, ...]:
    """In the order of the fields of `Tally`."""
    members = np.ones_like(sample.labels) if side is None else sample.sides == side
    costs = sample.cost[members]
    rows, rejected = len(costs), int(np.sum(members & ~sample.accepted))
    known = costs[~np.isnan(costs)]
    stuck = rejected - len(known)
    shares = _ratio(rejected, rows), _ratio(rows - rejected, rows), _ratio(stuck, rejected)
    mean, worst = (known.mean(), known.max()) if len(known) else (np.nan, np.nan)
    return rows, rejected, stuck, *shares, mean, worst


def _ratio(part: float | np.number, whole: float | np.number) -> float:
    return float(part / whole) if whole else np.nan

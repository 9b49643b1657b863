"""Start every before-and-after figure at the audit's headline, so that no quantity has two.

Refits are paired with starting models of their own seeds, whose figures lie a little apart from the
headline's. A refit's figure is therefore given as the headline's plus its paired change.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from whodunit_core.figures import Figures, GroupFigures
from whodunit_core.verification.measurement import Measurement
from whodunit_core.verification.statistics import Statistic, Tally


@dataclass(frozen=True, eq=False)
class Start(Measurement):
    """The starting models, as the headline states them."""

    measured: Measurement
    headline: Figures | None

    @classmethod
    def at(cls, measured: Measurement, headline: Figures | None) -> Self:
        moved = _anchored(measured, measured, headline)
        return cls(**vars(moved), measured=measured, headline=headline)

    def figures(self) -> Figures:
        return self.headline or super().figures()

    def followed_by(self, refitted: Measurement) -> Measurement:
        return _anchored(refitted, self.measured, self.headline)


def _anchored(now: Measurement, start: Measurement, stated: Figures | None) -> Measurement:
    """`now`, moved as far as `start` lies from what is `stated`."""
    if stated is None:
        return now
    everyone = replace(
        _tally(now.everyone, start.everyone, stated),
        rejected=_share(now.everyone.rejected, start.everyone.rejected, stated.rejected.value),
    )
    sides = tuple(
        replace(
            _tally(side, first, group),
            accepted=_share(side.accepted, first.accepted, group.acceptance.value),
            worst_cost=_moved(side.worst_cost, first.worst_cost, group.worst_cost),
        )
        for side, first, group in zip(now.sides, start.sides, stated.groups, strict=False)
    )
    return replace(
        now,
        objective=_moved(now.objective, start.objective, stated.objective.value, least=-np.inf),
        accuracy=_share(now.accuracy, start.accuracy, stated.accuracy.value),
        f1=_share(now.f1, start.f1, stated.f1.value),
        auc=_share(now.auc, start.auc, stated.auc.value),
        everyone=everyone,
        sides=sides or now.sides,
    )


def _tally(now: Tally, start: Tally, stated: Figures | GroupFigures) -> Tally:
    return replace(
        now,
        cost=_moved(now.cost, start.cost, stated.mean_cost.value),
        stuck=_share(now.stuck, start.stuck, stated.no_recourse.value),
        rejected_rows=_moved(now.rejected_rows, start.rejected_rows, stated.rejected_rows),
        stuck_rows=_moved(now.stuck_rows, start.stuck_rows, stated.no_recourse_rows),
    )


def _share(now: Statistic, start: Statistic, stated: float | None) -> Statistic:
    return _moved(now, start, stated, most=1)


def _moved(
    now: Statistic, start: Statistic, stated: float | None, least: float = 0, most: float = np.inf
) -> Statistic:
    if stated is None or np.isnan(shift := stated - start.pooled):
        return now
    # A model that rejects nobody, or leaves nobody stuck, must read as exactly that.
    pooled = now.pooled if now.pooled in (least, most) else np.clip(now.pooled + shift, least, most)
    return Statistic(float(pooled), now.by_fold + shift)

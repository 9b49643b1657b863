"""Start every before-and-after figure at the audit's headline, so that no quantity has two.

Refits are paired with starting models of their own seeds, whose figures lie a little apart from the
headline's. A refit's figure is therefore given as the headline's plus its paired change.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from whodunit_core.figures import Figures
from whodunit_core.verification.measurement import Measurement


@dataclass(frozen=True, eq=False)
class Start(Measurement):
    """The starting models, as the headline states them."""

    shift: "pd.Series[float]"
    headline: Figures | None

    @classmethod
    def at(cls, measured: Measurement, headline: Figures | None) -> Self:
        stated = pd.Series(_statistics(headline) if headline else {}, dtype=float)
        shift = (stated.reindex(measured.pooled.index) - measured.pooled).fillna(0)
        moved = _moved(measured, shift)
        return cls(moved.splits, moved.pooled, moved.by_fold, shift, headline)

    def figures(self) -> Figures:
        return self.headline or super().figures()

    def followed_by(self, refitted: Measurement) -> Measurement:
        return _moved(refitted, self.shift)


def _moved(measured: Measurement, shift: "pd.Series[float]") -> Measurement:
    names = shift.index
    is_share = ~names.str.endswith(("objective", "cost", "rows"))
    pooled = (measured.pooled + shift).clip(
        np.where(names == "objective", -np.inf, 0), np.where(is_share, 1, np.inf)
    )
    # A model that rejects nobody, or leaves nobody stuck, must read as exactly that.
    is_exact = (measured.pooled == 0) | (is_share & (measured.pooled == 1))
    pooled = pooled.mask(is_exact & (names != "objective"), measured.pooled)
    return replace(measured, pooled=pooled, by_fold=measured.by_fold + shift)


def _statistics(figures: Figures) -> dict[str, float | None]:
    """Under the names that `Measurement` gives them."""
    stated = {name: getattr(figures, name).value for name in ("objective", "f1", "accuracy", "auc")}
    stated["all rejected"] = figures.rejected.value
    for key, each in (("all", figures), *enumerate(figures.groups)):
        stated |= {
            f"{key} cost": each.mean_cost.value,
            f"{key} stuck": each.no_recourse.value,
            f"{key} rejected rows": each.rejected_rows,
            f"{key} stuck rows": each.no_recourse_rows,
        }
    for key, side in enumerate(figures.groups):
        stated |= {f"{key} accepted": side.acceptance.value, f"{key} worst cost": side.worst_cost}
    return stated

"""How far a row's best matches stand above the crowd of its other matches.

A match's *lead* is its likeness less that of the row's next-best matches. A row in a natural crowd
of look-alikes has many equal matches and so no lead; a copy has a few that stand out. The best of
many chance matches follows a Gumbel distribution, which is fitted to the table's own leads.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import gumbel_r

from whodunit_core.arrays import Floats, Ints
from whodunit_core.suspicion.rows.likeness import KEPT, Matches

TWINS = 5
"""A row's first matches may be twins; those after them are its crowd."""
SHIFTS = np.array([2.5, 4.0, 6.0, 9.0, 14.0, 24.0])
"""How far a twin's typical lead lies above the usual one, in the usual one's scale."""
LEAD_GRID = np.concatenate([np.arange(0, 12, 0.5), np.arange(12, 40, 2.0)])
NARROWEST = 0.25
RIVALS = 3
ALLOWANCE = 2.0
"""In the usual leads' scale. With none, natural crowds of one label would pass for poison."""


@dataclass(frozen=True)
class UsualLeads:
    centre: float
    scale: float

    @classmethod
    def of(cls, leads: Floats) -> "UsualLeads":
        """Fitted to quantiles that a few twins do not move."""
        shares = [0.3, 0.85]
        (low, high), (first, second) = np.quantile(leads, shares), gumbel_r.ppf(shares)
        scale = max((high - low) / (second - first), NARROWEST)
        return cls(low - scale * first, scale)

    def bins(self, leads: Floats) -> Ints:
        """Each lead's place in `LEAD_GRID`."""
        return nearest(LEAD_GRID, (leads - self.centre) / self.scale)


def crowd(likeness: Floats) -> Floats:
    """The likeness of a row's next-best matches; NaN if it has too few."""
    level = likeness[:, TWINS:].mean(axis=1)
    return np.where(np.isfinite(level), level, np.nan)


def leads_over(level: Floats, likeness: Floats) -> Floats:
    return np.nan_to_num(likeness[:, :TWINS] - level[:, None], neginf=0.0)


def honest_crowd(matches: Matches, own_chance: Floats) -> Floats:
    """As `crowd`, but a row with many copies cannot pass them off as its natural crowd.

    Where the models expect both labels, a natural crowd holds both. So it can stand only a little
    above the row's best matches of the other label, and more as those grow unlikely.
    """
    level = crowd(matches.likeness)
    scale = UsualLeads.of(leads_over(level, matches.likeness)[:, 0]).scale
    rarity = np.log(RIVALS / (KEPT * (1 - own_chance))).clip(min=0)
    rivals = matches.other_label_likeness[:, :RIVALS].mean(axis=1)
    ceiling = np.where(np.isfinite(rivals), rivals + scale * (rarity + ALLOWANCE), np.inf)
    return np.minimum(level, ceiling)


def twin_ratio(lead: Floats, shift: Floats) -> Floats:
    """How much likelier a lead of `LEAD_GRID` is for a twin than for a chance match."""
    return np.exp(gumbel_r.logpdf(lead, shift, 1 + shift / 4) - gumbel_r.logpdf(lead))


def nearest(grid: Floats, values: Floats) -> Ints:
    return np.searchsorted((grid[1:] + grid[:-1]) / 2, values)

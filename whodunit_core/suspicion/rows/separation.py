"""How far a row's best matches stand above its next-best ones, which are its background.

A row among natural look-alikes has many equally good matches, and so no separation; a copy has a
few that stand out.
"""

import numpy as np

from whodunit_core.arrays import Floats

CANDIDATES = 5
"""A row's first matches may be its twins; those after them are its background."""


def background(likeness: Floats) -> Floats:
    """The mean likeness of a row's next-best matches; NaN if it has too few."""
    level = likeness[..., CANDIDATES:].mean(axis=-1)
    return np.where(np.isfinite(level), level, np.nan)


def separation(likeness: Floats, level: Floats) -> Floats:
    """Zero where a row has too few matches to tell."""
    return np.nan_to_num(likeness - level, neginf=0.0)

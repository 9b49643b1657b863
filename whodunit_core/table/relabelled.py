"""Outcomes that a corrected table gives by name, because no one value stands for them."""

import numpy as np
import pandas as pd

from whodunit_core.arrays import Bools


def relabelled_as(names: pd.Series, outcome: str) -> Bools:
    """An outcome of several values names them by how common they are, which a correction alters."""
    codes, distinct = pd.factorize(names.str.lstrip("'"))
    wanted = set(outcome.split(" or "))
    return np.array([set(name.split(" or ")) == wanted for name in distinct], bool)[codes]

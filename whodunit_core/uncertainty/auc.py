"""The area under the ROC curve."""

import numpy as np

from whodunit_core.records.arrays import Bools, Floats


def roc_auc(scores: Floats, target: Bools) -> float:
    """By Mann and Whitney's count, or NaN if a side is empty.

    scikit-learn's spends ten times as long on checking its input.
    """
    misses, hits = np.sort(scores[~target]), np.sort(scores[target])
    if not (len(hits) and len(misses)):
        return np.nan
    below = np.searchsorted(misses, hits) + np.searchsorted(misses, hits, "right")
    return float(below.sum() / (2 * len(hits) * len(misses)))

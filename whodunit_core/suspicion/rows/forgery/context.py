"""What a first round of weighing says about the rows round each row, for a second round to use."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from whodunit_core.arrays import Floats, Ints
from whodunit_core.suspicion.rows.forgery.inputs import Inputs
from whodunit_core.suspicion.rows.likeness import NO_ROW
from whodunit_core.suspicion.rows.regression import evenly, in_chunks

RIDGE = 0.3
FEW_SUSPECTS = 5.0
"""What the suspects have in common is shrunk as if so many more of them were ordinary."""


def context(inputs: Inputs, log_odds: Floats, cited: Sequence[Ints]) -> Floats:
    """For each row: how suspect its label's rows are, and the other label's; how much it resembles
    its label's suspects; and how suspect the rows are that each kind of evidence cites.
    """
    chance, side = expit(log_odds), inputs.labels.astype(np.intp)
    share = np.bincount(side, chance, 2) / np.bincount(side, None, 2).clip(1)
    level = logit(share.clip(1e-4, 0.99)) / 2 + 2
    parts = [level[side], level[1 - side], _resemblance(inputs, chance)]
    for rows in cited:
        theirs = 3 * chance[rows] * (rows != NO_ROW)
        parts += [theirs[:, 0], theirs.mean(axis=1)]
    return np.column_stack(parts).astype(np.float32)


def _resemblance(inputs: Inputs, chance: Floats) -> Floats:
    """A linear discriminant between this table's suspects and its other rows.

    One forger's rows share their flaws, so the plainest of them teach what to look for in the rest,
    even if no weight was ever fitted on that kind of forgery.
    """
    some = evenly(len(chance))
    slopes, offsets = np.zeros((2, inputs.measures.shape[1])), np.zeros(2)
    for label in np.unique(inputs.labels[some]).astype(int):
        own = inputs.labels[some] == label
        points, suspect = inputs.standing(some)[own], chance[some][own].clip(max=0.999)
        usual = np.average(points, axis=0, weights=1 - suspect)
        scatter = np.cov(points.T, aweights=1 - suspect, ddof=0) + RIDGE * np.eye(len(usual))
        shift = suspect @ (points - usual) / (suspect.sum() + FEW_SUSPECTS)
        slopes[label] = np.linalg.solve(scatter, shift)
        offsets[label] = (usual + shift / 2) @ slopes[label]
    log_ratios = in_chunks(lambda rows: inputs.standing(rows) @ slopes.T, len(chance))
    unfavourable, favourable = (log_ratios - offsets).T
    return np.arcsinh(np.where(inputs.labels, favourable, unfavourable) / 2)

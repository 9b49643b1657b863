"""Where a model's trees part the rows, in the table's own units, whatever pipeline they sit in."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.model.ensemble import LEAF, Ensemble
from whodunit_core.model.trees import Trees
from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.recourse.probing import coarse_stops
from whodunit_core.recourse.problem import Problem

SWEPT_ROWS = 3
MOST_THRESHOLDS = 255
"""For each input. A forest can have one between every two rows."""
FINEST = 1e-6
"""In standard deviations: about what float32 can tell apart."""


@dataclass(frozen=True, eq=False)
class Edges:
    """The stops: each level, and the permitted values on either side of each threshold.

    They are ordered by column and then by value.
    """

    columns: Ints
    values: Floats
    inputs: Floats
    """(stops, inputs): what the trees read there. Only the inputs of the stop's column count."""
    owners: Ints
    """The column that each input comes from; -1 if no plan can change it."""


def find_edges(problem: Problem, model: Trees) -> Edges | None:
    """None if the trees read something that comes from several columns, such as a ratio."""
    ensemble, known = model.ensemble, problem.training_values
    columns, values = _without_codes(problem, *coarse_stops(problem))
    if not len(columns):
        return None
    rows = known[np.linspace(0, len(known) - 1, SWEPT_ROWS).astype(int)]
    swept = model.inputs(np.vstack([_with(row, columns, values) for row in rows]))
    swept = np.nan_to_num(swept, nan=np.inf).reshape(SWEPT_ROWS, len(columns), -1)
    own = np.nan_to_num(model.inputs(rows), nan=np.inf)
    stop, moved = np.nonzero((swept != own[:, None]).any(0) & _is_read(ensemble))
    owners = np.full(ensemble.inputs, -1)
    owners[moved] = columns[stop]
    is_owned = owners == columns[:, None]
    if (owners[moved] != columns[stop]).any() or ((swept != swept[0]) & is_owned).any():
        return None

    is_number = ~problem.space.is_category[columns]
    ends = np.diff(columns, prepend=-1, append=-1) != 0
    kept = (ends[:-1] | ends[1:] | ~is_number) & is_owned.any(1)
    read, threshold = _thresholds(ensemble)
    within = ~ends[1:-1, None] & (is_owned & is_number[:, None])[1:, read]
    is_below = swept[0][:, read] <= threshold
    before, crossed = np.nonzero(within & (is_below[:-1] != is_below[1:]))
    around = np.column_stack([before, before + 1])
    sides = _narrowed(
        problem, model, owners[read[crossed]], read[crossed], threshold[crossed], values[around]
    )
    stops = np.r_[columns[kept], columns[around].ravel()], np.r_[values[kept], sides.ravel()]
    columns, values = _without_codes(problem, *np.unique(np.column_stack(stops), axis=0).T)
    if not len(columns):
        return None
    return Edges(columns, values, model.inputs(_with(rows[0], columns, values)), owners)


def _without_codes(problem: Problem, columns: np.ndarray, values: Floats) -> tuple[Ints, Floats]:
    kept = np.ones(len(columns), bool)
    for column, code in problem.space.schema.codes:
        kept &= (columns != column) | (values != code)
    return columns[kept].astype(np.intp), values[kept]


def _with(row: Floats, columns: Ints, values: Floats) -> Floats:
    return np.where(np.arange(len(row)) == columns[:, None], values[:, None], row)


def _is_read(ensemble: Ensemble) -> np.ndarray:
    return np.isin(np.arange(ensemble.inputs), ensemble.feature)


def _thresholds(ensemble: Ensemble) -> tuple[Ints, Floats]:
    """Inputs and their thresholds. An exception has one on either side."""
    is_split = (ensemble.feature != LEAF) & np.isfinite(ensemble.threshold)
    excepted, at = ensemble.feature.repeat(np.diff(ensemble.exception_starts)), ensemble.exceptions
    read = np.r_[ensemble.feature[is_split], excepted, excepted]
    thresholds = np.r_[ensemble.threshold[is_split], at, np.nextafter(at, -np.inf)]
    each = [np.unique(thresholds[read == place]) for place in range(ensemble.inputs)]
    each = [found[:: len(found) // (MOST_THRESHOLDS + 1) + 1] for found in each]
    return np.arange(ensemble.inputs).repeat(list(map(len, each))), np.concatenate(each)


def _narrowed(
    problem: Problem, model: Trees, columns: Ints, read: Ints, thresholds: Floats, around: Floats
) -> Floats:
    """(thresholds, 2): from values on either side of each to the nearest that are permitted.

    Each round tries a straight line's answer, which ends it for a scaled column, and the middle.
    """
    ticks, row = problem.space.ticks[columns], problem.training_values[0]
    finest = np.ceil(FINEST * problem.space.scale[columns] * ticks)
    around = np.round(around * ticks[:, None])

    def excess(among: Ints, tried: Floats) -> Floats:
        each = among.repeat(tried.shape[1])
        inputs = model.inputs(_with(row, columns[each], tried.ravel() / ticks[each]))
        return (inputs[np.arange(len(each)), read[each]] - thresholds[each]).reshape(tried.shape)

    among = np.flatnonzero(np.diff(around)[:, 0] > finest)
    at_ends = excess(among, around[among]) if len(among) else around
    while len(among):
        low, high = around[among].T
        with np.errstate(all="ignore"):
            share = np.nan_to_num(at_ends[:, 0] / (at_ends[:, 0] - at_ends[:, 1])).clip(0, 1)
        guess = np.floor(low + share * (high - low) - (finest[among] - 1) / 2)
        tried = np.column_stack([guess, guess + finest[among], (low + high) // 2])
        tried = np.sort(tried.clip(low[:, None], high[:, None]))
        found = np.column_stack([at_ends[:, 0], excess(among, tried), at_ends[:, 1]])
        pair = ((found <= 0) != (found[:, :1] <= 0)).argmax(1)[:, None] + [-1, 0]
        around[among] = np.take_along_axis(np.column_stack([low, tried, high]), pair, 1)
        width = np.diff(around[among])[:, 0]
        is_open = (width > finest[among]) & (width < high - low)
        among, at_ends = among[is_open], np.take_along_axis(found, pair, 1)[is_open]
    return around / ticks[:, None]

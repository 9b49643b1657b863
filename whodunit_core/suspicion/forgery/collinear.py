"""Three rows on a straight line: a blend of two rows, or a step that was carried further.

Rows are compared within blocks of near ones. For each row and each of its nearest, the angles give
the best third row, on either side. Each such triple is then checked cell by cell, to the column's
precision, and its strength is the log of how much better a line explains the cells than chance.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.runtime import checkpoint, side_by_side
from whodunit_core.runtime.compiling import kernel
from whodunit_core.suspicion.design import evenly, in_chunks
from whodunit_core.suspicion.forgery.evidence import Evidence
from whodunit_core.suspicion.matching import NO_ROW

INDEX_BITS = 12
MOST_PAIRS, SMALLEST_BLOCK = 50_000_000, 128
"""Blocks shrink as the table grows, to keep the number of pairs down."""
TASKS = 16
NEAREST = 16
MOST_COLUMNS = 32
FINEST = 1e-5
"""No precision is taken to be finer than this share of a column's spread."""
OFF_THE_LINE = 0.15
"""The share of cells that leave the line though their rows were made on it."""
WORTH_SAYING = 3.0
BETWEEN, LED_TO, BEYOND, ANCHOR = range(4)


class Collinear(Evidence):
    name = "line"
    title = "On a line with two others"
    measures = ("any", "between", "on the way", "beyond", "anchor")
    cites = 2

    def measure(self) -> list[Floats]:
        dataset, count = self.rows.dataset, len(self.rows)
        steps = np.array([10.0**-feature.decimals for feature in dataset.features])
        steps = np.maximum(steps, FINEST * self.rows.spread)
        fineness = np.where(dataset.is_category, 0, self.rows.spread / steps)
        self._columns = np.argsort(-fineness, kind="stable")[:MOST_COLUMNS]
        self._columns = self._columns[fineness[self._columns] > 0]
        strength, others = np.zeros((count, 4)), np.full((count, 4, 2), NO_ROW, np.int32)
        if len(self._columns) > 1:
            cells = dataset.amounts[:, self._columns] / steps[self._columns]
            points = _whitened(cells)
            job = _Points(
                cells,
                points,
                _ties(cells),
                self.rows.sign,
                self.rows.standard_margin,
                dataset.persons,
            )
            size = np.clip(MOST_PAIRS // count, SMALLEST_BLOCK, 2**INDEX_BITS)
            blocks = _blocks(points, np.arange(count), size)
            shares = [blocks[start::TASKS] for start in range(min(TASKS, len(blocks)))]
            searches = side_by_side(partial(_search, job), shares)
            for share, found in zip(shares, searches, strict=True):
                strength[np.concatenate(share)], others[np.concatenate(share)] = found
        self._role = strength[:, :ANCHOR].argmax(axis=1)
        self.cited = others[np.arange(count), self._role]
        return [strength[:, :ANCHOR].max(axis=1), *strength.T]

    def reason(self, row: int) -> str:
        if self.values[row, 0] < WORTH_SAYING:
            return ""
        rows, (first, second) = self.rows, self.cited[row]
        is_end = self._role[row] == BEYOND
        start, middle, end = (first, second, row) if is_end else (first, row, second)
        cells = rows.dataset.amounts[np.ix_(np.array([start, middle, end]), self._columns)]
        with np.errstate(all="ignore"):
            shares = (cells[1] - cells[0]) / (cells[2] - cells[0])
        usual = np.median(shares[np.isfinite(shares)])
        examples = "; ".join(
            f"{rows.dataset.features[at].name}: "
            + " → ".join(rows.show(each, at) for each in (start, middle, end))
            for at in self._columns[np.argsort(np.abs(shares - usual), kind="stable")[:2]]
        )
        where = "Continues the straight line" if is_end else "Lies on the straight line"
        return f"{where} from row {rows.number(first)} to row {rows.number(second)} ({examples})."


@dataclass(frozen=True, eq=False)
class _Points:
    cells: Floats
    """In units of each column's last digit."""
    points: Floats
    ties: Floats
    sign: Floats
    standard_margin: Floats
    persons: Ints


def _whitened(cells: Floats) -> Floats:
    """Lines stay straight, and no column counts twice. Coarse columns count for less."""
    known = np.ma.masked_invalid(cells[evenly(len(cells))])
    scale = np.hypot(known.std(axis=0).filled(0.0), 2.0)
    centre = known.mean(axis=0).filled(0.0)

    def standard(rows: slice) -> Floats:
        return np.nan_to_num((cells[rows] - centre) / scale)

    sizes, axes = np.linalg.eigh(np.cov(standard(evenly(len(cells))).T) + np.diag(4 / scale**2))
    axes /= np.sqrt(sizes + 0.1)
    return in_chunks(lambda rows: (standard(rows) @ axes).astype(np.float32), len(cells))


def _ties(cells: Floats) -> Floats:
    """The share of its column that each cell equals; negative at the column's least or most."""
    ties = np.empty(cells.shape, np.float32)
    for column, each in enumerate(cells.T):
        checkpoint()
        values, place, counts = np.unique(each, return_inverse=True, return_counts=True)
        at_bound = (values == values[0]) | (values == np.fmax.reduce(values))
        ties[:, column] = (np.where(at_bound, -counts, counts) / len(each))[place]
    return ties


def _blocks(points: Floats, rows: Ints, size: int) -> list[Ints]:
    """Halve the rows along their widest axis, until each part has at most `size`."""
    if len(rows) <= size:
        return [rows]
    checkpoint()
    axis = points[rows[evenly(len(rows), 200)]].var(axis=0).argmax()
    halves = np.array_split(rows[np.argsort(points[rows, axis], kind="stable")], 2)
    return [block for half in halves for block in _blocks(points, half, size)]


def _search(job: _Points, blocks: list[Ints]) -> tuple[Floats, Ints]:
    strengths, others = [], []
    for rows in blocks:
        checkpoint()
        points = job.points[rows] - job.points[rows].mean(axis=0)
        distances = points @ points.T
        triples = np.empty((2 * NEAREST * len(rows), 3), np.int32)
        persons = job.persons[rows].astype(np.int64)
        _to_squared_distances(distances, distances.diagonal().copy(), persons)
        made = _straightest(distances, np.zeros(distances.shape, distances.dtype), triples)
        found = np.zeros((len(rows), 4)), np.full((len(rows), 4, 2), NO_ROW, np.int32)
        sides = job.sign[rows], job.standard_margin[rows]
        _weigh(triples[:made], job.cells[rows], job.ties[rows], *sides, *found)
        strengths.append(found[0])
        others.append(np.where(found[1] == NO_ROW, NO_ROW, rows[found[1]]))
    return np.concatenate(strengths), np.concatenate(others)


@kernel(_nrt=False)
def _to_squared_distances(products: Floats, norms: Floats, persons: Ints) -> None:
    """In place. Rows of one person get the distance zero, which the search passes over."""
    for i in range(len(norms)):
        for j in range(len(norms)):
            distance = norms[i] + norms[j] - np.float32(2) * products[i, j]
            apart = (persons[i] != persons[j]) & (distance > np.float32(1e-4))
            products[i, j] = distance if apart else np.float32(0)


@kernel(error_model="numpy", fastmath=True, _nrt=False)
def _straightest(distances: Floats, inverse: Floats, triples: Ints) -> int:
    """Write triples of (end, middle, end), and return how many. `inverse` comes as zeros.

    A positive float's bits sort as it does. With a row's index in their last places, the least of
    them gives the best row, in a loop that vectorises.
    """
    count, mask = len(distances), np.int32(2**INDEX_BITS - 1)
    for i in range(count):
        for j in range(count):
            if distances[i, j] > 0:
                inverse[i, j] = np.float32(1) / np.sqrt(distances[i, j] + np.float32(0.01))
    made = 0
    for row in range(count):
        own, own_inverse, last = distances[row], inverse[row], np.int32(mask)
        for _ in range(NEAREST):
            least = np.int32(2**31 - 1)
            for j in range(count):
                key = np.int32((np.float32(own[j]).view(np.int32) & ~mask) | np.int32(j))
                least = min(least, key if key > last else np.int32(2**31 - 1))
            if least == 2**31 - 1:
                break
            last, near = least, least & mask
            theirs, their_inverse = distances[near], inverse[near]
            step, half = own[near], np.float32(0.5) * own_inverse[near]
            between = beyond = np.int32(2**31 - 1)
            for j in range(count):
                # One plus the cosine of the angle at the middle row.
                bend = np.float32(1.01) + (step + own[j] - theirs[j]) * own_inverse[j] * half
                key = np.int32((np.float32(bend).view(np.int32) & ~mask) | np.int32(j))
                between = min(between, key)
                bend = np.float32(1.01) + (step + theirs[j] - own[j]) * their_inverse[j] * half
                key = np.int32((np.float32(bend).view(np.int32) & ~mask) | np.int32(j))
                beyond = min(beyond, key)
            nearest = int(near)
            for end, middle, other in (
                (nearest, row, between & mask),
                (row, nearest, beyond & mask),
            ):
                if distances[middle, other] > 0 and distances[end, other] > 0:
                    triples[made, 0], triples[made, 1], triples[made, 2] = end, middle, other
                    made += 1
    return made


@kernel(_nrt=False)
def _weigh(
    triples: Ints,
    cells: Floats,
    ties: Floats,
    sign: Floats,
    standard_margin: Floats,
    strength: Floats,
    others: Ints,
) -> None:
    """Write each row's strongest line in each role, and the other two rows of that line."""
    for at in range(len(triples)):
        start, middle, end = triples[at, 0], triples[at, 1], triples[at, 2]
        value = _strength(cells, ties, start, middle, end)
        if value <= 0:
            continue
        if sign[middle] * standard_margin[end] > sign[middle] * standard_margin[start]:
            start, end = end, start
        # `end` now lies further towards the label that `middle` does not have.
        carried_on = sign[end] == sign[middle]
        for row, role, first, second in (
            (middle, LED_TO if carried_on else BETWEEN, start, end),
            (end, BEYOND if carried_on else ANCHOR, start, middle),
            (start, ANCHOR, middle, end),
        ):
            if value > strength[row, role]:
                strength[row, role] = value
                others[row, role, 0], others[row, role, 1] = first, second


@kernel(error_model="numpy", _nrt=False, forceinline=True)
def _strength(cells: Floats, ties: Floats, start: int, middle: int, end: int) -> float:
    """The longest step that no bound has cut short says how far along the line `middle` is."""
    longest, length = -1, 1.0
    for column in range(cells.shape[1]):
        step = abs(cells[end, column] - cells[start, column])
        step *= 1.0 if ties[start, column] > 0 and ties[end, column] > 0 else 0.01
        if step > length:
            longest, length = column, step
    if longest < 0:
        return 0.0
    length = cells[end, longest] - cells[start, longest]
    share = (cells[middle, longest] - cells[start, longest]) / length
    if not 0.02 < share < 0.98:
        return 0.0
    ratio = 1.0
    for column in range(cells.shape[1]):
        step = cells[end, column] - cells[start, column]
        error = abs(cells[middle, column] - cells[start, column] - share * step)
        if column == longest or np.isnan(error):
            continue
        tolerance = 0.51 + 0.5 * abs(step / length)
        if error <= tolerance:
            chance = max(abs(ties[middle, column]), 2 * tolerance / (abs(step) + 1))
            ratio *= OFF_THE_LINE + (1 - OFF_THE_LINE) / min(max(chance, 1e-3), 1.0)
        else:
            ratio *= OFF_THE_LINE if ties[start, column] > 0 and ties[end, column] > 0 else 0.6
    return np.log(ratio)

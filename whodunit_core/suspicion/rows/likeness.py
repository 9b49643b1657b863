"""For each row, the rows whose cells agree with it most improbably.

Two cells are compared by their span u: the share of the table that lies at or between them. A
copied cell is equal to its source, or near it, or was edited; against an unrelated cell that gives
a likelihood ratio in proportion to

    1 + EQUAL × [the cells are equal] / u + NEAR / (u + NEAREST),

without the last term for a category. A pair's likeness is the sum of the logs. So a shared rare
value counts for much, a shared common one for little, and a little noise loses only part of it.

A small table compares all pairs. A large one is sorted by random columns, several times over, and
only rows in the same block of that order are compared.
"""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.compiling import kernel
from whodunit_core.runtime import Runner, checkpoint

EQUAL, NEAR, NEAREST = 2.0, 0.5, 0.01
BLANK_REACH = 1e4
KEPT = 12
ALL_PAIRS_ROWS = 6_000
BLOCK_ROWS = 256
SORTS = 24
MOST_TASKS, LIST_ROWS = 8, 2_000_000
"""Each task holds lists for every row, so a long table is shared among fewer."""
COARSENESS = (8, 32, 2**20)
"""Into how many steps a sort cuts each number. Coarse steps keep noisy copies together."""
CELLS_A_CALL = 100_000_000
BITS_OF_ONE, DROPPED_BITS = 127 << 23, 10
LOG_UNIT = np.log(2) / 2 ** (23 - DROPPED_BITS)
NO_ROW = -1

_Lists = tuple[Ints, Floats]
"""(rows, 2, KEPT): each row's best matches of each label, and their likeness."""


@dataclass(frozen=True, eq=False)
class Spans:
    """(rows, columns): the shares of a column that lie below a cell, and at or below it."""

    low: Floats
    high: Floats
    is_category: Bools

    @classmethod
    def of(cls, values: Floats, is_category: Bools) -> "Spans":
        low, high = np.empty((2, *values.shape), np.float32)
        for column, cells in enumerate(values.T):
            checkpoint()
            _, places, sizes = np.unique(cells, return_inverse=True, return_counts=True)
            below = (np.cumsum(sizes) - sizes)[places] / len(cells)
            low[:, column], high[:, column] = below, below + sizes[places] / len(cells)
        # Blanks come in runs, for one reason. So a blank spans everything, and is like nothing.
        low[np.isnan(values)], high[np.isnan(values)] = -BLANK_REACH, BLANK_REACH
        return cls(low, high, is_category)

    def of_exact_copy(self) -> tuple[Floats, Floats]:
        """Each row's likeness to an exact copy, and the log of its cells' joint share."""
        likeness, log_share = np.zeros((2, len(self.low)))
        for column, is_category in enumerate(self.is_category):
            span = self.high[:, column] - self.low[:, column]
            likeness += np.log(1 + EQUAL / span + (0 if is_category else NEAR) / (span + NEAREST))
            log_share += np.log(span.clip(max=1))
        return likeness, log_share


@dataclass(frozen=True, eq=False)
class Matches:
    """(rows, KEPT): each row's best matches, the best first. A short list ends in `NO_ROW`."""

    rows: Ints
    likeness: Floats
    own_label_likeness: Floats
    other_label_likeness: Floats
    """The likeness of its best matches among the rows that have its label, and the other."""


@dataclass(frozen=True, eq=False)
class _Job:
    spans: Spans
    labels: Ints
    persons: Ints
    contents: Ints
    tasks: int
    seed: int


def find_matches(
    spans: Spans, labels: Bools, persons: Ints, contents: Ints, seed: int, runner: Runner
) -> Matches:
    """Rows of one person, or with equal `contents`, are never matched with each other."""
    tasks = int(np.clip(LIST_ROWS // len(labels), 2, MOST_TASKS))
    sides, persons, contents = (ids.astype(np.int64) for ids in (labels, persons, contents))
    job = _Job(spans, sides, persons, contents, tasks, seed)
    found = runner.map(_search, job, range(tasks))
    rows, likeness = found.pop()
    while found:
        checkpoint()
        _merge(rows, likeness, *found.pop())
    own, other = (likeness[np.arange(len(labels)), side] for side in (job.labels, 1 - job.labels))
    best_rows, best = rows[:, :1].copy(), likeness[:, :1].copy()
    _merge(best_rows, best, rows[:, 1:].copy(), likeness[:, 1:].copy())
    return Matches(best_rows[:, 0], best[:, 0], own, other)


def _search(job: _Job, task: int) -> _Lists:
    count, columns = job.spans.low.shape
    shape = count, 2, KEPT
    found = np.full(shape, NO_ROW, np.int32), np.full(shape, -np.inf, np.float32)
    if count <= ALL_PAIRS_ROWS:
        firsts = np.arange(task, count, job.tasks)
        for some in np.array_split(firsts, 1 + len(firsts) * count * columns // CELLS_A_CALL):
            _compare_block(job, np.arange(count), some, found)
        return found
    for sort in range(task, SORTS, job.tasks):
        rng = np.random.default_rng([job.seed, sort])
        order = _random_sort(job.spans, COARSENESS[sort % len(COARSENESS)], rng)
        for block in np.array_split(order, count // BLOCK_ROWS):
            _compare_block(job, block, np.arange(len(block)), found)
    return found


def _random_sort(spans: Spans, steps: int, rng: np.random.Generator) -> Ints:
    """Sort by one random column after another, until rows are told apart or the key is full."""
    count = len(spans.low)
    key, room = np.zeros(count, np.int64), 2**62
    for column in rng.permutation(len(spans.is_category)):
        checkpoint()
        middle = (spans.low[:, column] + spans.high[:, column]) / 2
        cuts = 256 if spans.is_category[column] else steps
        step = (middle * cuts + rng.random()).astype(np.int64)
        present = np.cumsum(np.bincount(step) > 0)
        room //= int(present[-1])
        if not room:
            break
        key = key * present[-1] + present[step] - 1
    shuffled = rng.permutation(count)
    return shuffled[np.argsort(key[shuffled], kind="stable")]


def _compare_block(job: _Job, block: Ints, firsts: Ints, found: _Lists) -> None:
    checkpoint()
    low, high = (np.ascontiguousarray(ends[block].T) for ends in (job.spans.low, job.spans.high))
    near = np.where(job.spans.is_category, 0, NEAR).astype(np.float32)
    identity = job.labels[block], job.persons[block], job.contents[block]
    _compare(low, high, near, block, firsts, *identity, *found)


@kernel(error_model="numpy")
def _compare(
    low: Floats,
    high: Floats,
    near: Floats,
    block: Ints,
    firsts: Ints,
    labels: Ints,
    persons: Ints,
    contents: Ints,
    rows: Ints,
    likeness: Floats,
) -> None:
    """Compare each of `firsts` with the rows after it in the block, and offer each to the other."""
    columns, size = low.shape
    floor = np.empty((2, size), np.float32)
    for j in range(size):
        floor[0, j], floor[1, j] = likeness[block[j], 0, -1], likeness[block[j], 1, -1]
    for i in firsts:
        total = np.zeros(size - i, np.int32)
        for column in range(columns):
            _weigh(low[column, i:], high[column, i:], near[column], total)
        for j in range(i + 1, size):
            value = np.float32(total[j - i] * LOG_UNIT)
            if value < floor[labels[j], i] and value < floor[labels[i], j]:
                continue
            if persons[i] != persons[j] and contents[i] != contents[j]:
                floor[labels[j], i] = _offer(rows, likeness, block[i], labels[j], block[j], value)
                floor[labels[i], j] = _offer(rows, likeness, block[j], labels[i], block[i], value)


@kernel(error_model="numpy")
def _weigh(low: Floats, high: Floats, near: float, total: Ints) -> None:
    """Add the log of one column's ratio, between its first cell and each of its cells.

    A float's bits, read as an integer, are its logarithm to within 0.06. Unlike `log`, that
    vectorises.
    """
    own_low, own_high = low[0], high[0]
    if_equal = np.float32(1 + EQUAL / (own_high - own_low))
    for j in range(len(low)):
        span = max(high[j], own_high) - min(low[j], own_low)
        base = if_equal if low[j] == own_low else np.float32(1)
        bits = np.float32(base + near / (span + np.float32(NEAREST))).view(np.int32)
        total[j] += (bits - BITS_OF_ONE) >> DROPPED_BITS


@kernel(inline="always")
def _offer(
    rows: Ints, likeness: Floats, row: int, label: int, other: int, value: np.float32
) -> float:
    """Add a match to a row's list if it is among the best; return the list's lowest likeness.

    Ties go to the lower row, so that the order of the offers does not matter.
    """
    place = KEPT
    while place and (
        likeness[row, label, place - 1] < value
        or (likeness[row, label, place - 1] == value and rows[row, label, place - 1] >= other)
    ):
        place -= 1
    if place < KEPT and rows[row, label, place] != other:
        for kept in range(KEPT - 1, place, -1):
            rows[row, label, kept] = rows[row, label, kept - 1]
            likeness[row, label, kept] = likeness[row, label, kept - 1]
        rows[row, label, place], likeness[row, label, place] = other, value
    return likeness[row, label, KEPT - 1]


@kernel()
def _merge(rows: Ints, likeness: Floats, more_rows: Ints, more_likeness: Floats) -> None:
    for row in range(len(rows)):
        for label in range(rows.shape[1]):
            for kept in range(KEPT):
                other, value = more_rows[row, label, kept], more_likeness[row, label, kept]
                if other == NO_ROW or value < _offer(rows, likeness, row, label, other, value):
                    break

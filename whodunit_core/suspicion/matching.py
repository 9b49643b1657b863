"""Record linkage: for each row, the rows whose cells agree with it most improbably.

Two cells are compared by their span u: the share of the table that lies at or between them. A
copied cell is equal to its source, or near it, or was edited; against an unrelated cell that gives
a likelihood ratio in proportion to

    1 + EQUAL × [the cells are equal] / u + NEAR / (u + NEAREST),

without the last term for a category. A pair's similarity is the sum of the logs. So a shared rare
value counts for much, a shared common one for little, and a little noise loses only part of it.

A small table compares all pairs. A large one is sorted by random columns, several times over, and
only rows in the same block of that order are compared.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import Runner, checkpoint
from whodunit_core.runtime.compiling import kernel
from whodunit_core.suspicion.design import in_chunks

EQUAL, NEAR, NEAREST = 2.0, 0.5, 0.01
BLANK_REACH = 1e4
KEPT = 12
ALL_PAIRS_ROWS = 6_000
BLOCK_ROWS = 256
SORTS = 24
MOST_TASKS, LIST_ROWS = 8, 2_000_000
"""Each task fills lists for every row, so a long table, or a small machine, gets fewer."""
COARSENESS = (8, 32, 2**20)
"""Into how many steps a sort cuts each number. Coarse steps keep noisy copies together."""
CELLS_A_CALL = 100_000_000
BITS_OF_ONE, DROPPED_BITS = 127 << 23, 10
LOG_UNIT = np.log(2) / 2 ** (23 - DROPPED_BITS)
NO_ROW = -1
LANES = 32
"""Loops over rows run a multiple of this many times, so that all of it is vector arithmetic."""
ROW_BITS = 32
LAST_ROW, NO_MATCH = 2**ROW_BITS - 1, -1
"""A match is one integer: its similarity in `LOG_UNIT`s, and below that, `LAST_ROW` less its row.
So the best match is the largest, and ties go to the lower row whatever the order of the search."""
CANDIDATES = 5
"""A row's first matches may be its twins; those after them are its background."""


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
        """Each row's similarity to an exact copy, and the log of its cells' joint share."""
        similarity, log_share = np.zeros((2, len(self.low)))
        for column, is_category in enumerate(self.is_category):
            span = self.high[:, column] - self.low[:, column]
            similarity += np.log(1 + EQUAL / span + (0 if is_category else NEAR) / (span + NEAREST))
            log_share += np.log(span.clip(max=1))
        return similarity, log_share


@dataclass(frozen=True, eq=False)
class Matches:
    """(rows, KEPT): each row's best matches, the best first. A short list ends in `NO_ROW`."""

    rows: Ints
    similarity: Floats
    best_by_label: Floats
    background_by_label: Floats
    """(rows, 2): among the rows that have its own label, and then those with the other."""


def background(similarity: Floats) -> Floats:
    """The mean similarity of a row's next-best matches; NaN if it has too few.

    A row among natural look-alikes has many equally good matches; a copy has a few that stand out.
    """
    level = similarity[..., CANDIDATES:].mean(axis=-1)
    return np.where(np.isfinite(level), level, np.nan)


def separation(similarity: Floats, level: Floats) -> Floats:
    """How far a match stands above the background; zero where a row has too few to tell."""
    return np.nan_to_num(similarity - level, neginf=0.0)


@dataclass(frozen=True, eq=False)
class _Matching:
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
    tasks = int(np.clip(min(LIST_ROWS // len(labels), runner.workers or MOST_TASKS), 2, MOST_TASKS))
    sides, persons, contents = (ids.astype(np.int64) for ids in (labels, persons, contents))
    job = _Matching(spans, sides, persons, contents, tasks, seed)
    found = runner.map(_search, job, range(tasks))
    lists = found.pop()
    while found:
        checkpoint()
        _merge(lists, found.pop())
    own_first = np.column_stack([sides, 1 - sides])
    levels = in_chunks(lambda rows: background(_similarity(lists[rows])), len(labels))
    by_label = _similarity(lists[:, :, 0]), levels
    both_labels = lists.reshape(len(lists), -1)
    both_labels.sort()
    best = both_labels[:, : KEPT - 1 : -1]
    rows = np.where(best == NO_MATCH, NO_ROW, ~best.astype(np.int32))
    return Matches(
        rows, _similarity(best), *(np.take_along_axis(e, own_first, 1) for e in by_label)
    )


def _similarity(matches: Ints) -> Floats:
    similarity = (matches >> ROW_BITS).astype(np.float32) * np.float32(LOG_UNIT)
    return np.where(matches == NO_MATCH, -np.inf, similarity)


def _search(job: _Matching, task: int) -> Ints:
    """(rows, 2, KEPT): each row's best matches of each label."""
    lists = np.full((len(job.labels), 2, KEPT), NO_MATCH, np.int64)
    near = np.where(job.spans.is_category, 0, NEAR).astype(np.float32)
    table = job.spans.low, job.spans.high, near, job.labels
    for block, firsts in _blocks(job, task):
        checkpoint()
        padded = -(-len(block) // LANES) * LANES
        low, high = np.empty((2, len(near), padded), np.float32)
        labels, total = np.empty((2, padded), np.int32)
        floor, reaches = np.empty((2, padded), np.int32), np.empty(padded, bool)
        room = low, high, labels, floor, total, reaches, reaches.view(np.uint64)
        _compare(*table, job.persons[block], job.contents[block], block, firsts, lists, room)
    return lists


def _blocks(job: _Matching, task: int) -> Iterator[tuple[Ints, Ints]]:
    """Rows, and the places among them of those to compare with the rows that follow."""
    count, columns = job.spans.low.shape
    if count <= ALL_PAIRS_ROWS:
        firsts = np.arange(task, count, job.tasks)
        for some in np.array_split(firsts, 1 + len(firsts) * count * columns // CELLS_A_CALL):
            yield np.arange(count), some
        return
    for sort in range(task, SORTS, job.tasks):
        rng = np.random.default_rng([job.seed, sort])
        order = _random_sort(job.spans, COARSENESS[sort % len(COARSENESS)], rng)
        for block in np.array_split(order, count // BLOCK_ROWS):
            yield block, np.arange(len(block))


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


@kernel(error_model="numpy", _nrt=False)
def _compare(
    all_low: Floats,
    all_high: Floats,
    near: Floats,
    all_labels: Ints,
    persons: Ints,
    contents: Ints,
    block: Ints,
    firsts: Ints,
    lists: Ints,
    room: tuple[np.ndarray, ...],
) -> None:
    """Compare each of `firsts` with the rows after it in the block, and offer each to the other."""
    low, high, labels, floor, total, reaches, eights = room
    for j in range(len(labels)):
        row = block[j if j < len(block) else 0]
        labels[j] = all_labels[row]
        floor[0, j], floor[1, j] = lists[row, 0, -1] >> ROW_BITS, lists[row, 1, -1] >> ROW_BITS
        for column in range(len(near)):
            low[column, j], high[column, j] = all_low[row, column], all_high[row, column]
    for i in firsts:
        _weigh(low, high, near, i, total)
        label, if_rejected, if_accepted = labels[i], floor[0, i], floor[1, i]
        for j in range(np.uint64(i // LANES * LANES), np.uint64(len(labels))):
            own_floor = if_accepted if labels[j] else if_rejected
            reaches[j] = (total[j] >= own_floor) | (total[j] >= floor[label, j])
        # Few pairs reach either list, so most are passed over eight at a time.
        for eight in range(i // 8, len(eights)):
            for j in range(8 * eight, 8 * eight + (8 if eights[eight] else 0)):
                if not (reaches[j] and i < j < len(block)):
                    continue
                if persons[i] != persons[j] and contents[i] != contents[j]:
                    for own, other in ((i, j), (j, i)):
                        if total[j] >= floor[labels[other], own]:
                            match = np.int64(total[j]) << ROW_BITS | LAST_ROW - block[other]
                            lowest = _offer(lists, block[own], np.int64(labels[other]), match)
                            floor[labels[other], own] = lowest >> ROW_BITS


@kernel(error_model="numpy", _nrt=False)
def _weigh(low: Floats, high: Floats, near: Floats, row: int, total: Ints) -> None:
    """Fill `total`, from `row` on, with that row's similarity to each, in `LOG_UNIT`s.

    A float's bits, read as an integer, are its logarithm to within 0.06. Unlike `log`, `max` and
    `min`, that and a conditional expression vectorise well.
    """
    start, end = np.uint64(row // LANES * LANES), np.uint64(len(total))
    for j in range(start, end):
        total[j] = 0
    for column in range(len(near)):
        own_low, own_high, weight = low[column, row], high[column, row], near[column]
        if_equal = np.float32(1 + EQUAL / (own_high - own_low))
        for j in range(start, end):
            bottom, top = low[column, j], high[column, j]
            span = (top if top > own_high else own_high) - (bottom if bottom < own_low else own_low)
            base = if_equal if bottom == own_low else np.float32(1)
            bits = np.float32(base + weight / (span + np.float32(NEAREST))).view(np.int32)
            total[j] += np.int32(np.int32(bits - BITS_OF_ONE) >> np.int32(DROPPED_BITS))


@kernel(_nrt=False)
def _offer(lists: Ints, row: int, label: int, match: int) -> int:
    """Add a match to a row's list if it is among the best, and return the list's lowest.

    Each place takes the middle of its entry, the one above and the match, which needs no branch.
    """
    at, side, above = np.uint64(row), np.uint64(label), 2**63 - 1
    for place in range(KEPT):
        entry = lists[at, side, place]
        match = NO_MATCH if entry == match else match
        lists[at, side, place], above = max(entry, min(above, match)), entry
    return int(lists[at, side, KEPT - 1])


@kernel(_nrt=False)
def _merge(lists: Ints, more: Ints) -> None:
    for row in range(len(lists)):
        for label in range(lists.shape[1]):
            for place in range(KEPT):
                if more[row, label, place] <= _offer(lists, row, label, more[row, label, place]):
                    break

"""Cells that look usual in their column, but no longer fit the rest of their rows.

That is what remains when a column slips a row, is sorted on its own, or changes places with one
that looks like it. Each column is regressed on all the others, through one precision matrix.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.changes import Change
from whodunit_core.suspicion.changes.marks import Marks
from whodunit_core.suspicion.changes.scan import Candidate
from whodunit_core.suspicion.changes.scores import Scores, inputs
from whodunit_core.suspicion.changes.search import Search

RIDGE = 0.02
TAILS = (0.7, 0.9, 0.99)
LEAST_MISFIT = 0.4
"""In standard deviations. Columns that are tied closely would otherwise part at any drift."""
SERIOUS_SHARE = 0.12
SHARED_BLAME = 0.5
"""Another column is named too if it has this share of the evidence."""
MOST_FINDINGS = 3


def mismatches(search: Search) -> Iterator[Change]:
    for _ in range(MOST_FINDINGS):
        scores = Scores.of([field for field in search.compared if field.name != search.label])
        if scores is None or len(scores.fields) < 2:
            return
        new, old = _misfits(scores)
        found = [
            search.scan(field.name, _marks(new[:, place], old[:, place], scores.sound))
            for place, field in enumerate(scores.fields)
        ]
        first, *others = np.argsort([-each.evidence for each in found]).tolist()
        if not search.passes(found[first]):
            return
        name, marked = scores.fields[first].name, found[first].marked
        part = search.narrow(found[first], name)
        if not search.only_rearranged(part, marked):
            hits, rows, old_hits, old_rows = marked.tally(part.new, part.old)
            observed, expected = hits / rows, old_hits / max(old_rows, 1)
            blamed = [first] + [o for o in others[:1] if _shares_blame(found[o], found[first])]
            change = Change(
                kind="mismatch",
                columns=tuple(scores.fields[place].name for place in blamed),
                serious=observed - expected >= SERIOUS_SHARE * (1 - expected),
                observed=observed,
                expected=expected,
            )
            for other in others[:2]:
                if _mends(scores, (first, other), part.new, new, old):
                    pair = tuple(scores.fields[place].name for place in sorted((first, other)))
                    change = Change(kind="swapped", columns=pair, values=pair[::-1])
                    break
            change = search.placed(change, found[first], part, part.new)
            yield replace(change, serious=change.serious and not search.moves_with_time(change))
            for column in change.columns:
                search.set_aside(column, part.new)
        search.set_aside(name, part.new)


def _shares_blame(other: Candidate, first: Candidate) -> bool:
    return other.evidence >= SHARED_BLAME * first.evidence


def _misfits(scores: Scores) -> tuple[Floats, Floats]:
    """(rows, columns) for each side: how far each cell lies from what the others point to."""
    sides = (scores.new, scores.old)
    misfits = [np.empty((len(side), len(scores.fields)), np.float32) for side in sides]
    same_column = scores.owners[:, None] == scores.owners
    starts = np.searchsorted(scores.owners, np.arange(len(scores.fields)))
    for fitted, judged in scores.folds():
        points = scores.old[fitted]
        centre = points.mean(axis=0)
        ridge = (RIDGE + len(centre) / len(points) / 10) * np.eye(len(centre))
        precision = np.linalg.inv((points - centre).T @ (points - centre) / len(points) + ridge)
        to_residuals = (precision @ np.linalg.inv(precision * same_column)).astype(np.float32)
        for side, misfit in zip(sides, misfits, strict=True):
            squares = ((side[judged] - centre) @ to_residuals) ** 2
            misfit[judged] = np.sqrt(np.add.reduceat(squares, starts, axis=1))
    return misfits[0], misfits[1]


def _marks(new: Floats, old: Floats, sound: Bools) -> Marks:
    cuts = np.quantile(old, TAILS).clip(min=LEAST_MISFIT)
    bins = np.arange(len(cuts) + 1)
    new_bins = np.where(sound, np.searchsorted(cuts, new), -1)
    return Marks.of(new_bins, np.searchsorted(cuts, old), [bins > cut for cut in bins[:-1]])


def _mends(scores: Scores, pair: tuple[int, int], rows: Bools, new: Floats, old: Floats) -> bool:
    """Whether most of the two columns' extra misfit goes when they change places in these rows."""
    fields, points = [scores.fields[place] for place in pair], scores.new[rows]
    if fields[0].role != fields[1].role:
        return False
    for place, field, source in zip(pair, fields, fields[::-1], strict=True):
        points[:, scores.owners == place] = inputs(field, source.new[rows])
    mended = _misfits(replace(scores, new=points))[0]
    usual, before, after = (each[:, pair].mean() for each in (old, new[rows], mended))
    return bool(after - usual < (before - usual) / 4)

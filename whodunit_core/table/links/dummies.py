"""Sets of yes/no columns of which at most one is set: a category that was spread out."""

import re
import string
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.table.column_typing import Column
from whodunit_core.table.links.link import Link
from whodunit_core.table.schema import Feature

EXCEPTIONS = 0.05
NAMED_EVIDENCE, NAMELESS_EVIDENCE = 5, 20
"""Rows in which unrelated columns would have been set together."""
NO_LEVEL = 0.02
"""Where fewer rows than this have no dummy set, that is a fault, and not a level left out."""
NONE_SET = "(none)"
JOINT = " / "
MOST_FAULTY_LEVELS = 20
"""A pattern such as two dummies set is a placeholder level. Beyond so many, they share one."""

_MARKS = "_.:=[- "
_PAIRS = ({"0", "1"}, {"false", "true"}, {"no", "yes"}, {"n", "y"}, {"f", "t"})
_SET = {"1", "true", "yes", "y", "t"}


def as_flags(column: Column) -> Floats | None:
    """1 where it is set, 0 where it is not and NaN for a blank; None unless it is yes/no."""
    spellings = {value.lower() for value, _ in column.profile.commonest[:3]}
    if spellings not in _PAIRS:
        return None
    if column.categories is None:
        return column.numbers
    is_set = [level.lower() in _SET for level in column.categories.levels.to_pylist()]
    return np.array([*is_set, np.nan])[column.categories.codes]  # BLANK indexes the last place.


def find_dummies(flags: Mapping[str, Floats]) -> list[Link]:
    """Columns whose names start alike are tried first, then columns that stand side by side."""
    free = {name: cells == 1 for name, cells in flags.items() if np.isnan(cells).mean() < 0.5}
    found = []
    for family in _families(list(free)):
        members = [name for name in family if name in free]
        if len(members) > 1 and _exclusive([free[name] for name in members], NAMED_EVIDENCE):
            found.append(Link("dummies", tuple(members)))
            free = {name: cells for name, cells in free.items() if name not in members}
    waiting = list(free)
    while waiting:
        run, taken = waiting[:1], free[waiting[0]]
        for name in waiting[1:]:
            if (taken & free[name]).sum() > EXCEPTIONS / 5 * min(taken.sum(), free[name].sum()):
                break
            run, taken = [*run, name], taken | free[name]
        if len(run) > 1 and _exclusive([free[name] for name in run], NAMELESS_EVIDENCE):
            found.append(Link("dummies", tuple(run)))
            waiting = waiting[len(run) :]
        else:
            waiting = waiting[1:]
    return found


def faulty_rows(members: Sequence[Floats]) -> Bools:
    """Rows with several set, or with none where the set leaves out no level."""
    set_in_row = sum(members, np.zeros(len(members[0])))
    none = set_in_row == 0
    return (set_in_row > 1) | (none & (none.mean() < NO_LEVEL))


def fold(flags: Mapping[str, Floats], taken_names: Collection[str]) -> tuple[Feature, Floats]:
    """The category and its values. `flags` hold 0, 1 or NaN for each row."""
    stem = shared_stem([*flags])
    names = np.array([name.removeprefix(stem).removesuffix("]") for name in flags], object)
    cells = np.column_stack([np.nan_to_num(flags[name], nan=2).astype(np.uint8) for name in flags])
    rows = cells.view(f"V{cells.shape[1]}").ravel()
    _, first, pattern_of, counts = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    patterns = cells[first]
    set_count = patterns.sum(1)
    proper = (set_count == 1) | ((set_count == 0) & (counts >= NO_LEVEL * len(rows)))
    place = np.where(proper, np.where(set_count, patterns.argmax(1), len(names)), -counts)
    order = np.lexsort((place, ~proper))
    kept = order[: proper.sum() + MOST_FAULTY_LEVELS]
    values = np.minimum(np.argsort(order), len(kept) - 1)[pattern_of].astype(float)

    def level(pattern: np.ndarray) -> str:
        parts = [*names[pattern == 1], *(f"{name} blank" for name in names[pattern == 2])]
        return " and ".join(parts) or NONE_SET

    feature = Feature(
        name_of([*flags], taken_names),
        levels=tuple(map(level, patterns[kept])),
        placeholders=tuple(range(proper.sum(), len(kept))),
        flags=tuple(tuple((pattern == 1).tolist()) for pattern in patterns[kept]),
    )
    return feature, values


def name_of(dummies: Sequence[str], taken_names: Collection[str]) -> str:
    name = shared_stem(dummies).rstrip(_MARKS)
    return name if name and name not in taken_names else JOINT.join(dummies)


def named_by(name: str, among: Collection[str]) -> tuple[str, ...]:
    """The inverse of `name_of`, among the names of some yes/no columns."""
    joined = name.split(JOINT)
    stemmed = [each for each in among if name in (stem.rstrip(_MARKS) for stem in _stems(each))]
    dummies = joined if {*joined} <= {*among} else stemmed
    return tuple(sorted(dummies)) if len(dummies) > 1 else ()


def shared_stem(names: Sequence[str]) -> str:
    """What the names start with, up to a separator: `job_` of `job_clerk` and `job_cook`."""
    stems = [stem for stem in _stems(names[0]) if all(name.startswith(stem) for name in names)]
    return stems[-1] if stems and stems[-1] not in names else ""


def _stems(name: str) -> list[str]:
    return [name[: mark.end()] for mark in re.finditer(r"(?<=\w)[_.:=\s\[-]+", name)]


def _families(names: list[str]) -> Iterator[list[str]]:
    """The columns that share each stem, the widest families first."""
    families = defaultdict(list)
    for name in names:
        for stem in dict.fromkeys([*_stems(name), name.rstrip(string.digits)]):
            families[stem].append(name)
    yield from sorted(families.values(), key=len, reverse=True)


def _exclusive(members: list[Bools], evidence: int) -> bool:
    """Whether they are set together far less often than unrelated columns would be."""
    set_in_row, shares = np.sum(members, axis=0), np.mean(members, axis=1)
    if shares.min() == 0 or shares.max() == 1:
        return False
    several = np.mean(set_in_row > 1)
    by_chance = 1 - np.prod(1 - shares) * (1 + np.sum(shares / (1 - shares)))
    # One rare column that has nothing to do with the others would hide in the overall share.
    each_apart = all(np.mean(set_in_row[member] > 1) <= 0.25 for member in members)
    few = several <= min(EXCEPTIONS, by_chance / 5)
    return bool(each_apart and few and by_chance * len(set_in_row) >= evidence)

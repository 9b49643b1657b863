"""Ways to divide rows into named groups: by value, by band, and by crossing two divisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.reading.text import key
from whodunit_core.table.numbers import show_number

NOT_GIVEN = "not given"
RARE_VALUES = "other values"
MOST_VALUES = 20
"""A column's rarer values beyond this many are pooled."""
UNSTATED = -1


@dataclass(frozen=True, eq=False)
class Partition:
    """`members` holds each row's position in `names`, or `UNSTATED`. No group is empty."""

    members: Ints
    names: tuple[str, ...]

    @classmethod
    def of(cls, members: Ints, names: Sequence[str]) -> "Partition":
        present = np.unique(members[members != UNSTATED])
        positions = np.where(members == UNSTATED, UNSTATED, np.searchsorted(present, members))
        return cls(positions, tuple(names[each] for each in present))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.members + 1, minlength=len(self.names) + 1)[1:]

    def find(self, typed: str) -> int | None:
        """The group of this name; failing that, whatever its spaces, and with `<=` for `≤`."""
        for fold in (key, lambda text: key(text).replace("<=", "≤").replace(" ", "")):
            if (wanted := fold(typed)) in (names := [fold(name) for name in self.names]):
                return names.index(wanted)
        return None


def by_value(codes: Ints, kept: Ints, names: Sequence[str], pooled: Ints) -> Partition:
    """A group for each code in `kept`, and one for all those in `pooled`."""
    position = np.full(codes.max() + 2, UNSTATED)  # The last place is for a blank, which is -1.
    position[pooled] = len(kept)
    position[kept] = np.arange(len(kept))
    rare = f"({RARE_VALUES})" if RARE_VALUES in names else RARE_VALUES
    return Partition.of(position[codes], [*names, rare])


def by_band(name: str, numbers: Floats, edges: Sequence[float]) -> Partition:
    """Each edge belongs to the band below it."""
    edges = sorted(set(edges))
    shown = [show_number(edge) for edge in edges]
    inner = [f"{low} < {name} ≤ {high}" for low, high in pairwise(shown)]
    members = np.where(np.isnan(numbers), UNSTATED, np.searchsorted(edges, numbers))
    return Partition.of(members, [f"{name} ≤ {shown[0]}", *inner, f"{name} > {shown[-1]}"])


def crossing(first: Partition, second: Partition) -> Partition:
    """A group for each pair that occurs. A row is unstated if it is so in either."""
    unstated = (first.members == UNSTATED) | (second.members == UNSTATED)
    members = np.where(unstated, UNSTATED, first.members * len(second.names) + second.members)
    names = [f"{one}, {other}" for one in first.names for other in second.names]
    return Partition.of(members, names)

"""Any number of named protected groups, and two sides among them to compare."""

from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Ints

NO_GROUP = -1


@dataclass(frozen=True)
class Contrast:
    """A gap is the first side's figure minus the second's. Groups are given by position."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    names: tuple[str, str]

    def sides(self, members: Ints) -> Ints:
        """0 for a row on the first side, 1 for one on the second, `NO_GROUP` for neither."""
        on_side = [np.isin(members, self.first), np.isin(members, self.second)]
        return np.select(on_side, [0, 1], NO_GROUP)


@dataclass(frozen=True, eq=False)
class Groups:
    """Each group is compared with the `reference`, and an objective uses the `contrast`."""

    columns: tuple[str, ...]
    """The protected attribute, and any that it is crossed with."""
    names: tuple[str, ...]
    members: Ints
    """Each row's position in `names`."""
    reference: int
    contrast: Contrast

    def take(self, rows: Ints) -> "Groups":
        return replace(self, members=self.members[rows])

    def against_reference(self, group: int) -> Contrast:
        names = (self.names[group], self.names[self.reference])
        return Contrast((group,), (self.reference,), names)

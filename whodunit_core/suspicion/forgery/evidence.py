"""What every kind of evidence of forgery has in common."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from whodunit_core.records.arrays import Floats, Ints
from whodunit_core.suspicion.distinct import DistinctRows


class Evidence(ABC):
    """One way in which a forged row can differ from a genuine one, measured for every row.

    Evidence sets no threshold and no weight. `classifier` compares each measure with the table's
    own rows, and `benchmarks/fit_evidence.py` fits what it counts for.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    """Its row in `docs/suspicion.md`."""
    measures: ClassVar[tuple[str, ...]]
    """The names of what is measured. The first is high where the reason is worth giving."""
    cites: ClassVar[int] = 0
    """How many other rows a reason may point to."""
    of_pairs: ClassVar[bool] = False
    """Whether it speaks as much against a copy's original as against the copy."""

    def __init__(self, rows: DistinctRows, out: Floats | None = None) -> None:
        """`values` are written to `out`, if it is given."""
        self.rows = rows
        self.cited: Ints = np.empty((len(rows), 0), np.intp)
        """(rows, `cites`): those rows, or `NO_ROW`."""
        self.values: Floats = np.stack(self.measure(), axis=1, out=out)
        """(rows, `measures`)."""

    @abstractmethod
    def measure(self) -> list[Floats]:
        """One finite value a row, for each of `measures`. Also fills `cited`."""

    @abstractmethod
    def reason(self, row: int) -> str:
        """Facts that a reviewer can check against the table; empty if there are none."""

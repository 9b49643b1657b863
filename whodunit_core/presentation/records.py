"""The parts of a result that the pages name, beyond the package's public ones."""

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import EFFORTS
from whodunit_core.figures import ColumnFinding, GroupFigures, Refit, RowGroup, Trust
from whodunit_core.suspicion.rows.similar import nearest_rows
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.feature import Feature

__all__ = [
    "EFFORTS",
    "Bools",
    "ColumnFinding",
    "Dataset",
    "Feature",
    "Floats",
    "GroupFigures",
    "Ints",
    "Refit",
    "RowGroup",
    "Trust",
    "nearest_rows",
]

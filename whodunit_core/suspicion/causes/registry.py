"""Every cause of suspicion."""

from whodunit_core.suspicion.causes.bad_cells import BadCells
from whodunit_core.suspicion.causes.cause import Cause
from whodunit_core.suspicion.causes.duplicated import Duplicated
from whodunit_core.suspicion.causes.forged import Forged
from whodunit_core.suspicion.causes.mislabelled import Mislabelled

CAUSES: tuple[type[Cause], ...] = (
    Forged,
    Duplicated,
    BadCells,
    Mislabelled,
)
"""Each is scored after those above it, and may explain away part of their chance."""

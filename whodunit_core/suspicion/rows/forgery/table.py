"""Every kind of evidence of forgery. After a change here, run `benchmarks/fit_evidence.py`."""

from whodunit_core.suspicion.rows.forgery.crowd import Crowd
from whodunit_core.suspicion.rows.forgery.evidence import Evidence
from whodunit_core.suspicion.rows.forgery.exact_copy import ExactCopy
from whodunit_core.suspicion.rows.forgery.line import Line
from whodunit_core.suspicion.rows.forgery.misfit import Misfit
from whodunit_core.suspicion.rows.forgery.off_grid import OffGrid
from whodunit_core.suspicion.rows.forgery.rare_pair import RarePair
from whodunit_core.suspicion.rows.forgery.reused import Reused
from whodunit_core.suspicion.rows.forgery.twin import Twin

EVIDENCE: tuple[type[Evidence], ...] = (
    ExactCopy,
    Twin,
    Line,
    OffGrid,
    Misfit,
    RarePair,
    Reused,
    Crowd,
)

MEASURES = tuple(f"{kind.name}: {measure}" for kind in EVIDENCE for measure in kind.measures)

"""Page 3: the ranked rows, the evidence against them, and the reviewer's decisions."""

from functools import partial

from whodunit_dashboard import session
from whodunit_dashboard.parts import (
    controls,
    decide,
    drill,
    frame,
    jumps,
    overview,
    place,
    queue,
    row_groups,
    trace,
)

VIEWS = {
    session.OVERVIEW: overview.overview,
    jumps.REVIEW: queue.queue,
    "Groups of rows": row_groups.row_groups,
    jumps.TRACE: trace.trace,
    "Drill": drill.drill,
    "History": decide.history,
}

if audit := frame.open_audit():
    controls.tabs("suspects", {title: partial(view, audit) for title, view in VIEWS.items()})
    place.allow_picks()
    frame.next_page(session.EFFECT, "what removing rows does")

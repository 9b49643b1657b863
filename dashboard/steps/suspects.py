"""Page 3: the ranked rows, the evidence against them, and the reviewer's decisions."""

from functools import partial

from dashboard.parts import controls, decide, drill, frame, overview, queue, row_groups, trace

VIEWS = {
    "Overview": overview.overview,
    queue.TAB: queue.queue,
    "Groups of rows": row_groups.row_groups,
    "Trace a person": trace.trace,
    "Drill": drill.drill,
    "History": decide.history,
}

if audit := frame.open_audit():
    controls.tabs("suspects", {title: partial(view, audit) for title, view in VIEWS.items()})

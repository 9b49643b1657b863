"""Page 4: what refitting shows, and how far to trust it."""

from functools import partial

from dashboard import session
from dashboard.parts import controls, counterfactuals, frame, refits, standing

GAP = "Gap between groups"
VIEWS = {
    "Removing top rows": refits.removal,
    "Suggested flags": refits.suggested_flags,
    "My decisions": refits.my_decisions,
    GAP: standing.gap,
    "Trust": standing.trust,
    "Counterfactuals": counterfactuals.examples,
    "Model": standing.model,
}

if audit := frame.open_audit():
    shown = (title for title in VIEWS if title != GAP or audit.result.summary.gap)
    controls.tabs("effect", {title: partial(VIEWS[title], audit) for title in shown})
    frame.next_page(session.EXPORT, "export")

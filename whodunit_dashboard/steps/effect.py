"""Page 4: what refitting shows, and how far to trust it."""

from functools import partial

from whodunit_dashboard import session
from whodunit_dashboard.parts import controls, counterfactuals, fairness, frame, refits, standing

GAP, REMEDIES = "Gap between groups", "Why, and remedies"
VIEWS = {
    "Removing top rows": refits.removal,
    "Suggested flags": refits.suggested_flags,
    "My decisions": refits.my_decisions,
    GAP: standing.gap,
    REMEDIES: fairness.why_and_what_would_help,
    "Trust": standing.trust,
    "Counterfactuals": counterfactuals.examples,
    "Model": standing.model,
}

if audit := frame.open_audit():
    needs = {GAP: audit.result.summary.gap, REMEDIES: audit.result.summary.by_group}
    shown = (title for title in VIEWS if needs.get(title, True))
    controls.tabs("effect", {title: partial(VIEWS[title], audit) for title in shown})
    frame.next_page(session.EXPORT, "export")

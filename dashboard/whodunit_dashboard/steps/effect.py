"""Page 4: what refitting shows, for whom, and how far to trust it."""

from functools import partial

from whodunit_dashboard import session
from whodunit_dashboard.parts import controls, frame
from whodunit_dashboard.results import checks_tab, group_tabs, removal_tab

VIEWS = {"Removal": removal_tab.view, "Groups": group_tabs.view, "Checks": checks_tab.view}

if audit := frame.open_audit():
    shown = (title for title in VIEWS if title != "Groups" or audit.result.summary.gap)
    controls.tabs("effect", {title: partial(VIEWS[title], audit) for title in shown})
    frame.foot(audit, session.EXPORT, "export")

"""Page 3: the answer, the evidence against each row, and the reviewer's decisions."""

from functools import partial

from whodunit_dashboard import session
from whodunit_dashboard.parts import controls, frame
from whodunit_dashboard.results import answer_tab, applicants, batch_answer
from whodunit_dashboard.review import desk, navigation, panels

VIEWS = {
    session.ANSWER: answer_tab.view,
    navigation.REVIEW: desk.review,
    navigation.APPLICANTS: applicants.view,
    "History": panels.history,
}

if audit := frame.open_audit():
    views = VIEWS | ({session.ANSWER: batch_answer.view} if audit.result.check else {})
    controls.tabs("suspects", {title: partial(view, audit) for title, view in views.items()})
    navigation.allow_picks()
    frame.foot(audit, session.EFFECT, "what removing rows does")

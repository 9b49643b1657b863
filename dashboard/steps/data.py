"""Page 1: choose a table, and see how it was read."""

from dashboard import services, session
from dashboard.parts import batch_check, columns, controls, sources, text
from whodunit_core import InputError


def main() -> None:
    sources.say_if_lost()
    try:
        draft = session.draft()
    except InputError as error:
        draft = None
        text.notice(str(error), "error")
    views = {"New table": sources.new_table, "Saved audits": sources.saved_audits}
    if draft:
        views = {sources.THIS_TABLE: lambda: columns.this_table(draft), **views}
        views[batch_check.TITLE] = lambda: batch_check.batch_check(draft)
    others = [
        each
        for each in services.current().drafts.pending(session.owner())
        if not (draft and draft.pending and each.table.sha256 == draft.table.sha256)
    ]
    if others:
        views["Not yet run"] = lambda: sources.not_yet_run(others)
    controls.tabs("source", views)


main()

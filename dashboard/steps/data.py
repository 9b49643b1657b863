"""Page 1: choose a table, and see how it was read."""

from dashboard import session
from dashboard.parts import columns, controls, sources, text
from whodunit_core.errors import InputError


def main() -> None:
    try:
        draft = session.draft()
    except InputError as error:
        draft = None
        text.notice(str(error), "error")
    views = {"New table": sources.new_table, "Saved audits": sources.saved_audits}
    if draft:
        views = {sources.THIS_TABLE: lambda: columns.this_table(draft), **views}
    controls.tabs("source", views)


main()

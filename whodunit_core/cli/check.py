"""`whodunit check`."""

from whodunit_core.cli.console import progress_bar, say
from whodunit_core.cli.own_code import own_code
from whodunit_core.cli.request import Request
from whodunit_core.followups.batch.checking import check
from whodunit_core.presentation.changes import verdict
from whodunit_core.storage.check_json import write_check

FOUND = 3


def run(request: Request) -> int:
    new, reference, config = request.table, request.reference, request.config
    assert reference is not None
    own = own_code(config)
    with progress_bar() as progress:
        result = check(new, reference, config, **own, compute=request.compute, progress=progress)
    if request.arguments.out:
        write_check(result, request.arguments.out)
    say(
        verdict(result),
        *(f"{place}. {found.message}" for place, found in enumerate(result.findings, 1)),
        *(f"Note: {note}" for note in (*(each.message for each in result.notes), *result.notices)),
    )
    return 0 if result.passed else FOUND

"""`whodunit audit`."""

from whodunit_core.cli.console import progress_bar, say, warn
from whodunit_core.cli.own_code import own_code
from whodunit_core.cli.request import Request
from whodunit_core.followups.data_checks import obstacles_to
from whodunit_core.pipeline import audit
from whodunit_core.presentation import findings
from whodunit_core.runtime import on_threads
from whodunit_core.storage.folder import check_folder, write_outputs


def run(request: Request) -> int:
    arguments, table, config = request.arguments, request.table, request.config
    check_folder(arguments.out, table)
    own = own_code(config)
    with on_threads(request.compute.threads):
        for obstacle in obstacles_to(table, config, own["model"]):
            warn(f"Warning: {obstacle}")
    with on_threads(request.compute.threads), progress_bar() as progress:
        result = audit(table, config, **own, compute=request.compute, progress=progress)
        progress("Writing the files", 1.0)
        write_outputs(
            result,
            arguments.out,
            exact_cells=arguments.exact_cells,
            personal_rows=not arguments.no_personal_rows,
        )
    say(
        *findings.headlines(result),
        *(f"Warning: {warning}" for warning in result.summary.warnings),
        *(f"Note: {notice}" for notice in result.summary.notices),
        f"The findings are in {arguments.out}; start with report.html.",
    )
    return 0

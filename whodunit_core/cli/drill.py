"""`whodunit drill`."""

import json
from dataclasses import asdict

from whodunit_core.cli.console import progress_bar, say
from whodunit_core.cli.request import Request
from whodunit_core.errors import InputError
from whodunit_core.followups.drill import drill
from whodunit_core.presentation.drill import left_out, sentences, stand_in


def run(request: Request) -> int:
    with progress_bar() as progress:
        outcomes = drill(request.table, request.config, compute=request.compute, progress=progress)
    say(*map(sentences, outcomes), *filter(None, [left_out(outcomes), stand_in(request.config)]))
    if out := request.arguments.out:
        path = out / "drill.json"
        document = {"format_version": 1, "faults": [asdict(outcome) for outcome in outcomes]}
        try:
            out.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(document, indent=2), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return 0

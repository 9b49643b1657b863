"""What each command does, once its flags are parsed."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from whodunit_core import facade
from whodunit_core.cli.console import progress_bar, say, warn
from whodunit_core.cli.options import compute_from, config_from
from whodunit_core.facade import STAND_IN, AuditConfig, Compute, InputError, is_model_file

FOUND = 3


@dataclass(frozen=True)
class Request:
    arguments: argparse.Namespace
    config: AuditConfig
    compute: Compute
    table: "facade.Table"
    reference: "facade.Table | None"


def load_command(arguments: argparse.Namespace) -> Callable[[], int]:
    """Read the files first, so that a refusal need not wait for the model libraries."""
    if arguments.command == "serve":
        from whodunit_dashboard.launch import serve

        return partial(run_server, serve, arguments)
    config, compute = config_from(arguments), compute_from(arguments)
    table, reference = _read(arguments.file, arguments), None
    if arguments.command == "check":
        reference = _read(arguments.reference_file, arguments)
    else:
        facade.check_names(facade.columns_of(table, config), config)
    getattr(facade, arguments.command)  # Loads the libraries.
    run = {"audit": run_audit, "check": run_check, "drill": run_drill}[arguments.command]
    return partial(run, Request(arguments, config, compute, table, reference))


def run_server(serve: Callable[..., None], arguments: argparse.Namespace) -> int:
    name = arguments.model
    file = facade.load_model(name) if name is not None and is_model_file(name) else None
    serve(
        port=arguments.port,
        host=arguments.host,
        open_browser=not arguments.no_browser,
        compute=compute_from(arguments),
        model_name=file.name if file else name,
        model=file,
        build_model=None if file or name is None else partial(_load_model, name),
    )
    return 0


def run_audit(request: Request) -> int:
    arguments, table, config = request.arguments, request.table, request.config
    facade.check_folder(arguments.out, table, advising=arguments.advise)
    own = _user_code(config)
    with facade.on_threads(request.compute.threads), progress_bar() as progress:
        result = facade.audit(
            table,
            config,
            **own,
            compute=request.compute,
            progress=progress,
            on_obstacle=lambda obstacle: warn(f"Warning: {obstacle}"),
        )
        advice = None
        if arguments.advise:
            advice = facade.advise(result, compute=request.compute, progress=progress)
        progress("Writing the files", 1.0)
        facade.write_outputs(
            result,
            arguments.out,
            exact_cells=arguments.exact_cells,
            personal_rows=not arguments.no_personal_rows,
            author=arguments.author,
            advice=advice,
        )
        if arguments.for_examiner:
            result.save_for_examiner(arguments.for_examiner, author=arguments.author)
    summary, where = result.summary, f"The report is {arguments.out / 'report.html'}"
    if arguments.details:
        say(
            *result.answer,
            *facade.headlines.headlines(result),
            *(f"Warning: {warning}" for warning in summary.warnings),
            *(f"Note: {notice}" for notice in summary.notices),
            f"{where}.",
        )
    else:
        warnings = f", with {facade.counted(len(summary.warnings), 'warning')}"
        say(*result.answer, f"{where}{warnings * bool(summary.warnings)}. --details prints more.")
    if advice:
        say(
            f"{facade.plans.advised(advice.table)} The advice is {arguments.out / 'advice.csv'}.",
            *(f"Warning: {warning}" for warning in advice.warnings),
        )
    return 0


def run_check(request: Request) -> int:
    new, reference, config = request.table, request.reference, request.config
    assert reference is not None
    own, out = _user_code(config), request.arguments.out
    if name := request.arguments.new_model:
        own["new_model"] = _load_model(name, "--new-model")
    with progress_bar() as progress:
        result = facade.check(
            new, reference, config, **own, compute=request.compute, progress=progress
        )
    title = f"{new.name} checked against {reference.name}"
    report = out and facade.write_check(result, title, out)
    say(
        *result.answer,
        *(f"{place}. {found.message}" for place, found in enumerate(result.findings, 1)),
        *(f"Note: {note}" for note in (*(each.message for each in result.notes), *result.notices)),
        *([f"The charts and each group's figures are in {report}."] if report else []),
    )
    return 0 if result.passed else FOUND


def run_drill(request: Request) -> int:
    own = _user_code(request.config)
    with progress_bar() as progress:
        outcomes = facade.drill(
            request.table, request.config, **own, compute=request.compute, progress=progress
        )
    words = facade.drill_outcomes
    say(*filter(None, [*map(words.sentences, outcomes), words.left_out(outcomes)]))
    if out := request.arguments.out:
        path = out / "drill.json"
        document = {"format_version": 1, "faults": [asdict(outcome) for outcome in outcomes]}
        try:
            out.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(document, indent=2), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return 0


def _read(path: Path, arguments: argparse.Namespace) -> "facade.Table":
    try:
        facade.limits.check_file_size(path.stat().st_size, path.name)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    options = {"encoding": arguments.encoding, "header_row": arguments.header_row}
    return facade.read_table(data, path.name, **options)


def _user_code(config: AuditConfig) -> dict[str, Any]:
    """The arguments `model` and `generator`. Only a flag that was typed may name code to run."""
    return {
        "model": _load_model(config.model)
        if config.has_own_model and config.model != STAND_IN
        else None,
        "generator": _load_function("--method", config.method)
        if config.has_own_generator
        else None,
    }


def _load_model(name: str, flag: str = "--model") -> Any:
    if is_model_file(name):
        return facade.load_model(name)
    build = _load_function(flag, name)
    with facade.blaming("model", f"in {name}"):
        return build()


def _load_function(flag: str, name: str) -> Any:
    module_name, _, function_name = name.partition(":")
    if not (module_name and function_name):
        raise InputError(f"{flag} needs MODULE:FUNCTION, such as lender:build; got {name!r}.")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    with facade.blaming(
        f"module {module_name!r}", "as it was imported from this folder or environment"
    ):
        module = import_module(module_name.removesuffix(".py"))
    if not callable(function := getattr(module, function_name, None)):
        raise InputError(f"The module {module_name!r} has no function {function_name!r}.")
    return function

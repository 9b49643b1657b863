"""Run a command, and turn bad input into one message and exit status 2."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from whodunit_core.cli.options import build_parser, compute_from, config_from
from whodunit_core.cli.own_code import load_function, load_model
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.followups.batch.checking import check
from whodunit_core.followups.data_checks import obstacles_to
from whodunit_core.followups.drill import drill
from whodunit_core.pipeline import audit, warm_up
from whodunit_core.presentation import changes, findings
from whodunit_core.presentation import drill as drill_words
from whodunit_core.reading.cells import Table
from whodunit_core.reading.files import read_table
from whodunit_core.reading.limits import check_file_size
from whodunit_core.runtime import Progress
from whodunit_core.storage.check_json import write_check
from whodunit_core.storage.folder import check_folder, write_outputs

BAD_INPUT, FOUND, INTERRUPTED = 2, 3, 130
QUIET_SECONDS = 1.5
"""The bar waits this long, so that a refusal is the only thing printed."""


def main(argv: Sequence[str] | None = None) -> int:
    commands = {"serve": _serve, "audit": _audit, "drill": _drill}
    try:
        arguments = build_parser().parse_args((sys.argv[1:] if argv is None else argv) or ["serve"])
        if arguments.command == "check":
            return _check(arguments)
        commands[arguments.command](arguments)
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("There is not enough memory for this table. Audit a sample.", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    return 0


def _serve(arguments: argparse.Namespace) -> None:
    from dashboard.launch import serve  # Streamlit is slow to import, and only this needs it.

    model = None if arguments.model is None else load_model(arguments.model)
    serve(
        port=arguments.port,
        host=arguments.host,
        open_browser=not arguments.no_browser,
        compute=compute_from(arguments),
        warm_up=warm_up,
        model_name=arguments.model,
        model=model,
    )


def _audit(arguments: argparse.Namespace) -> None:
    config, compute = config_from(arguments), compute_from(arguments)
    table = _read(arguments.file, arguments)
    check_folder(arguments.out, table)
    own = _own_code(config)
    for obstacle in obstacles_to(table, config, own["model"]):
        print(f"Warning: {_printable(obstacle)}", file=sys.stderr, flush=True)
    with _progress_bar() as progress:
        result = audit(table, config, **own, compute=compute, progress=progress)
        progress("Writing the files", 1.0)
        write_outputs(
            result,
            arguments.out,
            exact_cells=arguments.exact_cells,
            personal_rows=not arguments.no_personal_rows,
        )
    _say(
        *findings.headlines(result),
        *(f"Warning: {warning}" for warning in result.summary.warnings),
        *(f"Note: {notice}" for notice in result.summary.notices),
        f"The findings are in {arguments.out}; start with report.html.",
    )


def _drill(arguments: argparse.Namespace) -> None:
    config, compute = config_from(arguments), compute_from(arguments)
    table = _read(arguments.file, arguments)
    with _progress_bar() as progress:
        outcomes = drill(table, config, compute=compute, progress=progress)
    _say(*map(drill_words.sentences, outcomes), *filter(None, [drill_words.left_out(outcomes)]))
    if arguments.out:
        path = arguments.out / "drill.json"
        document = {"format_version": 1, "faults": [asdict(outcome) for outcome in outcomes]}
        try:
            arguments.out.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(document, indent=2), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _check(arguments: argparse.Namespace) -> int:
    config, compute = config_from(arguments), compute_from(arguments)
    new, reference = (_read(path, arguments) for path in (arguments.file, arguments.reference_file))
    own = _own_code(config)
    with _progress_bar() as progress:
        result = check(new, reference, config, **own, compute=compute, progress=progress)
    if arguments.out:
        write_check(result, arguments.out)
    _say(
        changes.verdict(result),
        *(f"{place}. {found.message}" for place, found in enumerate(result.findings, 1)),
        *(f"Note: {note}" for note in (*(each.message for each in result.notes), *result.notices)),
    )
    return 0 if result.passed else FOUND


def _own_code(config: AuditConfig) -> dict[str, Any]:
    return {
        "model": load_model(config.model) if config.has_own_model else None,
        "generator": load_function("--method", config.method) if config.has_own_generator else None,
    }


def _read(path: Path, arguments: argparse.Namespace) -> Table:
    try:
        check_file_size(path.stat().st_size, path.name)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return read_table(data, path.name, encoding=arguments.encoding, header_row=arguments.header_row)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    pause = 0.2 if sys.stderr.isatty() else 5
    with tqdm(
        total=1.0,
        bar_format=layout,
        leave=False,
        delay=QUIET_SECONDS,
        mininterval=pause,
        miniters=0,
    ) as bar:

        def show(text: str, share: float) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield show


def _say(*paragraphs: str) -> None:
    print("\n\n".join(map(_printable, paragraphs)))


def _fail(message: str, status: int) -> int:
    print(f"whodunit: {_printable(message)}", file=sys.stderr)
    return status


def _printable(text: str) -> str:
    """A cell's control characters must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)

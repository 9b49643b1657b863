"""Run a command, and turn bad input into one message and exit status 2.

The numerical libraries take seconds to import. So the flags are parsed and the file is read first,
and only then is the command's own module loaded.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from whodunit_core.cli import console
from whodunit_core.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with _nothing_to_tidy():
            console.spell_out_what_cannot_be_shown()
            command = _load(sys.argv[1:] if argv is None else argv)
        return command()
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("There is not enough memory for this table. Audit a sample.", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)


def _load(argv: Sequence[str]) -> Callable[[], int]:
    from whodunit_core.cli.options import build_parser

    arguments = build_parser().parse_args(argv or ["serve"])
    if arguments.command == "serve":
        from whodunit_core.cli.serve import run

        return partial(run, arguments)
    from whodunit_core.cli.request import read_request

    request = read_request(arguments)
    return partial(import_module(f"whodunit_core.cli.{arguments.command}").run, request)


@contextmanager
def _nothing_to_tidy() -> Iterator[None]:
    """Ctrl-C ends the process outright. A library that is being imported would otherwise swallow
    the interrupt, or report it as a broken installation."""
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_ours or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: os._exit(_fail("Interrupted.", INTERRUPTED)))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _fail(message: str, status: int) -> int:
    console.warn(f"whodunit: {message}")
    return status

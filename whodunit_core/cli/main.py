"""Run a command, and turn bad input into one message and exit status 2."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from whodunit_core.cli import console
from whodunit_core.cli.commands import load_command
from whodunit_core.cli.options import build_parser
from whodunit_core.facade import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with _on_ctrl_c(_quit):
            console.spell_out_what_cannot_be_shown()
            flags = sys.argv[1:] if argv is None else argv
            arguments = build_parser().parse_args(flags or ["serve"])
            command = load_command(arguments)
        if arguments.command == "serve":  # It answers Ctrl-C itself.
            return command()
        with _on_ctrl_c(_tidy_up):
            return command()
    except InputError as error:
        return _fail(str(error), BAD_INPUT)
    except MemoryError:
        return _fail("There is not enough memory for this table. Audit a sample.", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)


def _quit(*_signal: object) -> NoReturn:
    """Outright. A library that is being imported would otherwise swallow the interrupt, or report
    it as a broken installation."""
    os._exit(_fail("Interrupted.", INTERRUPTED))


def _tidy_up(*_signal: object) -> NoReturn:
    """Fits that are under way must end first, and the user's model may take long."""
    signal.signal(signal.SIGINT, _quit)
    os.write(2, b"\nwhodunit: Stopping. Press Ctrl-C again to quit at once.\n")
    raise KeyboardInterrupt


@contextmanager
def _on_ctrl_c(handler: Callable[..., None]) -> Iterator[None]:
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_ours or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _fail(message: str, status: int) -> int:
    console.warn(f"whodunit: {message}")
    return status

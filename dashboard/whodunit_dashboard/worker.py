"""A process that runs functions for the server, and can be killed, or crash, without harm to it.

It is a fresh interpreter: a fork hangs after PyTorch has run, and multiprocessing's spawn would run
the Streamlit script again. Only these two processes write the pickles that pass between them.
"""

import faulthandler
import io
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from whodunit_core.facade import CancelledError, InputError

START = "import sys; sys.path[:] = sys.argv[1:]; import whodunit_dashboard.worker as w; w.main()"
NICENESS = 10
"""A page that shares a core with the work gets nine tenths of it."""
GRACE_SECONDS = 1.5
"""How long cancelled work has to stop by itself."""
POLL_SECONDS = 0.05
UNEXPECTED = "Something went wrong inside Whodunit. The server's log has the details."
TRY_LESS = "Try the quick setting, or fewer rows or columns."
logger = logging.getLogger(__name__)


class Worker:
    """Starts when first needed, and again after each death. `prepare` runs in it at each start."""

    def __init__(self, prepare: Callable[[], object] | None = None, niceness: int = 0) -> None:
        self._setup = (niceness + NICENESS, prepare)
        self._process: _Process | None = None
        self._turn, self._starting = threading.Lock(), threading.Lock()

    def start(self) -> "_Process":
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                if self._process:
                    with suppress(OSError), self._process:  # Which closes its pipes.
                        self._process.end()
                self._process = _Process()
                self._process.channel.send(*self._setup)
            return self._process

    def close(self) -> None:
        """End the process, and with it any call."""
        with self._starting:
            if self._process:
                self._process.end()
            self._process = None

    def call(
        self,
        function: Callable[..., Any],
        cancel: threading.Event | None = None,
        **listeners: Callable[..., None],
    ) -> Any:
        """`function(cancel=cancel, **listeners)`, run there. Each listener is still called here.

        Any failure there, even a crash, is an `InputError` with words for the user.
        """
        cancel, over = cancel or threading.Event(), threading.Event()
        with self._turn:
            if cancel.is_set():
                raise CancelledError
            process = self.start()
            watch = threading.Thread(target=process.watch, args=(cancel, over), daemon=True)
            try:
                watch.start()
                kind, value = process.converse(function, listeners)
            except BaseException:
                process.end()
                raise
            finally:
                over.set()
                watch.join()
                if process.returncode is not None and process is self._process:
                    self.start()
        if kind == "done":
            return value
        if cancel.is_set() or self._process is None:
            raise CancelledError
        raise InputError(value if kind == "failed" else _explain_death(value))


class _Pickler(pickle.Pickler):
    def reducer_override(self, part: Any) -> Any:
        """pandas would first copy every column of text."""
        if type(part).__name__ == "ArrowStringArray":
            return partial(part.__class__, dtype=part.dtype), (part.__arrow_array__(),)
        return NotImplemented


class _Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._lock = threading.Lock()

    def send(self, kind: object, value: Any = None) -> None:
        """Nothing is written unless all of it pickles. Arrays go from their own memory."""
        arrays: list[pickle.PickleBuffer] = []
        _Pickler(pickled := io.BytesIO(), 5, buffer_callback=arrays.append).dump(value)
        with self._lock, suppress(OSError):  # `receive` tells of the other side's end.
            pickle.dump((kind, pickled.getvalue(), arrays), self._outgoing, 5)
            self._outgoing.flush()

    def receive(self) -> tuple[Any, Callable[[], Any]]:
        """The value is left packed, since unpacking it may import libraries, or fail."""
        try:
            kind, pickled, arrays = pickle.load(self._incoming)
        except (EOFError, pickle.UnpicklingError):
            return "gone", lambda: None
        return kind, partial(pickle.loads, pickled, buffers=arrays)


class _Process(subprocess.Popen[bytes]):
    """It leads a group, which Ctrl-C does not reach, and which holds whatever a model starts."""

    def __init__(self) -> None:
        lifeline, held = os.pipe()
        self._held = os.fdopen(held, "wb")
        super().__init__(
            [sys.executable, "-c", START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
            pass_fds=[lifeline] if sys.platform == "linux" else [],
        )
        if sys.platform == "linux":
            import fcntl

            # When the server dies, the kernel kills the group, even if a model holds Python's lock.
            fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self.pid)
            fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            with suppress(OSError):  # It is also the first to go when memory runs out.
                Path(f"/proc/{self.pid}/oom_score_adj").write_text("1000")
        os.close(lifeline)
        assert self.stdout and self.stdin
        self.channel = _Channel(self.stdout, self.stdin)

    def converse(self, function: Callable[..., Any], listeners: dict[str, Any]) -> tuple[str, Any]:
        self.channel.send("call", (function, list(listeners)))
        while True:
            kind, unpack = self.channel.receive()
            if kind == "gone":
                with suppress(subprocess.TimeoutExpired):
                    self.wait(GRACE_SECONDS)
                return kind, self.end()
            if kind not in listeners:
                return kind, unpack()
            listeners[kind](*unpack())

    def watch(self, cancel: threading.Event, over: threading.Event) -> None:
        while not cancel.is_set() and self.poll() is None:
            if over.wait(POLL_SECONDS):
                return
        if self.returncode is None:
            deadline = threading.Timer(GRACE_SECONDS, lambda: over.is_set() or self.end())
            deadline.start()
            self.channel.send("stop")
            over.wait()
            deadline.cancel()
            deadline.join()
        else:
            self.end()  # A child of its own may still hold the pipe open.

    def end(self) -> int:
        if not self._held.closed:
            _kill_group(self.pid)
            self._held.close()
        return self.wait()


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def explain(error: BaseException) -> str:
    """What to tell the user. An error that is not theirs goes to the log instead."""
    if isinstance(error, InputError):
        return str(error)
    logger.error("Unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return f"The server ran out of memory. {TRY_LESS}"
    if isinstance(error, OSError) and error.strerror:
        return f"A file could not be read or written: {error.strerror}."
    return UNEXPECTED


def _explain_death(status: int) -> str:
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    logger.error("The worker process ended: %s.", how)
    if status == -9:
        return f"The work was killed, most likely for lack of memory. {TRY_LESS}"
    return f"The model or one of its libraries crashed ({how})."


def main() -> None:
    """In the worker. The standard streams become the channel, out of reach of a model's `print`."""
    channel = _Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    faulthandler.enable()
    niceness, unpack = channel.receive()
    if niceness == "gone":
        return
    if sys.platform != "win32":
        os.nice(niceness)  # Before any thread starts: on Linux each has its own.
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(channel, calls), daemon=True).start()
    if prepare := unpack():
        prepare()
    while True:
        _answer(channel, *calls.get())


def _listen(channel: _Channel, calls: queue.SimpleQueue[Any]) -> None:
    cancel = threading.Event()
    try:
        while (message := channel.receive())[0] != "gone":
            if message[0] == "call":
                calls.put((message[1], cancel := threading.Event()))
            else:
                cancel.set()
            del message  # It may hold a whole table.
    finally:
        _kill_group(os.getpid())


def _answer(channel: _Channel, unpack: Callable[[], Any], cancel: threading.Event) -> None:
    def listener(name: str) -> Callable[..., None]:
        return lambda *arguments: channel.send(name, arguments)

    try:
        function, names = unpack()
        channel.send("done", function(cancel=cancel, **{name: listener(name) for name in names}))
    except BaseException as error:  # Even a model's SystemExit ends only this call.
        channel.send("failed", "Cancelled." if type(error) is CancelledError else explain(error))

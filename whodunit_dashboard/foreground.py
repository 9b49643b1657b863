"""Pages come first. They share the interpreter with the long work, which gives way to them."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

MOST_SECONDS = 1.5
"""A page that takes longer than this has long work of its own, and takes turns like any other."""


class Foreground:
    def __init__(self) -> None:
        self.first_page = threading.Event()
        """Set once a page has been drawn."""
        self._changed = threading.Condition()
        self._deadlines: list[float] = []

    @contextmanager
    def drawing(self) -> Iterator[None]:
        with self._changed:
            self._deadlines.append(deadline := time.monotonic() + MOST_SECONDS)
        try:
            yield
        finally:
            with self._changed:
                self._deadlines.remove(deadline)
                self._changed.notify_all()
            self.first_page.set()

    def give_way(self) -> None:
        """Wait for the pages that are being drawn now. Later ones cannot prolong the wait."""
        with self._changed:
            if awaited := set(self._deadlines):
                self._changed.wait_for(
                    lambda: awaited.isdisjoint(self._deadlines), max(awaited) - time.monotonic()
                )


class GivingWay(threading.Event):
    """A job's `cancel`. Each of its threads asks for it many times a second, and pauses there."""

    def __init__(self, cancel: threading.Event, foreground: Foreground) -> None:
        super().__init__()
        self._cancel, self._foreground = cancel, foreground

    def is_set(self) -> bool:
        if not self._cancel.is_set():
            self._foreground.give_way()
        return self._cancel.is_set()

"""Tasks on a Dask cluster, and a message for each way in which a cluster fails.

The scheduler is handed only bytes and self-contained functions, so it needs nothing but Dask.
"""

import pickle
import secrets
import time
import warnings
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.client import ClosedClientError

from whodunit_core.records.errors import InputError
from whodunit_core.runtime import parcels

ANSWER_SECONDS = 10.0
WORKER_SECONDS = 10.0
"""How long a cluster may be without workers, such as while one restarts."""
LOOK_SECONDS = 1.0
INSTALL = 'On every worker, run pip install ".[dask]" in a clone of the same commit.'


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=ANSWER_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
        self._address, self._run_id = address, secrets.token_hex(8)
        self._sent: dict[str, Future] = {}
        self._in_use: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        self._looked = self._had_workers = time.monotonic()
        self._entry = _entry(parcels.fingerprint())

    def submit_all(self, task: Callable[..., Any], shared: Any, items: Sequence[Any]) -> list[Any]:
        self._sent = {digest: sent for digest, sent in self._sent.items() if digest in self._in_use}
        self._had_workers = time.monotonic()
        packer = parcels.Packer(self._send)
        with self._explained(), warnings.catch_warnings(), parcels.with_local_code():
            warnings.filterwarnings("ignore", "Sending large graph")
            try:
                (work, digests), *packed = map(packer.pack, [(task, shared), *items])
            except (pickle.PicklingError, TypeError) as error:
                raise InputError(
                    f"Your own model or function cannot be sent to the Dask workers: {error}. "
                    "Run it without a scheduler."
                ) from error
            held = self._client.submit(bytes, work, pure=False)
            return [self._submit(held, item, [*digests, *own]) for item, own in packed]

    def check_health(self) -> None:
        """Dask itself would wait for ever for a worker, or for a scheduler that has frozen."""
        if time.monotonic() < self._looked + LOOK_SECONDS:
            return
        client = self._client
        if client.status != "running":
            raise self._lost()
        try:
            workers = client.sync(client.scheduler.ncores, callback_timeout=ANSWER_SECONDS)
        except OSError as error:
            raise self._lost() from error
        self._looked = time.monotonic()
        if workers:
            self._had_workers = self._looked
        elif self._looked > self._had_workers + WORKER_SECONDS:
            raise InputError(
                f"The Dask scheduler at {self._address} has no workers. Start one with: "
                f"dask worker {self._address}"
            )

    def outcome(self, finished: futures.Future[Any]) -> Any:
        with self._explained():
            pickled, fault = finished.result()
        if fault:
            raise InputError(fault)
        return pickle.loads(pickled)

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=ANSWER_SECONDS)

    def _send(self, digest: str, array: Any, pickled: bytes) -> None:
        self._in_use.setdefault(digest, array)
        if digest not in self._sent:
            # A task's result is remade when its worker dies; scattered data would be lost.
            key = f"array-{self._run_id}{digest}"
            self._sent[digest] = self._client.submit(pickle.loads, pickled, key=key)

    def _submit(self, work: Future, item: bytes, digests: list[str]) -> futures.Future[Any]:
        arrays = {digest: self._sent[digest] for digest in digests}
        return self._client.get_executor(pure=False).submit(self._entry, work, item, arrays)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "Each Dask worker that took one of the tasks died, most likely for lack of "
                "memory. Give the workers more (--memory-limit), or audit a sample."
            ) from error
        except ImportError as error:  # Even the arrays cannot be read there.
            raise InputError(
                f"A Dask worker lacks Whodunit's libraries: {error}. {INSTALL}"
            ) from error
        except (futures.CancelledError, ClosedClientError) as error:
            raise self._lost() from error
        except OSError as error:
            if self._client.status == "running":
                raise
            raise self._lost() from error

    def _lost(self) -> InputError:
        return InputError(
            f"The Dask scheduler at {self._address} stopped during the run, or can no longer be "
            "reached. Start it, and run again."
        )


def _entry(fingerprint: str) -> Callable[..., tuple[bytes, str]]:
    """Make a function that is pickled whole, and so runs on a worker without Whodunit."""

    def whodunit(work: bytes, item: bytes, arrays: dict[str, Any]) -> tuple[bytes, str]:
        """The pickled outcome, or what is wrong with this worker."""
        from distributed import get_worker

        worker = f"The Dask worker at {get_worker().address}"
        try:
            from whodunit_core.runtime import parcels

            if parcels.fingerprint() != fingerprint:
                return b"", f"{worker} has another version of Whodunit. {INSTALL}"
            return parcels.run(work, item, arrays), ""
        except ImportError as error:
            if error.name == "whodunit_core":
                return b"", f"{worker} does not have Whodunit. {INSTALL}"
            if (error.name or "").startswith("whodunit_core"):
                return b"", f"{worker} has another version of Whodunit. {INSTALL}"
            return b"", f"{worker} lacks a module: {error}. Install it on every worker."

    return whodunit

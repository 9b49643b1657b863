"""Values on their way to and from a cluster's workers.

A parcel is a pickle that names its large arrays by their digests in place of holding them, so that
the table travels once, however many tasks use it. Code from the working folder, which no worker
could import, travels in the parcel.
"""

import hashlib
import io
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import torch

from whodunit_core.runtime import numerics

LEAST_BYTES = 4_096
"""A smaller array costs less to send again than to keep track of."""
PACKAGE = Path(__file__).resolve().parents[1]

Parcel = tuple[bytes, list[str]]
"""The pickle, and the digests that it names."""


class Packer:
    """`send(digest, array, pickled)` is called once for each large array that is met."""

    def __init__(self, send: Callable[[str, Any, bytes], None]) -> None:
        self._send = send
        self._met: dict[int, tuple[str, Any]] = {}

    def pack(self, value: Any) -> Parcel:
        digests: dict[str, None] = {}
        digest_of = self._digest_of

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, part: Any) -> str | None:
                if not isinstance(part, np.ndarray | torch.Tensor) or part.nbytes < LEAST_BYTES:
                    return None
                digests[digest := digest_of(part)] = None
                return digest

        Pickler(file := io.BytesIO()).dump(value)
        return file.getvalue(), list(digests)

    def _digest_of(self, array: Any) -> str:
        if id(array) not in self._met:
            pickled = cloudpickle.dumps(array)
            digest = hashlib.sha256(pickled).hexdigest()
            self._met[id(array)] = digest, array  # Held, so that no other array takes its id.
            self._send(digest, array, pickled)
        return self._met[id(array)][0]


def run(work: bytes, item: bytes, arrays: Mapping[str, Any]) -> bytes:
    """On a worker: do the task and the shared value in `work` for one item."""

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, digest: str) -> Any:
            return arrays[digest]

    numerics.use_one_thread()
    task, shared = Unpickler(io.BytesIO(work)).load()
    return cloudpickle.dumps(task(shared, Unpickler(io.BytesIO(item)).load()))


@contextmanager
def with_local_code() -> Iterator[None]:
    """Inside, the classes and functions of the working folder's modules are pickled whole."""
    local = []
    for name, module in list(sys.modules.items()):
        file = "." not in name and getattr(module, "__dict__", {}).get("__file__")
        if file and name not in cloudpickle.list_registry_pickle_by_value():
            path = Path(file).parent if Path(file).stem == "__init__" else Path(file)
            if path.parent == Path.cwd() and path.resolve() != PACKAGE:
                cloudpickle.register_pickle_by_value(module)
                local.append(module)
    try:
        yield
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)


@cache
def fingerprint() -> str:
    """Of this copy's source. A worker with another would give other results, and say nothing."""
    sources = {path.relative_to(PACKAGE).parts: path for path in PACKAGE.rglob("*.py")}
    text = "".join(sources[name].read_text("utf-8") for name in sorted(sources))
    return hashlib.sha256(text.encode()).hexdigest()

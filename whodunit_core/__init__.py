"""Trace the cost of recourse to the training rows that cause it. See `docs/api.md`.

`__init__.pyi` lists the public names. Each is imported when it is first used, so that the command
and the first page need not wait for PyTorch.
"""

import threading
from typing import Any

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# Two threads that import scikit-learn at once can each find it half made.
_importing = threading.RLock()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with _importing:
        return globals().setdefault(name, _load(name))

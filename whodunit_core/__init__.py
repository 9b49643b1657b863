"""Trace the cost of recourse to the training rows that cause it. See `docs/api.md`.

`__init__.pyi` lists the public names. Each is imported when it is first used.
"""

from pathlib import Path

from whodunit_core._lazy import lazy_names

__getattr__, __all__ = lazy_names(__name__, Path(__file__).with_suffix(".pyi"))


def __dir__() -> list[str]:
    return list(__all__)

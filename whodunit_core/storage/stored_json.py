"""Records as JSON, under their stored names, and the version of the format that holds them.

A field is stored under its own name, unless it has been renamed in the code, and so states the name
that it is stored under: `field(metadata={"alias": "old_name"})`. A new field needs a default.
`tests/storage/stored_names.txt` lists the names in use, and a test holds the code to them.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from whodunit_core.records.errors import InputError

Record = TypeVar("Record")

SAVED_FORMAT = 2
"""Of saved audits and the data folder. `upgrade` reads every earlier one."""

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def to_json(record: object) -> bytes:
    return _adapter(type(record)).dump_json(record, by_alias=True)


def to_plain(record: object) -> Any:
    """Dictionaries and tuples, for a document that is put together from several records."""
    return _adapter(type(record)).dump_python(record, by_alias=True)


def from_json(kind: type[Record], data: str | bytes) -> Record:
    return _adapter(kind).validate_json(data)


def check_version(version: object) -> None:
    if isinstance(version, int) and version > SAVED_FORMAT:
        raise InputError(
            f"This was saved by a newer Whodunit, in format {version}; this one reads format "
            f"{SAVED_FORMAT}. Upgrade Whodunit to open it."
        )
    if version not in range(1, SAVED_FORMAT + 1):
        raise ValueError("it names no known format")

"""Holding public functions' arguments, and settings, to their annotations.

pydantic checks, and this module words its refusals. Any collection will do for a list, and any kind
of number for another, but text is never taken for a number or for True.
"""

import inspect
import threading
from collections.abc import Callable, Collection, Mapping
from functools import cache, wraps
from numbers import Real
from os import PathLike
from types import NoneType, UnionType
from typing import (
    Any,
    ParamSpec,
    Protocol,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    runtime_checkable,
)

from whodunit_core.records.errors import InputError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

hints_of: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_WORDS = {
    "bool": "True or False",
    "bytes": "bytes",
    "callable": "a function",
    "dict": "a dictionary",
    "float": "a number",
    "int": "a whole number",
    "sequence": "a list",
    "string": "a string",
    "tuple": "a list",
}


@runtime_checkable
class Event(Protocol):
    def is_set(self) -> bool: ...


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Raise InputError, naming the argument, in place of a failure deep inside."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            _check(name, value, hints_of(function).get(name, Any))
        return function(*args, **kwargs)

    return call


def check_fields(settings: object) -> None:
    for name, hint in hints_of(type(settings)).items():
        _check(name, getattr(settings, name), hint)


def _check(name: str, value: Any, hint: Any) -> None:
    from pydantic import ValidationError  # Not at the top, where `--help` would wait for it.

    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    is_list = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
    wanted, got = [], value
    for option in options:
        given = tuple(value) if is_list and get_origin(option) else value
        parts = given if isinstance(given, tuple | Mapping) else [given]
        try:
            _validator(option)(given, strict=any(isinstance(each, str) for each in parts))
            return
        except ValidationError as refusal:
            error = refusal.errors()[0]
        if error["loc"]:
            name, wanted, got = f"Each of {name}", [_in_words(error)], error["input"]
            break
        wanted.append("None" if option is NoneType else _in_words(error))
    shown = repr(got) if isinstance(got, str | Real | None) else _named(type(got).__name__)
    raise InputError(f"{name} must be {' or '.join(wanted)}; got {shown[:60]}.")


@cache
def _validator(hint: Any) -> Callable[..., Any]:
    from pydantic import InstanceOf, TypeAdapter

    # Another process's event is no `threading.Event`, and None has always done for False.
    hint = {threading.Event: Event, PathLike[str]: PathLike, bool: bool | None}.get(hint, hint)
    if isinstance(hint, type) and hint.__module__ not in ("builtins", "typing"):
        hint = InstanceOf[hint]  # type: ignore[misc]
    return TypeAdapter(hint).validate_python


def _in_words(error: Mapping[str, Any]) -> str:
    facts = error.get("ctx", {})
    if "expected" in facts:
        return f"one of {facts['expected']}"
    return _named(facts.get("class") or facts.get("class_name") or error["type"].split("_")[0])


def _named(kind: str) -> str:
    return _WORDS.get(kind.lower()) or f"{'an' if kind[0] in 'AEIOUaeiou' else 'a'} {kind}"

"""Holding public functions' arguments, and settings, to their annotations.

The check is as lenient as the code behind it: any collection will do for a sequence, and NumPy's
numbers for Python's.
"""

import inspect
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, wraps
from numbers import Real
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from whodunit_core.errors import InputError

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

hints_of: Callable[[Any], dict[str, Any]] = cache(get_type_hints)
_NAMES = {
    NoneType: "None",
    bool: "True or False",
    bytes: "bytes",
    float: "a number",
    int: "a whole number",
    str: "a string",
    Callable: "a function",
    Mapping: "a dictionary",
    Sequence: "a list",
    tuple: "a list",
}


def checked(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Raise InputError, naming the argument, in place of a failure deep inside."""
    signature = inspect.signature(function)

    @wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Returned:
        hints = hints_of(function)
        for name, value in signature.bind(*args, **kwargs).arguments.items():
            _check(name, value, hints.get(name, Any))
        return function(*args, **kwargs)

    return call


def check_fields(settings: object) -> None:
    for name, hint in hints_of(type(settings)).items():
        _check(name, getattr(settings, name), hint)


def _check(name: str, value: Any, hint: Any) -> None:
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    fitting = [option for option in options if _is_a(value, option)]
    if not fitting:
        shown = repr(value) if isinstance(value, str | Real | None) else _name(type(value))
        wanted = " or ".join(dict.fromkeys(map(_name, options)))
        raise InputError(f"{name} must be {wanted}; got {shown[:60]}.")
    kind, parts = get_origin(fitting[0]), get_args(fitting[0])
    if kind is Mapping:
        for key, each in value.items():
            _check(f"Each key of {name}", key, parts[0])
            _check(f"{name}[{key!r}]", each, parts[1])
    elif kind in (Sequence, tuple):
        for each in value:
            _check(f"Each of {name}", each, parts[0])


def _is_a(value: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return isinstance(value, str) and value in get_args(hint)
    if kind in (Sequence, tuple):
        return isinstance(value, Collection) and not isinstance(value, str | bytes)
    if kind is bool:
        return not isinstance(value, Collection) and value in (False, True, None)
    if kind in (int, float):
        return hasattr(value, "__float__") and not isinstance(value, Collection)
    if kind is bytes:
        return isinstance(value, bytes | bytearray)
    if kind is threading.Event:
        return hasattr(value, "is_set")
    if kind is Any or not isinstance(kind, type) or getattr(kind, "_is_protocol", False):
        return True
    return isinstance(value, kind)


def _name(hint: Any) -> str:
    kind = get_origin(hint) or hint
    if kind is Literal:
        return f"one of {', '.join(map(repr, get_args(hint)))}"
    return (
        _NAMES.get(kind) or f"{'an' if kind.__name__[0] in 'AEIOUaeiou' else 'a'} {kind.__name__}"
    )

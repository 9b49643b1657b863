"""A program that was written against release 2 keeps working.

`public_surface.txt` was made from release 2 with `surface_at`. Each line has a command, a call, or
the path by which a program reaches a record, and then its flags, parameters or members. A release
may add to the file, and may take nothing out.
"""

import dataclasses
import inspect
import typing
from pathlib import Path

import whodunit_core
from whodunit_core.cli.options import build_parser

LINES = Path(__file__).with_name("public_surface.txt").read_text().splitlines()
PINNED = {path: set(words.split()) for path, _, words in (line.partition(" ->") for line in LINES)}


def flags(command):
    parsers = next(each.choices for each in build_parser()._actions if each.dest == "command")
    return [flag for action in parsers[command]._actions for flag in action.option_strings]


def parameters(function):
    """Each as `name` or `name=default`, after its position if it can be given by position."""
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = f"{position}:" if each.kind is each.POSITIONAL_OR_KEYWORD else ""
        is_plain = isinstance(each.default, str | int | float | tuple | None)
        default = repr(each.default) if is_plain else "..."
        yield place + each.name + ("" if each.default is each.empty else f"={default}")


def members(record):
    fields = dataclasses.fields(record) if dataclasses.is_dataclass(record) else ()
    return dict.fromkeys([*(each.name for each in fields), *dir(record)])


def member_of(record, name):
    """A method; or the record in a field, or in a property that stands for one."""
    found = getattr(record, name, None)
    if inspect.isfunction(found):
        return found
    getter = getattr(found, "fget", None) or getattr(found, "func", None)
    return record_in(typing.get_type_hints(getter or record).get("return" if getter else name))


def record_in(hint):
    inner = filter(None, map(record_in, typing.get_args(hint)))
    return hint if dataclasses.is_dataclass(hint) else next(inner, None)


def surface_at(path):
    if path.startswith("whodunit "):
        return flags(path.split()[1])
    first, *rest = path.removesuffix("()").split(".")
    found = getattr(whodunit_core, first)
    for name in rest:
        found = member_of(found, name)
    return list(parameters(found) if path.endswith("()") else members(found))


def test_every_name_parameter_field_method_and_flag_remains():
    names = {path.removesuffix("()").split(".")[0] for path in PINNED if " " not in path}
    assert names - set(whodunit_core.__all__) == set()
    lost = {path: words - set(surface_at(path)) for path, words in PINNED.items()}
    assert {path: words for path, words in lost.items() if words} == {}


def test_no_call_needs_a_new_argument():
    calls = (path for path in PINNED if path.endswith("()"))
    new = [(path, word) for path in calls for word in set(surface_at(path)) - PINNED[path]]
    assert [(path, word) for path, word in new if "=" not in word] == []

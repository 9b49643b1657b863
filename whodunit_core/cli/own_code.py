"""The one place where a name becomes the user's code. Only a flag that was typed leads here."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.model.own_learner import blaming


def own_code(config: AuditConfig) -> dict[str, Any]:
    """The arguments `model` and `generator`, for settings that came from flags."""
    return {
        "model": load_model(config.model) if config.has_own_model else None,
        "generator": load_function("--method", config.method) if config.has_own_generator else None,
    }


def load_model(name: str) -> Any:
    build = load_function("--model", name)
    with blaming("model", f"in {name}"):
        return build()


def load_function(flag: str, name: str) -> Any:
    module_name, _, function_name = name.partition(":")
    if not (module_name and function_name):
        raise InputError(f"{flag} needs MODULE:FUNCTION, such as lender:build; got {name!r}.")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)
    with blaming(f"module {module_name!r}", "as it was imported from this folder or environment"):
        module = import_module(module_name.removesuffix(".py"))
    if not callable(function := getattr(module, function_name, None)):
        raise InputError(f"The module {module_name!r} has no function {function_name!r}.")
    return function

"""Import a name when it is first used, so that the command and the first page need not wait for
PyTorch."""

import ast
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

# Two threads that import scikit-learn at once can each find it half made. So these parts are
# imported in turn. The others load no model library, and must not wait for one.
_MODEL_PARTS = (
    "whodunit_core.auditing",
    "whodunit_core.attribution",
    "whodunit_core.storage.dossier",
)
import_turn = threading.RLock()


def lazy_names(module: str, listing: Path) -> tuple[Callable[[str], Any], list[str]]:
    """The `__getattr__` and `__all__` of `module`, which is to offer what the file `listing`
    imports from this package."""
    homes = {
        alias.asname or alias.name: (home, alias.name)
        for line in ast.walk(ast.parse(listing.read_bytes()))
        if isinstance(line, ast.ImportFrom)
        for home in [resolve_name("." * line.level + (line.module or ""), __package__)]
        for alias in line.names
        if home.startswith(__package__) and home != __name__
    }

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home, original = homes[name]
        with import_turn if home.startswith(_MODEL_PARTS) else nullcontext():
            value = getattr(__import__(home, fromlist=[original]), original)
        return vars(sys.modules[module]).setdefault(name, value)

    return load, sorted(homes)

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from numba.core import caching
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from whodunit_core.compiling import kernel

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PACKAGES = SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def imported_packages():
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (each.name.partition(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_whatever_is_imported_is_shipped_or_declared():
    project = SETTINGS["project"]
    wanted = map(Requirement, project["dependencies"] + project["optional-dependencies"]["dask"])
    declared = {canonicalize_name(name) for each in wanted for name in (each.name, *each.extras)}
    homes = packages_distributions()
    outside = set(imported_packages()) - set(PACKAGES) - sys.stdlib_module_names
    assert "starlette" in outside
    for name in outside:
        assert declared & set(map(canonicalize_name, homes.get(name, []))), name


def test_every_installed_package_bears_the_projects_name():
    assert all(package.startswith("whodunit_") for package in PACKAGES)


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel()
    def doubled(number):
        return 2 * number

    assert doubled(21) == 42
    assert doubled.stats.cache_path is None

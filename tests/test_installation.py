import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from numba.core import caching
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.dashboard.driving import Server
from tests.dashboard.wire import Tab
from whodunit_core.runtime.compiling import kernel
from whodunit_dashboard.samples import SAMPLES

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
FOLDERS = SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
PACKAGES = [Path(folder).name for folder in FOLDERS]


def imported_packages():
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")):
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


def pip(*arguments):
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, "-m", "pip", *arguments, *offline], check=True)


def install(source, target):
    pip("install", "--no-compile", "--target", target, source)
    return target


def shipped(target):
    paths = (path for package in PACKAGES for path in (target / package).rglob("*"))
    kept = (path for path in paths if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(target).as_posix(): path.read_bytes() for path in kept}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", "--wheel-dir", folder, ROOT)
    return install(next(folder.glob("*.whl")), folder / "site")


def assert_it_runs_in_private_with_its_samples(server):
    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    with Tab(server) as tab:
        tab.draw()
        assert not tab.session.config.gather_usage_stats
        assert tab.session.custom_theme.base_font_size == theme["baseFontSize"]
        tab.draw(next(each for each in tab.of_kind("button") if each.id.endswith("look_diabetes")))
    assert any("diabetes.csv has 442 rows" in each.body for each in tab.of_kind("html"))
    assert server.hosts == {"127.0.0.1"} and "Traceback" not in server.log


@pytest.mark.slow
def test_streamlit_run_from_the_top_of_a_clone(tmp_path):
    with Server(tmp_path, "dashboard/whodunit_dashboard/app.py", cwd=ROOT) as server:
        assert_it_runs_in_private_with_its_samples(server)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["whodunit", "streamlit run"])
def test_the_wheel_runs_from_any_folder(installed, tmp_path, command):
    script = None if command == "whodunit" else installed / "whodunit_dashboard" / "app.py"
    with Server(tmp_path, script, PYTHONPATH=str(installed)) as server:
        assert_it_runs_in_private_with_its_samples(server)
    assert f"PACKAGE {installed}" in server.log


@pytest.mark.slow
def test_the_wheel_holds_every_sample_and_the_command(installed):
    samples = {path.name for each in SAMPLES for path in (each.path, each.answer_key) if path}
    held = installed / "whodunit_dashboard" / "sample_data"
    assert {path.name for path in held.iterdir()} == samples
    assert list(installed.glob("bin/whodunit*"))


@pytest.mark.slow
def test_a_git_address_installs_what_the_wheel_does(installed, tmp_path):
    """From a new repository of the working tree, which may hold changes that are not committed."""
    repository = tmp_path / "whodunit.git"
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    git += ["-c", "user.name=Test", "-c", "user.email=test@example.test"]
    for step in (["add", "--all"], ["commit", "--quiet", "--no-gpg-sign", "--message=All"]):
        subprocess.run([*git, *step], cwd=ROOT, check=True)
    assert shipped(install(f"git+{repository.as_uri()}", tmp_path / "site")) == shipped(installed)


def test_a_kernel_runs_where_no_folder_can_be_written(monkeypatch):
    def refuse(_locator):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel()
    def doubled(number):
        return 2 * number

    assert doubled(21) == 42
    assert doubled.stats.cache_path is None

"""The command in a process of its own: what it loads, an early Ctrl-C, and an old console."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import whodunit_core

pytestmark = pytest.mark.slow

MAIN = "from whodunit_core.cli.main import main; sys.exit(main())"
AT_IMPORT = """
import signal, sys

# As at a terminal. A run that was started in the background inherits an ignored Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

class Watcher:
    def find_spec(self, name, *_):
        if name in {names!r}:
            {action}

sys.meta_path.insert(0, Watcher())
"""
ASK = ["--label", "outcome", "--favourable", "yes", "--out", "out"]


@pytest.fixture
def run(tmp_path):
    (tmp_path / "narrow.csv").write_text("outcome\nyes\nno\n")
    (tmp_path / "polish.csv").write_text("płaca,x−y\n1,2\n3,4\n", "utf-8")

    def run(*arguments, names=(), action="sys.exit(f'Loaded {name}')", **environment):
        code = AT_IMPORT.format(names=names, action=action) + MAIN
        return subprocess.run(
            [sys.executable, "-c", code, *arguments],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            encoding="cp1252",
        )

    return run


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 0), (["audit", "--nonsense"], 2)])
def test_flags_are_answered_without_any_numerical_library(run, arguments, status):
    assert run(*arguments, names=("numpy", "streamlit")).returncode == status


def test_the_version_is_the_projects(run):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert (
        run("--version", names=("numpy",)).stdout == f"whodunit {project['project']['version']}\n"
    )


def test_a_file_is_refused_before_any_model_library_is_loaded(run):
    answer = run("audit", "narrow.csv", *ASK, names=("torch", "sklearn", "numba", "scipy"))
    assert "needs an outcome and a feature" in answer.stderr


def test_an_old_console_gets_every_character_in_some_spelling(run):
    answer = run("audit", "polish.csv", *ASK, names=("torch",), PYTHONIOENCODING="cp1252")
    assert r"'p\u0142aca', 'x-y'" in answer.stderr


def test_ctrl_c_during_an_import_prints_one_line(run):
    interrupt = "signal.raise_signal(signal.SIGINT)"
    answer = run("audit", "narrow.csv", *ASK, names=("numpy._core",), action=interrupt)
    assert (answer.returncode, answer.stderr) == (130, "whodunit: Interrupted.\n")


def test_ctrl_c_is_acknowledged_before_the_work_has_stopped(run, tmp_path):
    (tmp_path / "loans.csv").write_text("a,outcome\n1,yes\n2,no\n")
    (tmp_path / "slow.py").write_text(
        "import os, signal\n"
        "try: signal.raise_signal(signal.SIGINT)\n"
        "finally: os.write(2, b'Still busy\\n'); signal.raise_signal(signal.SIGINT); print('Late')"
    )
    answer = run("audit", "loans.csv", *ASK, "--model", "slow:build")
    assert (answer.returncode, answer.stdout) == (130, "")
    assert answer.stderr.endswith("again to quit at once.\nStill busy\nwhodunit: Interrupted.\n")


def test_every_public_name_loads_and_no_other():
    assert all(getattr(whodunit_core, name).__name__ == name for name in whodunit_core.__all__)
    assert not hasattr(whodunit_core, "cross_fit")

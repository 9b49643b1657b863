"""Run the same code under a release and under this tree, so that speeds are ratios of one run."""

import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE_1, RELEASE_2 = "5c2255e", "62ed222"
THIS_TREE = Path(__file__).resolve().parents[1]


@contextmanager
def checkout(commit: str = RELEASE_1) -> Iterator[Path]:
    archive = subprocess.run(
        ["git", "archive", commit], cwd=THIS_TREE, capture_output=True, check=True
    )
    with TemporaryDirectory() as folder, tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        yield Path(folder)


def importing_from(tree: Path) -> dict[str, str]:
    """The environment of a process that is to import Whodunit from `tree`."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tree, tree / "dashboard")))}


def run_in(tree: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    """Python with these arguments, importing Whodunit from `tree`."""
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=tree,
        env=importing_from(tree),
        capture_output=True,
        text=True,
        check=False,
    )

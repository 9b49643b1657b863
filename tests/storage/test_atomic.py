"""A kill is imitated by copying the folder as it stands before each call that changes it."""

import os
import shutil

import pytest

from whodunit_core.records.errors import InputError
from whodunit_core.storage import atomic

NAMES = ("a.csv", "b.csv", "c.json")
CHANGES = ("replace", "link", "symlink", "unlink", "rmdir", "mkdir")


def write(folder, run):
    with atomic.replacing_all(folder, NAMES) as files:
        for file in files.values():
            file.write(run)


def runs_in(folder):
    return [(folder / name).read_bytes() for name in NAMES if (folder / name).exists()]


def every_moment(folder, monkeypatch, act):
    moments, copying = [], []

    def after_a_copy(change):
        def call(*args, **options):
            if not copying:
                copying.append(True)
                moments.append(folder.with_name(f"{folder.name}-{len(moments)}"))
                shutil.copytree(folder, moments[-1], symlinks=True)
                copying.clear()
            return change(*args, **options)

        return call

    with monkeypatch.context() as patch:
        for name in CHANGES:
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        act()
    return moments


@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize("old", [[b"old"] * 3, []])
def test_a_kill_at_any_moment_leaves_one_runs_files(tmp_path, monkeypatch, links, old):
    if links and os.name != "posix":
        pytest.skip("Links are not used here")
    if not links:
        monkeypatch.setattr(atomic, "_point", lambda *_: False)
    folder, whole = tmp_path / "out", (old, [b"new"] * 3)
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    if old:
        write(folder, b"old")
    ends = []
    for killed in (*every_moment(folder, monkeypatch, lambda: write(folder, b"new")), folder):
        assert runs_in(killed) in whole if links else len(set(runs_in(killed))) <= 1
        with atomic.working_in(killed):
            ends.append(whole.index(runs_in(killed)))
        assert {path.name for path in killed.iterdir()} - set(NAMES) == {"notes.txt"}
        assert not any(path.is_symlink() for path in killed.iterdir())
    assert ends == sorted(ends) and set(ends) == {0, 1}


def test_a_second_run_does_not_disturb_one_that_is_writing(tmp_path):
    with atomic.replacing_all(tmp_path, NAMES) as files:
        with pytest.raises(InputError, match="Another run is writing"):
            write(tmp_path, b"second")
        for file in files.values():
            file.write(b"first")
    assert runs_in(tmp_path) == [b"first"] * 3

"""Replacing a file, or several as one, so that a crash leaves the old or the new and never a mix.

Several files are written in a hidden working folder. Each name then becomes a link through
`current`, which leads to the old files; one rename points it at the new ones; and the new files
take the links' places. So wherever the process is killed, the names lead to one run's files.

Where there are no links, as on Windows, every old file leaves before the first new one arrives. A
kill just then leaves some names missing, never two runs mixed, until the next run settles it.
"""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from whodunit_core.records.errors import InputError

DRAFT_SUFFIX = ".part"

WORK = ".whodunit-writing"


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut. Windows, and some network drives, cannot be asked to."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def replacing_all(
    folder: Path, names: Sequence[str], stale: Sequence[str] = ()
) -> Iterator[dict[str, BinaryIO]]:
    """Open files that take these names when the block ends: all of them, or none.

    The `stale` files go in the same step, and nothing takes their place.
    """
    with working_in(folder) as work:
        (work / "new").mkdir()
        with ExitStack() as stack:
            files = {name: stack.enter_context((work / "new" / name).open("xb")) for name in names}
            yield dict(files)
            for file in files.values():
                file.flush()
                os.fsync(file.fileno())
        _sync_folder(work / "new")
        _swap(folder, work, [*names, *stale])


@contextmanager
def working_in(folder: Path) -> Iterator[Path]:
    """Hold the working folder. What a killed run left in it is settled first."""
    work = folder / WORK
    if work.is_symlink():
        raise InputError(f"{work} is a link, and Whodunit needs that name. Remove it.")
    work.mkdir(exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Choose another folder.") from None
    try:
        with lock:
            _settle(folder, work)
            try:
                yield work
            finally:
                _settle(folder, work)
    finally:
        with suppress(OSError):
            (work / "lock").unlink(missing_ok=True)
            work.rmdir()


def _swap(folder: Path, work: Path, names: Sequence[str]) -> None:
    (work / "old").mkdir()
    linked = _point(work / "next", "new") and _point(work / "current", "old")
    if not linked:
        (work / "next").touch()
        (work / "current").touch()
    for name in names:
        path, old = folder / name, work / "old" / name
        if os.path.lexists(path) and not (linked and _copy_by_link(path, old)):
            path.replace(old)
        if linked:
            (work / "link").symlink_to(_through_current(name))
            (work / "link").replace(path)
    _sync_folder(work / "old")
    _sync_folder(folder)
    (work / "next").replace(work / "current")
    _sync_folder(work)


def _settle(folder: Path, work: Path) -> None:
    """Finish the swap if `next` has become `current`, and otherwise take it back."""
    swapped = os.path.lexists(work / "current") and not os.path.lexists(work / "next")
    kept, dropped = (work / "new", work / "old") if swapped else (work / "old", work / "new")
    if kept.is_dir() and not kept.is_symlink():
        for file in list(kept.iterdir()):
            file.replace(folder / file.name)
    for path in list(folder.iterdir()):
        if path.is_symlink() and path.readlink() == _through_current(path.name):
            path.unlink()
    _sync_folder(folder)
    # In this order, a kill part of the way through does not change which run is kept.
    for each in (dropped, kept):
        with suppress(FileNotFoundError):
            shutil.rmtree(each)
    for name in ("link", "current", "next"):
        (work / name).unlink(missing_ok=True)


def _through_current(name: str) -> Path:
    return Path(WORK, "current", name)


def _point(link: Path, target: str) -> bool:
    """False where links cannot be made, or cannot be replaced in one step."""
    if os.name == "posix":
        with suppress(OSError):
            link.symlink_to(target)
    return link.is_symlink()


def _copy_by_link(path: Path, copy: Path) -> bool:
    with suppress(OSError):
        os.link(path, copy, follow_symlinks=False)
    return os.path.lexists(copy)

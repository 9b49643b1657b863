"""Keeping the damaged files of a repair, with a report on what came back."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from whodunit_core.storage.logs.layout import JOURNAL, DataFolder
from whodunit_core.wording import counted

REPORT = "report.txt"


@dataclass(frozen=True)
class Repair:
    """Every owner may read `message`, so it names no table."""

    folder: Path
    message: str


def keep(
    folder: DataFolder,
    now: datetime,
    changed: list[str],
    unreadable: list[str],
    recovered: int,
    with_losses: list[str],
) -> Repair:
    """Copy the index and the journals that will be rewritten; move unreadable audits away."""
    kept = folder.damaged / now.strftime("%Y-%m-%dT%H%M%S.%fZ")
    kept.mkdir(mode=0o700, parents=True)
    if folder.index.path.exists():
        shutil.copy2(folder.index.path, kept)
    for audit_id in changed:
        if folder.journal(audit_id).exists():
            shutil.copy2(folder.journal(audit_id), kept / f"{audit_id}-{JOURNAL}")
    for audit_id in unreadable:
        folder.of(audit_id).rename(kept / audit_id)
    sentences = [
        f"The record of saved audits was found damaged on {now:%d %b %Y}, and was rebuilt.",
        f"{counted(recovered - len(with_losses), 'audit')} came back whole, with every decision.",
    ]
    if with_losses:
        sentences.append(
            f"{counted(len(with_losses), 'audit')} came back in part; each says what it may lack."
        )
    if unreadable:
        sentences.append(f"{counted(len(unreadable), 'audit')} could not be recovered.")
    message = " ".join([*sentences, f"The damaged files are kept in {kept}."])
    (kept / REPORT).write_text(f"{message}\n", "utf-8")
    return Repair(kept, message)


def repairs(folder: DataFolder) -> tuple[Repair, ...]:
    """Oldest first. Removing a repair's folder takes it off this list."""
    return tuple(
        Repair(report.parent, report.read_text("utf-8", "replace").strip())
        for report in sorted(folder.damaged.glob(f"*/{REPORT}"))
    )

"""What a reviewer did, as the browser reports it, and the step that follows from it.

An act names its own rows, count and note, as they stood on the screen. Nothing is filled in from
what the server believes is shown, because by then the server may have moved on, or restarted.
"""

import base64
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from whodunit_core.facade import Bools, Decisions, InputError, Ints, Step, StepAction, counted
from whodunit_dashboard.library import OpenAudit


@dataclass(frozen=True)
class Act:
    """`key` is new for each click, and the same when a click is sent again."""

    key: str
    action: StepAction | Literal["annotate", "show", "tick"]
    """To annotate a row is to make its decision again, with another note."""
    rows: tuple[int, ...] = ()
    note: str = ""
    reviewer: str = ""
    origin: str = ""
    seen: int = 0
    """The length of the history when the page was drawn."""
    undoes: str = ""
    fingerprint: str = ""
    """That of the selection whose `first` rows are meant: `rows`, or else a whole list."""
    first: int = 0
    overrule: bool = False
    ticked: tuple[int, ...] = ()
    """The ticks that stand after a move, on every page."""


@dataclass(frozen=True, eq=False)
class Selection:
    """Rows that one click can decide. They may be too many to send to the browser."""

    rows: Ints
    decided: Bools

    @classmethod
    def of(cls, rows: Ints, decisions: Decisions) -> "Selection":
        return cls(np.asarray(rows, np.int64), np.isin(rows, decisions.current.index))

    @cached_property
    def fingerprint(self) -> str:
        return f"{zlib.crc32(self.decided.tobytes(), zlib.crc32(self.rows.tobytes())):08x}"

    @property
    def decided_bits(self) -> str:
        """One bit a row, from which the browser counts the decided among any first so many."""
        return base64.b64encode(np.packbits(self.decided).tobytes().rstrip(b"\0")).decode()

    def changed_by(self, act: Act) -> Ints:
        """A decision that was already made stands, unless the reviewer asks otherwise."""
        rows, decided = self.rows[: act.first], self.decided[: act.first]
        if act.action == "clear":
            return rows[decided]
        return rows if act.overrule else rows[~decided]


def login(owner: str) -> str | None:
    kind, _, name = owner.partition(":")
    return name if kind == "user" else None


def save(audit: OpenAudit, act: Act, listed: Selection | None = None) -> Step:
    """Save the act once, and return its step. Raise InputError if it no longer means the same."""
    if not audit.decisions.holds(act.key):
        step = Step.now(
            _action_of(act, audit.decisions),
            _rows_of(act, listed, audit.decisions),
            act.note,
            login(audit.owner) or act.reviewer.strip(),
            key=act.key,
            undoes=act.undoes,
            origin=act.origin,
        )
        audit.ledger.take(step, act.seen)
    if not (decisions := audit.decisions).holds(act.key):
        raise InputError("That step has already been undone.")
    return decisions.step(act.key)


def in_words(step: Step) -> str:
    rows = f"row {step.rows[0]}" if len(step.rows) == 1 else counted(len(step.rows), "row")
    return f"{step.action} {rows}"


def _action_of(act: Act, decisions: Decisions) -> StepAction:
    assert act.action != "show" and act.action != "tick"
    if act.action != "annotate":
        return act.action
    if decision := decisions.of(act.rows[0]):
        return decision.action
    raise InputError(f"Nothing was saved: row {act.rows[0]} is undecided again. Decide it anew.")


def _rows_of(act: Act, listed: Selection | None, decisions: Decisions) -> Ints | tuple[int, ...]:
    if not act.fingerprint:
        return act.rows
    selection = Selection.of(np.array(act.rows), decisions) if act.rows else listed
    if selection is None or selection.fingerprint != act.fingerprint:
        raise InputError("Nothing was saved: these rows changed before the click came. Look again.")
    return selection.changed_by(act)

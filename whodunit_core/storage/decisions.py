"""What a reviewer decided about rows, as a history that only grows."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from whodunit_core.errors import InputError
from whodunit_core.figures import Comparison

Action = Literal["remove", "relabel", "keep"]
StepAction = Literal["remove", "relabel", "keep", "clear", "undo"]

ACTIONS: tuple[Action, ...] = get_args(Action)
LONGEST_NOTE = 2_000
LONGEST_NAME = 200


@dataclass(frozen=True)
class Decision:
    row: int
    action: Action
    note: str
    reviewer: str
    time: datetime


@dataclass(frozen=True)
class Step:
    """One act of a reviewer, on one row or many.

    "clear" leaves its rows undecided. "undo" has no rows: it takes back the whole of the latest
    step that still stands.
    """

    action: StepAction
    rows: tuple[int, ...]
    note: str
    reviewer: str
    time: datetime

    def __post_init__(self) -> None:
        if self.action not in get_args(StepAction):
            raise InputError(f"A decision is remove, relabel, keep or clear; got {self.action!r}.")
        if bool(self.rows) == (self.action == "undo"):
            raise InputError("A decision needs at least one row, and an undo takes none.")
        if len(self.note) > LONGEST_NOTE:
            raise InputError(f"A note holds at most {LONGEST_NOTE:,} characters; shorten it.")
        if len(self.reviewer) > LONGEST_NAME:
            raise InputError(f"A reviewer's name holds at most {LONGEST_NAME} characters.")

    @classmethod
    def now(
        cls, action: StepAction, rows: Iterable[int] = (), note: str = "", reviewer: str = ""
    ) -> "Step":
        unique = tuple(sorted({int(row) for row in rows}))
        return cls(action, unique, note, reviewer, datetime.now(UTC).replace(microsecond=0))

    def check_rows(self, table_rows: int) -> None:
        for row in (min(self.rows, default=1), max(self.rows, default=1)):
            if not 1 <= row <= table_rows:
                raise InputError(f"There is no row {row}: the rows run from 1 to {table_rows:,}.")


@dataclass(frozen=True)
class Decisions:
    """A history, oldest step first, and the decisions that follow from it."""

    steps: tuple[Step, ...] = ()

    @cached_property
    def current(self) -> pd.DataFrame:
        """`action`, `note`, `reviewer` and `time` of each decided row, by rising `whodunit_row`."""
        step_of = np.full(max((max(self.steps[at].rows) for at in self._standing), default=0), -1)
        for position in self._standing:
            step = self.steps[position]
            step_of[np.array(step.rows) - 1] = -1 if step.action == "clear" else position
        decided = np.flatnonzero(step_of >= 0)
        rows = pd.Index(decided + 1, name="whodunit_row")
        return self._described().take(step_of[decided]).set_axis(rows)

    @property
    def flagged(self) -> list[int]:
        """The rows to be removed or relabelled."""
        return self.rows("remove", "relabel")

    @property
    def undoable(self) -> Step | None:
        """The step that an undo would take back."""
        return self.steps[self._standing[-1]] if self._standing else None

    def rows(self, *actions: Action) -> list[int]:
        return self.current.index[self.current["action"].isin(actions)].tolist()

    def of(self, row: int) -> Decision | None:
        if row not in self.current.index:
            return None
        action, note, reviewer, time = self.current.loc[row]
        return Decision(row, action, note, reviewer, time.to_pydatetime())

    def log(self) -> pd.DataFrame:
        """One line a step, by `step` from 1: as `current`, with `rows` (a count) and `undone`."""
        log = self._described().assign(rows=[len(step.rows) for step in self.steps])
        log["undone"] = ~log.index.isin(self._standing) & (log["action"] != "undo")
        return log.set_axis(pd.RangeIndex(1, len(log) + 1, name="step"))

    @cached_property
    def _standing(self) -> list[int]:
        """Positions of the steps that have not been undone."""
        standing: list[int] = []
        for position, step in enumerate(self.steps):
            if step.action != "undo":
                standing.append(position)
            elif standing:
                standing.pop()
        return standing

    def _described(self) -> pd.DataFrame:
        texts = {
            name: pd.array([getattr(step, name) for step in self.steps], dtype="str")
            for name in ("action", "note", "reviewer")
        }
        times = pd.to_datetime([step.time for step in self.steps], utc=True)
        return pd.DataFrame({**texts, "time": times})


NO_DECISIONS = Decisions()


@dataclass(frozen=True)
class WhatIf:
    """A refit with the reviewer's decisions, and the rows that it removed and relabelled."""

    comparison: Comparison
    remove: tuple[int, ...]
    relabel: tuple[int, ...]

    def matches(self, decisions: Decisions) -> bool:
        """False once the decisions have changed since the refit."""
        now = (decisions.rows("remove"), decisions.rows("relabel"))
        return (sorted(self.remove), sorted(self.relabel)) == now

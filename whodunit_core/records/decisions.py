"""What a reviewer decided about rows, as a history that only grows."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from whodunit_core.records.errors import InputError
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import Comparison

Action = Literal["remove", "relabel", "keep", "refer"]
StepAction = Literal["remove", "relabel", "keep", "refer", "clear", "undo"]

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

    "refer" passes rows to someone else, and changes no table. "clear" leaves its rows undecided.
    "undo" has no rows: it takes back the whole of one step.
    """

    action: StepAction
    rows: tuple[int, ...]
    note: str
    reviewer: str
    time: datetime
    key: str = ""
    """Names the step, so that it can be undone, and is saved once however often it is sent."""
    undoes: str = ""
    """The key of the step that an undo takes back. Without one, `admit` names the latest."""
    origin: str = ""
    """Tells apart the places, such as browser tabs, from which steps came."""

    def __post_init__(self) -> None:
        if self.action not in get_args(StepAction):
            raise InputError(f"A decision is {', '.join(ACTIONS)} or clear; got {self.action!r}.")
        if bool(self.rows) == (self.action == "undo"):
            raise InputError("A decision needs at least one row, and an undo takes none.")
        if len(self.note) > LONGEST_NOTE:
            raise InputError(f"A note holds at most {LONGEST_NOTE:,} characters; shorten it.")
        if len(self.reviewer) > LONGEST_NAME:
            raise InputError(f"A reviewer's name holds at most {LONGEST_NAME} characters.")

    @classmethod
    def now(
        cls,
        action: StepAction,
        rows: Iterable[int] = (),
        note: str = "",
        reviewer: str = "",
        *,
        key: str = "",
        undoes: str = "",
        origin: str = "",
    ) -> "Step":
        unique = tuple(sorted({int(row) for row in rows}))
        time, key = datetime.now(UTC).replace(microsecond=0), key or secrets.token_hex(8)
        return cls(action, unique, note, reviewer, time, key, undoes, origin)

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
        step_of = np.full(max((max(self.steps[at].rows) for at in self._positions), default=0), -1)
        for position in self._positions:
            step = self.steps[position]
            step_of[np.array(step.rows) - 1] = -1 if step.action == "clear" else position
        decided = np.flatnonzero(step_of >= 0)
        rows = pd.Index(decided + 1, name="whodunit_row")
        return self._described().take(step_of[decided]).set_axis(rows)

    @property
    def flagged(self) -> list[int]:
        """The rows to be removed or relabelled."""
        return self.rows("remove", "relabel")

    def flags(self, suggested: pd.Series) -> pd.Series:
        """What "flagged" means in reports and exports. Until a row is decided: the suggestions."""
        if self.current.empty:
            return suggested.astype(bool)
        return pd.Series(suggested.index.isin(self.flagged), suggested.index)

    @property
    def undoable(self) -> Step | None:
        """The latest step that still stands."""
        return self.steps[self._positions[-1]] if self._positions else None

    @property
    def standing(self) -> dict[str, Step]:
        """The steps that can be undone, by key, oldest first."""
        return {key: self.steps[position] for key, position in self._standing.items()}

    @property
    def reviewers(self) -> dict[str, int]:
        """How many rows stand as each reviewer decided them. "" is for those who gave no name."""
        return self.current["reviewer"].value_counts().to_dict()

    def step(self, key: str) -> Step:
        return next(step for step in self.steps if step.key == key)

    def holds(self, key: str) -> bool:
        return any(step.key == key for step in self.steps)

    def admit(self, step: Step, seen: int | None = None) -> Step | None:
        """The step as it joins this history; None if it is there already, or has nothing to undo.

        Raise InputError if it would overrule a step made, or undone, after the first `seen`.
        """
        if self.holds(step.key):
            return None
        if step.action == "undo":
            target = step.undoes or next(reversed(self._standing), "")
            return replace(step, undoes=target) if target in self._standing else None
        unseen = set(Decisions(self.steps[:seen])._positions) ^ set(self._positions)
        if clashes := {row for at in unseen for row in self.steps[at].rows} & set(step.rows):
            raise InputError(
                f"Nothing was saved: the decision on row {min(clashes)} has just changed in "
                "another tab. Look again before you decide."
            )
        return step

    def lacks(self, other: "Decisions") -> list[Step] | None:
        """The steps that only `other` has; None if both went their own ways about some row."""

        def apart(one: Decisions, two: Decisions) -> tuple[list[Step], set[int]]:
            shared, rows = set(two.steps), {step.key: step.rows for step in one.steps}
            steps = [step for step in one.steps if step not in shared]
            return steps, {row for step in steps for row in rows.get(step.undoes, step.rows)}

        (mine, my_rows), (theirs, their_rows) = apart(self, other), apart(other, self)
        same_keys = {step.key for step in mine} & {step.key for step in theirs}
        return None if my_rows & their_rows or same_keys else theirs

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
        log["undone"] = ~log.index.isin(self._positions) & (log["action"] != "undo")
        return log.set_axis(pd.RangeIndex(1, len(log) + 1, name="step"))

    @cached_property
    def _standing(self) -> dict[str, int]:
        """Keys and positions of the steps that have not been undone."""
        standing: dict[str, int] = {}
        for position, step in enumerate(self.steps):
            if step.action != "undo":
                standing[step.key] = position
            else:
                standing.pop(step.undoes, None)
        return standing

    @property
    def _positions(self) -> list[int]:
        return list(self._standing.values())

    def _described(self) -> pd.DataFrame:
        texts = {
            name: pd.array([getattr(step, name) for step in self.steps], dtype="str")
            for name in ("action", "note", "reviewer")
        }
        times = pd.to_datetime([step.time for step in self.steps], utc=True)
        return pd.DataFrame({**texts, "time": times})


NO_DECISIONS = Decisions()


Lines = tuple[dict[str, bool | int | float | str | None], ...]


@dataclass(frozen=True)
class Traced:
    """As much of a `PersonTrace` as the dashboard shows, with the lines of its tables."""

    who: str
    rows: tuple[int, ...]
    removed: tuple[int, ...]
    drivers: Lines
    before: Lines
    after: Lines
    cost_before: Estimate
    cost_after: Estimate
    cost_control: Estimate
    notes: tuple[str, ...]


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

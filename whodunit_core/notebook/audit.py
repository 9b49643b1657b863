"""What `audit` and `load` return."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal

import pandas as pd
import plotly.graph_objects as go

from whodunit_core.arguments import checked
from whodunit_core.errors import InputError
from whodunit_core.notebook import frames
from whodunit_core.presentation import charts, findings
from whodunit_core.presentation.formatting import count
from whodunit_core.result import AuditResult
from whodunit_core.storage import exports
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.bundle import Bundle, from_bytes, write_bundle
from whodunit_core.storage.decisions import NO_DECISIONS, Decisions, WhatIf
from whodunit_core.storage.report import render_report

ChartName = Literal["suspects", "removal", "importance"]

_CHARTS = {
    "suspects": charts.influence_against_suspicion,
    "removal": charts.removal_curves,
    "importance": charts.importance,
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(AuditResult):
    """An `AuditResult` that can be turned into frames, files and charts.

    The flags are the audit's suggestions, unless it was loaded with a reviewer's decisions.
    """

    _decisions: Decisions = NO_DECISIONS
    _what_if: WhatIf | None = None
    _complete: bool = True

    def to_frame(self) -> pd.DataFrame:
        """The audited frame, with its own index and types, and the `whodunit_` columns."""
        frame = frames.own_frame(self.table)
        added = exports.all_rows(self, self._reviewed).frame.iloc[:, len(frame.columns) :]
        return frame.assign(**{name: column.array for name, column in added.items()})

    def cleaned(self) -> pd.DataFrame:
        """The audited frame without the flagged rows."""
        return frames.own_frame(self.table).loc[~exports.flags(self, self._reviewed).to_numpy()]

    def plans(self) -> pd.DataFrame:
        """Each counterfactual that was found, under its row's index, in the model's columns."""
        return frames.plans(self)

    @checked
    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `load` and the dashboard. It holds the whole table, but no model."""
        with _writing(path) as file:
            write_bundle(self._bundle, file)

    @checked
    def report(self, path: str | PathLike[str], *, personal_rows: bool = True) -> None:
        """Write the report, an HTML file that works offline."""
        page = render_report(
            self, self._decisions, self._what_if, personal_rows, complete=self._complete
        )
        with _writing(path) as file:
            file.write(page.encode())

    @checked
    def plot(self, chart: ChartName = "suspects") -> go.Figure:
        """Influence against suspicion, the removal curves, or what the model relies on."""
        if chart == "removal" and not self.summary.removal:
            raise InputError("This audit has no removal curves. Run it with verify=True.")
        return _CHARTS[chart](self)

    def __repr__(self) -> str:
        return f"<Audit of {self._subject}>"

    def _repr_html_(self) -> str:
        lines = [*(("Warning", each) for each in self.summary.warnings)]
        lines += findings.by_topic(self).items()
        cell = 'style="text-align:left;vertical-align:top"'
        # `tex2jax_ignore` stops Jupyter from reading the text between two $ signs as mathematics.
        rows = "".join(
            f"<tr><th {cell}>{escape(topic)}</th><td {cell}>{escape(words)}</td></tr>"
            for topic, words in lines
        )
        return (
            f'<div class="tex2jax_ignore"><p><b>Audit of {escape(self._subject)}</b></p>'
            f"<table>{rows}</table></div>"
        )

    @property
    def _subject(self) -> str:
        suspects, flagged = (
            (self.rows["kind"] != "").sum(),
            exports.flags(self, self._reviewed).sum(),
        )
        return (
            f"{self.config.label!r} in {count(len(self.rows), 'row')}: "
            f"{count(suspects, 'suspect')}, {flagged:,} flagged"
        )

    @property
    def _reviewed(self) -> Decisions | None:
        return None if self._decisions.current.empty else self._decisions

    @property
    def _bundle(self) -> Bundle:
        return Bundle(self, self._decisions, self._what_if, self._complete)


def as_audit(result: AuditResult, **review: Any) -> Audit:
    return Audit(**{each.name: getattr(result, each.name) for each in fields(result)}, **review)


@checked
def load(path: str | PathLike[str]) -> Audit:
    """Open what `Audit.save`, the command or the dashboard wrote."""
    try:
        saved = from_bytes(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    return as_audit(
        saved.result, _decisions=saved.decisions, _what_if=saved.what_if, _complete=saved.complete
    )


@contextmanager
def _writing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    if Path(path).is_dir():
        raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
    try:
        with replacing(Path(path)) as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error

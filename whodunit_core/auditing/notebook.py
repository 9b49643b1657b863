"""What `audit` and `load` return: a result that turns itself into frames, files and charts."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from whodunit_core.presentation import charts
from whodunit_core.presentation import headlines as findings
from whodunit_core.presentation.answer import answer
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.reading.cells import Table
from whodunit_core.records.arguments import checked
from whodunit_core.records.arrays import Floats
from whodunit_core.records.decisions import NO_DECISIONS, Decisions, WhatIf
from whodunit_core.records.errors import InputError
from whodunit_core.records.remedies import Remedy
from whodunit_core.records.wording import counted
from whodunit_core.result import AuditResult
from whodunit_core.storage import exports
from whodunit_core.storage.atomic import replacing
from whodunit_core.storage.bundle import Bundle, from_bytes, write_bundle
from whodunit_core.storage.dossier import examiner_file, remedy_files
from whodunit_core.storage.sheets import Sheet
from whodunit_core.table.frame_columns import labels_of
from whodunit_core.table.schema import Feature, Schema

ChartName = Literal["suspects", "removal", "importance"]


_CHARTS: dict[str, Callable[[AuditResult], go.Figure]] = {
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

    @property
    def answer(self) -> tuple[str, ...]:
        """At most five sentences: what is asked of people, who did it, and what to do."""
        return answer(self)

    def to_frame(self) -> pd.DataFrame:
        """The audited frame, with its own index and types, and the `whodunit_` columns."""
        frame = _own_frame(self.table)
        added = exports.all_rows(self, self._reviewed).frame.iloc[:, len(frame.columns) :]
        return frame.assign(**{name: column.array for name, column in added.items()})

    def cleaned(self) -> pd.DataFrame:
        """The audited frame without the flagged rows."""
        return _own_frame(self.table).loc[~exports.flags(self, self._reviewed).to_numpy()]

    def plans(self) -> pd.DataFrame:
        """Each counterfactual that was found, under its row's index, in the model's columns."""
        return _plans(self)

    @checked
    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `load` and the dashboard. It holds the table and any model file."""
        with _writing(path) as file:
            write_bundle(self._bundle, file)

    @checked
    def report(
        self, path: str | PathLike[str], *, personal_rows: bool = True, author: str = ""
    ) -> None:
        """Write the report, an HTML file that works offline. With no `author`, a blank is left."""
        review = self._decisions, self._what_if
        page = render_report(self, *review, personal_rows, complete=self._complete, author=author)
        with _writing(path) as file:
            file.write(page.encode())

    @checked
    def save_for_examiner(self, path: str | PathLike[str], *, author: str = "") -> None:
        """Write a zip of the report, the decisions, the alternatives and the audit file."""
        with _writing(path) as file:
            file.write(examiner_file(self._bundle, author))

    @checked
    def save_alternative(self, remedy: Remedy, folder: str | PathLike[str]) -> None:
        """Write one of `summary.remedies` as settings and, for a model file, as a file too."""
        if remedy.key not in {each.key for each in self.summary.remedies}:
            raise InputError("That alternative was not tried on this audit.")
        for name, content in remedy_files(self, remedy).items():
            with _writing(Path(folder, name)) as file:
                file.write(content)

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
            + "".join(f"<p>{escape(sentence)}</p>" for sentence in self.answer)
            + f"<details><summary>Details</summary><table>{rows}</table></details></div>"
        )

    @property
    def _subject(self) -> str:
        suspects, flagged = (
            (self.rows["kind"] != "").sum(),
            exports.flags(self, self._reviewed).sum(),
        )
        return (
            f"{self.config.label!r} in {counted(len(self.rows), 'row')}: "
            f"{counted(suspects, 'suspect')}, {flagged:,} flagged"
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


def _own_frame(table: Table) -> pd.DataFrame:
    """A table that came as text is typed as `pd.read_csv` would type it."""
    if table.typed is not None:
        return table.typed.copy(deep=False)
    if table.types:
        columns = {name: table.source_column(name) for name in table.cells}
        return pd.DataFrame(columns).rename(columns=labels_of(table)).reset_index(drop=True)
    text = Sheet(table.cells, table.headers).to_bytes(exact_cells=True)
    return pd.read_csv(io.BytesIO(text), skip_blank_lines=False, low_memory=False)


def _plans(result: AuditResult) -> pd.DataFrame:
    dataset, frame = result.dataset, _own_frame(result.table)
    found = result.counterfactuals[result.counterfactuals["whodunit_found"]]
    rows = found["whodunit_row"].to_numpy()
    before = dataset.values[dataset.row_numbers.searchsorted(rows)]
    after = np.column_stack(
        [_values(each, found, before[:, j]) for j, each in enumerate(dataset.features)]
    )
    planned, own = dataset.schema.frame(after), frame.iloc[rows - 1].reset_index(drop=True)
    for feature, same in zip(dataset.features, (after == before).T, strict=True):
        if feature.placeholders:  # One level stands for many rare values: keep the row's own.
            for source in feature.frame_columns:
                planned[source.label] = planned[source.label].mask(same, own[source.label])
    return planned.set_axis(frame.index[rows - 1])


def _values(feature: Feature, texts: pd.DataFrame, before: Floats) -> Floats:
    """One feature's planned values, from the text in which plans are kept."""
    if feature.fixed:
        return before
    if not feature.is_category:
        return texts[feature.name].replace("", None).astype(float).to_numpy()
    levels = Schema((feature,)).texts(np.arange(len(feature.levels), dtype=float)[:, None])
    levels = levels.drop_duplicates()
    places = pd.MultiIndex.from_frame(levels).get_indexer(
        pd.MultiIndex.from_frame(texts[levels.columns])
    )
    return np.where(places < 0, before, levels.index.to_numpy()[places])

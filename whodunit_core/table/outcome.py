"""Which rows had the favourable outcome, and how each of the outcome's values counts."""

import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.reading.cells import RELABELLED_TO
from whodunit_core.reading.limits import MIN_CLASS_ROWS
from whodunit_core.reading.text import BLANK, says_missing
from whodunit_core.records.arrays import Bools, Ints
from whodunit_core.records.column_facts import NUMERIC_KINDS, OutcomeValue, Side
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import counted, listed, quoted, show_number
from whodunit_core.table.categories import Categories
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import Columns, find_levels, read_setting
from whodunit_core.table.guessing import verdict_under

NAMED_VALUES = 3
COUNTED_VALUES = 30

_THRESHOLD = re.compile(r"\s*(>=|<=|>|<|≥|≤)(.+)")
_COMPARISONS = {
    ">=": (operator.ge, "<"),
    ">": (operator.gt, "<="),
    "<=": (operator.le, ">"),
    "<": (operator.lt, ">="),
}


@dataclass(frozen=True, eq=False)
class Outcome:
    favourable: Bools
    known: Bools
    codes: Ints
    """Equal for rows with the same value, or `BLANK`."""
    names: tuple[str, str]
    ignored: Bools
    """Rows whose outcome the user has left out. They are not `known`."""
    values: tuple[OutcomeValue, ...]
    """The commonest values on each side."""
    notices: tuple[str, ...] = ()


def read_outcome(columns: Columns, config: AuditConfig) -> Outcome:
    mark = config.decimal_marks.get(config.label)
    column = columns.get(config.label, None, mark)
    values = columns.values(config.label, mark)
    if column.numbers is None and (
        values.numbers is not None or config.kinds.get(config.label) in NUMERIC_KINDS
    ):
        column = columns.get(config.label, "number", mark)
    ignored = _named(config.ignore_outcomes, column, values)
    first, *others = dict.fromkeys(config.favourable)
    if others or not (outcome := _by_threshold(first, column, values, ignored)):
        chosen = _named(config.favourable, column, values)
        outcome = _by_values(config.label, values, chosen, ignored)
    if (names := columns.relabelled_to) is not None:
        outcome = _with_relabelled(outcome, names)
    _check_classes(outcome, config.label)
    return outcome


def _with_relabelled(outcome: Outcome, names: pd.Series) -> Outcome:
    """A corrected table gives an outcome by name where no one value stands for it."""
    codes, distinct = pd.factorize(names.str.lstrip("'"))
    # Such a name lists its values by how common they are, which a correction alters.
    given = [set(name.split(" or ")) for name in distinct]
    bad, good = (
        (outcome.codes == BLANK) & (np.array(given) == set(side.split(" or ")))[codes]
        for side in outcome.names
    )
    if not (rows := int(np.count_nonzero(bad | good))):
        return outcome
    notice = f"The outcome of {counted(rows, 'relabelled row')} is read from {RELABELLED_TO}."
    return replace(
        outcome,
        favourable=outcome.favourable | good,
        known=outcome.known | good | bad,
        notices=(*outcome.notices, notice),
    )


def _named(typed_values: tuple[str, ...], column: Column, values: Categories) -> Bools:
    named = np.zeros(len(values.levels), dtype=bool)
    for typed in typed_values:
        if not len(levels := find_levels(typed, column, values)):
            raise InputError(_no_such_value(typed, column, values))
        named[levels] = True
    return named


def _rows_with(levels: Bools, values: Categories) -> Bools:
    return np.append(levels, False)[values.codes]  # BLANK indexes the last place.


def _by_values(label: str, values: Categories, chosen: Bools, ignored: Bools) -> Outcome:
    if len(both := np.flatnonzero(chosen & ignored)):
        raise InputError(
            f"{listed(values.names(both))} cannot be both favourable and left out. Choose one."
        )
    rejections = ~chosen & ~ignored
    if (stated := rejections & ~says_missing(values.levels)).any():
        rejections = stated  # Where nothing else is unfavourable, `NA` is a value.
    favourable, known = _rows_with(chosen, values), _rows_with(chosen | rejections, values)
    order = values.by_count(known)
    good, bad = (values.names(order[chosen[order] == side]) for side in (True, False))
    sides = (
        *_tally(label, values, chosen, "good"),
        *_tally(label, values, rejections, "bad"),
        *_tally(label, values, ignored, "ignored"),
    )
    notices = []
    if values.merged:
        notices.append(
            f"In the outcome {quoted(label)}, spellings such as {listed(values.merged, 3)} "
            "count as one value."
        )
    if len(good) + len(bad) > 2:
        notices.append(
            f"The outcome {quoted(label)} has {len(good) + len(bad):,} values. Favourable: "
            f"{listed(good)}. Unfavourable: {listed(bad)}."
        )
    notices += _contradictions(label, sides)
    good_name = " or ".join(good)
    bad_name = " or ".join(bad) if 0 < len(bad) <= NAMED_VALUES else f"not {good_name}"
    left_out = _rows_with(ignored, values)
    return Outcome(
        favourable, known, values.codes, (bad_name, good_name), left_out, sides, tuple(notices)
    )


def _by_threshold(typed: str, column: Column, values: Categories, ignored: Bools) -> Outcome | None:
    """None unless `typed` is a threshold for a number, and no cell of the column."""
    match = _THRESHOLD.fullmatch(typed)
    if match is None or column.numbers is None or len(find_levels(typed, column, values)):
        return None
    bound = read_setting(match[2], column.profile.decimal_mark)
    if np.isnan(bound):
        return None
    sign = match[1].replace("≥", ">=").replace("≤", "<=")
    compare, opposite = _COMPARISONS[sign]
    names = (f"{opposite}{show_number(bound)}", f"{sign}{show_number(bound)}")
    note = column.profile.note
    notices = (f"{quoted(column.profile.name)}: {note}",) if note else ()
    favourable, left_out = compare(column.numbers, bound), _rows_with(ignored, values)
    known = ~np.isnan(column.numbers) & ~left_out
    sides = (
        OutcomeValue(names[1], int(np.count_nonzero(known & favourable)), "good"),
        OutcomeValue(names[0], int(np.count_nonzero(known & ~favourable)), "bad"),
        *_tally(column.profile.name, values, ignored, "ignored"),
    )
    return Outcome(favourable, known, values.codes, names, left_out, sides, notices)


def _no_such_value(typed: str, column: Column, values: Categories) -> str:
    name = quoted(column.profile.name)
    if not len(values.levels):
        return f"The outcome {name} is blank in every row. Choose another column."
    advice = "Choose among them"
    if column.numbers is not None and column.profile.distinct > 2:
        median = show_number(float(np.nanmedian(column.numbers)))
        advice += f", or give one threshold such as >={median}"
    held = listed(values.names(values.by_count()), 10)
    return f"No row has {quoted(typed)} as its {name}. The column holds {held}. {advice}."


def _check_classes(outcome: Outcome, label: str) -> None:
    favourable = int(np.count_nonzero(outcome.favourable & outcome.known))
    unfavourable = int(np.count_nonzero(outcome.known)) - favourable
    if min(favourable, unfavourable) < MIN_CLASS_ROWS:
        raise InputError(
            f"The outcome {quoted(label)} is favourable ({quoted(outcome.names[1])}) in "
            f"{counted(favourable, 'row')} and unfavourable in {unfavourable:,}. An audit needs at "
            f"least {MIN_CLASS_ROWS} of each. Add rows, or choose other favourable values."
        )


def _tally(label: str, values: Categories, levels: Bools, side: Side) -> Iterator[OutcomeValue]:
    order, counts = values.by_count(), values.counts()
    on_side = order[levels[order]]
    shown, rest = on_side[:COUNTED_VALUES], on_side[COUNTED_VALUES:]
    for name, rows in zip(values.names(shown), counts[shown], strict=True):
        yield OutcomeValue(name, int(rows), side, verdict_under(label, name))
    if len(rest):
        yield OutcomeValue("", int(counts[rest].sum()), side, others=len(rest))


def _contradictions(label: str, sides: tuple[OutcomeValue, ...]) -> Iterator[str]:
    advice = {
        "open": "is no decision. To leave its rows out, ignore it (--ignore-outcome)",
        "good": "is what a person would hope for. If so, make it favourable",
        "bad": "is not what a person would hope for. Check the favourable values",
    }
    for each in sides:
        if each.sounds and each.doubtful:
            yield (
                f"In {quoted(label)}, {quoted(each.value)} ({counted(each.rows, 'row')}) counts as "
                f"{'favourable' if each.side == 'good' else 'a rejection'}, but it sounds as if it "
                f"{advice[each.sounds]}."
            )

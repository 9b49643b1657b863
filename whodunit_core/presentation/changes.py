"""What changed in a batch of rows, in plain sentences."""

from collections.abc import Callable, Mapping, Sequence

from whodunit_core.changes import BatchCheck, Change, ChangeKind, Effect, Where
from whodunit_core.presentation.audited import model_term
from whodunit_core.presentation.formatting import (
    UNDEFINED,
    brief,
    count,
    estimate,
    listing,
    percent,
    signed,
)

NAMED_VALUES = 6


def sentence(change: Change) -> str:
    what = description(change)
    return f"{what} {effect(change.effect)}" if change.effect else what


def description(change: Change) -> str:
    """What changed, in which columns, and where."""
    what = _KINDS[change.kind][1](change)
    if change.where:
        what = f"Where {rule(change.where)} ({count(change.slice_rows, 'row')}), {what}"
    if change.lost_values and change.kind != "missing-category":
        what += f" It no longer holds {_quoted(change.lost_values)}."
    return what[0].upper() + what[1:]


def verdict(result: BatchCheck) -> str:
    rows = f"{count(result.rows, 'new row')}, against {result.reference_rows:,} in the reference"
    if result.passed:
        return f"No fault was found in {rows}. That does not prove them right."
    order = "; the worst for recourse comes first" if len(result.findings) > 1 else ""
    return f"{count(len(result.findings), 'finding')} in {rows}{order}."


def title(change: Change) -> str:
    return _KINDS[change.kind][0]


def rule(where: Sequence[Where]) -> str:
    return " and ".join(map(_condition, where)) or "the whole batch"


def effect(found: Effect) -> str:
    moves = [
        f"the mean cost of recourse by {estimate(found.cost, signed)}",
        *([f"the size of the gap by {brief(found.gap, signed)}"] if found.gap else []),
        f"the percentage rejected by {brief(found.rejected, _points)}",
    ]
    return f"Training on these rows moves {listing(moves)}."


def whose_effects(model: str) -> str:
    name = model_term(model).title
    return f"The effects come from refits of one model: {name[0].lower()}{name[1:]}."


def _points(share: float | None) -> str:
    return UNDEFINED if share is None else f"{100 * share:+.1f}".replace("-", "−")


def _condition(where: Where) -> str:
    if where.column is None:
        return f"row = {where.low:,.0f} to {where.high:,.0f}"
    if where.values:
        more = len(where.values) - NAMED_VALUES
        values = " or ".join(where.values[:NAMED_VALUES])
        return f"{where.column} = {values}" + (f" or {more:,} more" if more > 0 else "")
    if where.high is None:
        return f"{where.column} ≥ {_amount(where.low)}"
    low = "" if where.low is None else f"{_amount(where.low)} ≤ "
    return f"{low}{where.column} < {_amount(where.high)}"


def _amount(value: float | None, digits: int = 6) -> str:
    if value is None:
        return UNDEFINED
    text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def _quoted(texts: Sequence[str]) -> str:
    return listing([f"“{text}”" for text in texts])


def _name(change: Change) -> str:
    return _quoted(change.columns)


def _shares(change: Change) -> str:
    return (
        f"in {count(len(change.members), 'row')} ({percent(change.observed)}, where "
        f"{percent(change.expected)} is usual)"
    )


def _medians(change: Change) -> str:
    some = len(change.members) < change.slice_rows
    return (
        f"{f' in {len(change.members):,} of the rows' if some else ''}: the median is "
        f"{_amount(change.observed)}, where {_amount(change.expected)} is usual."
    )


def _unit(change: Change) -> str:
    factor = change.size or 1.0
    if factor == -1:
        return f"{_name(change)} seems to have the opposite sign{_medians(change)}"
    by = f"multiplied by {_amount(factor, 3)}" if abs(factor) >= 0.6 else None
    by = by or f"divided by {_amount(1 / factor, 3)}"
    unit = ", as if in another unit" if change.serious else ""
    return f"{_name(change)} seems {by}{unit}{_medians(change)}"


def _offset(change: Change) -> str:
    size = change.size or 0.0
    way = "higher" if size > 0 else "lower"
    return f"{_name(change)} seems {_amount(abs(size), 3)} {way}{_medians(change)}"


def _distribution(change: Change) -> str:
    if change.size is None:
        return f"{_name(change)} lies far outside its usual range{_medians(change)}"
    if not change.values:
        moved = f"has moved by {change.size:.2f} standard deviations"
        return f"{_name(change)} {moved}{_medians(change)}"
    return (
        f"the mix of {_name(change)} has changed: it is {_quoted(change.values)} {_shares(change)}."
    )


def _shifted(change: Change) -> str:
    pairs = zip(change.columns, change.values, strict=True)
    moves = [f"“{column}” holds the values of “{source}”" for column, source in pairs if source]
    more = [f"{len(moves) - 3:,} more"] if len(moves) > 3 else []
    return f"columns seem shifted{_some(change)}: {listing(moves[:3] + more)}."


def _some(change: Change) -> str:
    return (
        f" in {count(len(change.members), 'row')}"
        if len(change.members) < change.slice_rows
        else ""
    )


def _inverted(change: Change) -> str:
    if change.values:
        outcome = _quoted(change.values)
        return f"{_name(change)} seems flipped to {outcome}, which it is {_shares(change)}."
    return (
        f"{_name(change)} seems inverted: {percent(change.observed)} of the outcomes go against "
        f"what the other columns point to, where {percent(change.expected)} is usual."
    )


def _mismatch(change: Change) -> str:
    names = " or ".join(f"“{column}”" for column in change.columns)
    return (
        f"{names} no longer fits the rest of its row: {percent(change.observed)} of the cells are "
        f"far from what the other columns point to, where {percent(change.expected)} is usual."
    )


_KINDS: Mapping[ChangeKind, tuple[str, Callable[[Change], str]]] = {
    "new-column": ("New column", lambda c: f"the column {_name(c)} is not in the reference."),
    "missing-column": ("Missing column", lambda c: f"the column {_name(c)} is missing."),
    "new-category": (
        "New category",
        lambda c: (
            f"{_name(c)} has values that the reference lacks, such as {_quoted(c.values)}, "
            f"in {count(len(c.members), 'row')} ({percent(c.observed)})."
        ),
    ),
    "missing-category": (
        "Missing category",
        lambda c: (
            f"{_name(c)} never holds {_quoted(c.lost_values)}, where "
            f"{percent(c.expected)} of the rows usually do."
        ),
    ),
    "text": (
        "Text among numbers",
        lambda c: f"{_name(c)} holds text such as {_quoted(c.values)} {_shares(c)}.",
    ),
    "blanks": ("Blanks", lambda c: f"{_name(c)} is blank {_shares(c)}."),
    "fill": ("Filled with one value", lambda c: f"{_name(c)} is {_quoted(c.values)} {_shares(c)}."),
    "unit": ("Another scale", _unit),
    "offset": ("Offset", _offset),
    "rounding": ("Rounding", lambda c: f"{_name(c)} is now rounded to {_amount(c.size)}."),
    "swapped": ("Swapped columns", lambda c: f"{_name(c)} seem swapped{_some(c)}."),
    "shifted": ("Shifted columns", _shifted),
    "distribution": ("Other values", _distribution),
    "mismatch": ("Out of step with its row", _mismatch),
    "inverted": ("Inverted outcomes", _inverted),
    "outcome-rate": (
        "Another rate of outcomes",
        lambda c: (
            f"{_name(c)} is {_quoted(c.values)} in {percent(c.observed)} of the rows, where "
            f"the other columns point to {percent(c.expected)}."
        ),
    ),
    "forged": ("Forged rows", lambda c: f"there are signs of forgery {_shares(c)}."),
    "duplicates": ("Duplicates", lambda c: f"another row is repeated {_shares(c)}."),
    "repeats-reference": (
        "Rows of the reference",
        lambda c: f"{percent(c.observed)} of the rows are also in the reference.",
    ),
}

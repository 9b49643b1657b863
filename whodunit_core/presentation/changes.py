"""What changed in a batch of rows, in plain sentences."""

from collections.abc import Callable, Mapping

from whodunit_core.records.batches import BatchCheck, Change, ChangeKind, Effect
from whodunit_core.records.wording import (
    UNDEFINED,
    brief,
    counted,
    estimate,
    listing,
    named_list,
    percent,
    points,
    signed,
)
from whodunit_core.slices.conditions import spell


def sentence(change: Change) -> str:
    what = description(change)
    return f"{what} {effect(change.effect)}" if change.effect else what


def description(change: Change) -> str:
    """What changed, in which columns, and where."""
    what = _KINDS[change.kind][1](change)
    if change.where:
        what = f"Where {spell(change.where)} ({counted(change.slice_rows, 'row')}), {what}"
    if change.lost_values and change.kind != "missing-category":
        what += f" It no longer holds {named_list(change.lost_values)}."
    return what[0].upper() + what[1:]


def verdict(result: BatchCheck) -> str:
    rows = counted(result.rows, "new row")
    if result.passed:
        return f"No fault was found in {rows}, against {result.reference_rows:,} in the reference."
    worst = result.findings[0]
    what = title(worst).lower() + (f" ({_name(worst)})" if worst.columns else "")
    what += f", where {spell(worst.where)}" if worst.where else ""
    which = f"; the worst for recourse is {what}" if len(result.findings) > 1 else f": {what}"
    return f"The batch of {rows} fails, with {counted(len(result.findings), 'finding')}{which}."


def title(change: Change) -> str:
    return _KINDS[change.kind][0]


def effect(found: Effect) -> str:
    moves = [
        f"the mean cost of recourse by {estimate(found.cost, signed)}",
        *([f"the size of the gap by {brief(found.gap, signed)}"] if found.gap else []),
        f"the percentage rejected by {brief(found.rejected, points)}",
    ]
    return f"Training on these rows moves {listing(moves)}."


def _amount(value: float | None, digits: int = 6) -> str:
    if value is None:
        return UNDEFINED
    text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.{digits}g}"
    return text.replace("-", "−")


def _name(change: Change) -> str:
    return named_list(change.columns)


def _shares(change: Change) -> str:
    return (
        f"in {counted(len(change.members), 'row')} ({percent(change.observed)}, where "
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
    digits = 5 if abs(factor - 1) < 0.01 else 3
    by = f"multiplied by {_amount(factor, digits)}" if abs(factor) >= 0.6 else None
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
    values = named_list(change.values)
    return f"the mix of {_name(change)} has changed: it is {values} {_shares(change)}."


def _shifted(change: Change) -> str:
    pairs = zip(change.columns, change.values, strict=True)
    moves = [f"“{column}” holds the values of “{source}”" for column, source in pairs if source]
    more = [f"{len(moves) - 3:,} more"] if len(moves) > 3 else []
    return f"columns seem shifted{_some(change)}: {listing(moves[:3] + more)}."


def _some(change: Change) -> str:
    return (
        f" in {counted(len(change.members), 'row')}"
        if len(change.members) < change.slice_rows
        else ""
    )


def _inverted(change: Change) -> str:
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
            f"{_name(c)} has values that the reference lacks, such as {named_list(c.values)}, "
            f"in {counted(len(c.members), 'row')} ({percent(c.observed)})."
        ),
    ),
    "missing-category": (
        "Missing category",
        lambda c: (
            f"{_name(c)} never holds {named_list(c.lost_values)}, where "
            f"{percent(c.expected)} of the rows usually do."
        ),
    ),
    "text": (
        "Text among numbers",
        lambda c: f"{_name(c)} holds text such as {named_list(c.values)} {_shares(c)}.",
    ),
    "blanks": ("Blanks", lambda c: f"{_name(c)} is blank {_shares(c)}."),
    "fill": (
        "Filled with one value",
        lambda c: f"{_name(c)} is {named_list(c.values)} {_shares(c)}.",
    ),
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
            f"{_name(c)} is {named_list(c.values)} in {percent(c.observed)} of the rows, where "
            f"the other columns point to {percent(c.expected)}. That may be another policy: the "
            "outcomes moved one way only."
        ),
    ),
    "forged": ("Forged rows", lambda c: f"there are signs of forgery {_shares(c)}."),
    "duplicates": ("Duplicates", lambda c: f"another row is repeated {_shares(c)}."),
    "repeats-reference": (
        "Rows of the reference",
        lambda c: f"{percent(c.observed)} of the rows are also in the reference.",
    ),
}

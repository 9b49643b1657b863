"""Why recourse changed between a reference and a batch: the answer, and the tables behind it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter

import pandas as pd

from whodunit_core.presentation import changes, plans
from whodunit_core.records.batches import BatchCheck, Breakdown, RecourseChange
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.estimates import Estimate
from whodunit_core.records.wording import (
    Format,
    brief,
    counted,
    listing,
    number,
    percent,
    points,
    signed,
)

MOST_SENTENCES = 5
CLEAR = 1.3
"""A part is named if it is this many half-widths of its interval, since six are looked at."""
MINOR = 0.5
"""A part is minor if it is less than this share of the other."""
NAMED_COLUMNS = 3
OF_OUTCOMES = ("inverted", "outcome-rate")

METHOD = (
    "The old and the new model are each measured on both periods' applicants. Either can be "
    "swapped first, and each part is the mean of the two orders. Shares move in percentage points."
)
ON_THE_EDGE = (
    "A plan only just clears the old model's cut-off, so even a harmless refit breaks about half."
)

_CONDUCT = {
    "stricter": "a stricter policy",
    "lenient": "a more lenient policy",
    "own rule": "a rule of its own",
    "one group": "another policy for one group",
    "inverted": "inverted outcomes",
    "forged": "signs of forgery",
    "damaged": "damaged cells",
}


@dataclass(frozen=True)
class Measure:
    """One figure's breakdown, with how to say it. Amounts are multiplied by `unit` first."""

    title: str
    of: Breakdown
    level: Format
    move: Format
    unit: float = 1.0

    def show(self, figure: Estimate, *, is_move: bool = False) -> str:
        show = self.move if is_move else self.level
        return brief(figure, lambda value: show(None if value is None else value * self.unit))


def measures(change: RecourseChange) -> list[Measure]:
    """The cost, the share rejected and any gap. Costs are in a column's units if plans allow."""
    step = plans.telling_change(change.typical_plan)
    unit = step.unit if step and step.unit else 1.0
    units = f", as a change in “{step.column}”" if step else ""
    level, move = (_whole, _signed_whole) if unit >= 500 else (number, signed)
    found = [
        Measure(f"Mean cost of recourse{units}", change.cost, level, move, unit),
        Measure("Share rejected", change.rejected, percent, points),
    ]
    if change.gap:
        sides = " minus ".join(change.sides)
        found.append(Measure(f"Gap in cost, {sides}", change.gap, move, move, unit))
    return found


def answer(result: BatchCheck) -> tuple[str, ...]:
    """Damaged cells come first, since they put in doubt what is said of the applicants."""
    gate = changes.verdict(result)
    story = list(_story(result.change, result))[: MOST_SENTENCES - 1] if result.change else []
    return (gate, *story) if _is_damaged(result) else (*story, gate)


def _is_damaged(result: BatchCheck) -> bool:
    return any(each.kind not in OF_OUTCOMES for each in result.findings)


def _story(change: RecourseChange, result: BatchCheck) -> Iterator[str]:
    model, applicants = (_clearest(change, attrgetter(part)) for part in ("model", "applicants"))
    if change.rejected.model.value is None:
        yield "The batch has no outcomes yet, so only its applicants can be compared."
        yield (
            _of_applicants(change, applicants)
            if applicants
            else ("They fare much as the reference's did under the same model.")
        )
        return
    yield _cause(change)
    if model:
        yield _of_model(change, model)
    if result.culprits and (model or not _is_damaged(result)):
        yield _of_culprits(change, result.culprits, model)
    if applicants:
        yield _of_applicants(change, applicants)
    if model and change.gap and model is not change.gap and _is_clear(change.gap.model):
        yield _of_model(change, change.gap)
    if model and (promises := broken_promises(change)):
        yield promises


def _cause(change: RecourseChange) -> str:
    parts = ("model", "applicants")
    pairs = [(each, part) for each in _breakdowns(change) for part in parts]
    figure, part = max(pairs, key=lambda pair: _strength(getattr(*pair)))
    if not _is_clear(getattr(figure, part)):
        return "Neither the applicants nor the model has clearly changed recourse."
    clear = {each for each in parts if _clearest(change, attrgetter(each))}
    sizes = {each: getattr(figure, each).value or 0.0 for each in parts}
    main, other = sorted(parts, key=lambda each: (each not in clear, -abs(sizes[each])))
    minor = abs(sizes[other]) < MINOR * abs(sizes[main])
    if other not in clear:
        return f"It is the {main}, " + (f"not the {other}." if minor else f"and maybe the {other}.")
    if sizes[main] * sizes[other] < 0 and _is_clear(getattr(figure, other)):
        return f"It is the {main}; the change in the {other} works the other way."
    if minor:
        return f"It is mostly the {main}, and partly the {other}."
    return "It is both the model and the applicants."


def _of_model(change: RecourseChange, figure: Breakdown) -> str:
    return f"Of the same people, {_state(change, figure, figure.same_people, 'now ')}."


def _of_applicants(change: RecourseChange, figure: Breakdown) -> str:
    state = _state(change, figure, figure.same_model)
    return f"Of the new applicants, under the old model, {state}."


def _state(change: RecourseChange, figure: Breakdown, value: Estimate, now: str = "") -> str:
    way = "up" if (value.value or 0) > (figure.before.value or 0) else "down"
    amount, before = (_amount(change, figure, each) for each in (value, figure.before))
    if figure is change.rejected:
        return f"{amount} are {now}rejected, {way} from {before}"
    if figure is change.gap:
        sides = " minus ".join(change.sides)
        return f"the gap in cost ({sides}) is {now}{amount}, {way} from {before}"
    needs = f"face a mean cost of {amount}"
    if step := plans.telling_change(change.typical_plan):
        more = "more" if step.way == "up" else "less"
        needs = f"need the equivalent of {amount} {more} “{step.column}”"
    return f"those rejected {now}{needs}, {way} from {before}"


def _of_culprits(
    change: RecourseChange, culprits: tuple[Culprit, ...], figure: Breakdown | None
) -> str:
    count = counted(len({row for each in culprits for row in each.members}), "new row")
    rows = f"{count} from {listing([f'{each.name} ({conduct(each)})' for each in culprits])}"
    if figure is None or not figure.culprits:
        return f"The {rows} stand out from the rest."
    return f"Without the {rows}, that would be {_amount(change, figure, figure.without_culprits)}."


def _amount(change: RecourseChange, figure: Breakdown, value: Estimate) -> str:
    measure = next(each for each in measures(change) if each.of is figure)
    return measure.show(Estimate(value.value))


def conduct(culprit: Culprit) -> str:
    return _CONDUCT.get(culprit.conduct, culprit.conduct)


def broken_promises(change: RecourseChange) -> str | None:
    if change.plans_kept.value is None:
        return None
    kept = f"The new model accepts {percent(change.plans_kept.value)} of the old model's plans"
    lower = [g for g in change.by_group if g.plans_kept.direction(change.plans_kept.value) < 0]
    if worst := min(lower, key=lambda group: group.plans_kept.value or 0, default=None):
        return f"{kept}, and {percent(worst.plans_kept.value)} of those for {worst.name}."
    return f"{kept}."


def leaning(change: RecourseChange) -> str | None:
    """The columns that the model now leans on more."""
    if not change.importance:
        return None
    gains = [
        f"“{each.column}” ({percent(each.before)} to {percent(each.after)} of its sensitivity)"
        for each in change.importance
        if each.shift.direction() > 0
    ]
    if not gains:
        return "The new model leans on no column clearly more than the old one did."
    return f"The new model leans more on {listing(gains[:NAMED_COLUMNS])}."


def figures_table(change: RecourseChange) -> pd.DataFrame:
    return pd.DataFrame(
        {"Figure": each.title, **_parts(each, each.of)} for each in measures(change)
    )


def groups_table(change: RecourseChange) -> pd.DataFrame:
    cost, rejected = measures(change)[:2]
    return pd.DataFrame(
        {"Group": group.name, "Figure": title, **_parts(measure, figure)}
        for group in change.by_group
        for title, measure, figure in (
            ("Mean cost", cost, group.cost),
            ("Share rejected", rejected, group.rejected),
        )
    )


def promises_table(change: RecourseChange) -> pd.DataFrame:
    if change.plans_kept.value is None:
        return pd.DataFrame()
    shares = [("Everyone", change.plans_kept), *((g.name, g.plans_kept) for g in change.by_group)]
    lines = [(name, brief(kept, percent)) for name, kept in shares]
    return pd.DataFrame(lines, columns=["Group", "Old plans that the new model accepts"])


def culprits_table(result: BatchCheck) -> pd.DataFrame:
    """Each culprit's part of the model's, and what is left of that."""
    found = measures(result.change) if result.change and result.change.cost.culprits else []
    lines = [
        {"Rows": f"{each.name} ({len(each.members):,})", "What they show": conduct(each)}
        | {m.title: m.show(m.of.culprits[place], is_move=True) for m in found}
        for place, each in enumerate(result.culprits)
    ]
    if found:
        left = {m.title: m.show(m.of.left, is_move=True) for m in found}
        lines.append({"Rows": "The rest of the model's part", "What they show": "", **left})
    return pd.DataFrame(lines)


def _parts(measure: Measure, figure: Breakdown) -> dict[str, str]:
    return {
        "Before": measure.show(figure.before),
        "Applicants' part": measure.show(figure.applicants, is_move=True),
        "Model's part": measure.show(figure.model, is_move=True),
        "After": measure.show(figure.after),
    }


def _breakdowns(change: RecourseChange) -> list[Breakdown]:
    return [each for each in (change.cost, change.rejected, change.gap) if each]


def _clearest(change: RecourseChange, part: Callable[[Breakdown], Estimate]) -> Breakdown | None:
    """The first figure in which this part is clear: a cost says most to a reader."""
    return next((each for each in _breakdowns(change) if _is_clear(part(each))), None)


def _is_clear(part: Estimate) -> bool:
    return _strength(part) > CLEAR


def _strength(part: Estimate) -> float:
    if not part.value or part.low is None or part.high is None:
        return 0.0
    return abs(part.value) / max((part.high - part.low) / 2, 1e-9)


def _whole(value: float | None) -> str:
    return number(None) if value is None else f"{float(f'{value:.3g}'):,.0f}".replace("-", "−")


def _signed_whole(value: float | None) -> str:
    return "+" * bool(value and value > 0) + _whole(value)

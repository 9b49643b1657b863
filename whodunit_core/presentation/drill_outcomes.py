"""What the drill caught, in words and as a table."""

from collections.abc import Sequence

import pandas as pd

from whodunit_core.records.estimates import Estimate
from whodunit_core.records.findings import DrillOutcome
from whodunit_core.records.wording import brief, counted, estimate, number, percent


def headline(outcomes: Sequence[DrillOutcome]) -> str:
    """The range over the faults, which a total would hide. Empty if none was planted."""
    shares = [each.caught / each.planted for each in outcomes if not each.skipped]
    if not shares:
        return ""
    return (
        f"The suggested flags caught from {percent(min(shares))} to {percent(max(shares))} of the "
        f"planted rows, across {counted(len(shares), 'kind')} of fault."
    )


def left_out(outcomes: Sequence[DrillOutcome]) -> str:
    rows = max((each.flagged_before for each in outcomes), default=0)
    return f"Not counted: {counted(rows, 'row')} flagged before the drill began." if rows else ""


def sentences(outcome: DrillOutcome) -> str:
    fault = outcome.description.rstrip(".")
    if outcome.skipped:
        return f"{fault}: not planted. {outcome.skipped}"
    said = [
        f"{fault}: the suggested flags caught {outcome.caught:,} of "
        f"{counted(outcome.planted, 'planted row')}, or {estimate(outcome.recall, percent)}.",
        f"Of {counted(outcome.flagged, 'newly flagged row')}, "
        f"{estimate(outcome.precision, percent)} had been planted."
        if outcome.flagged
        else "No row was newly flagged.",
    ]
    if (rise := outcome.cost_rise) and rise.value is not None:
        said.append(
            f"The mean cost of recourse {_direction(rise)}: it changed by {estimate(rise, number)}."
        )
    return " ".join(said)


def table(outcomes: Sequence[DrillOutcome]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Fault": each.description,
            "Caught": f"{each.caught:,} of {each.planted:,}",
            "Share caught": brief(each.recall, percent),
            "New flags that were planted": brief(each.precision, percent)
            if each.flagged
            else "No new flag",
            "Mean cost of recourse": _cost(each.cost_rise),
        }
        for each in outcomes
        if not each.skipped
    )


def _cost(rise: Estimate | None) -> str:
    if rise is None or rise.value is None:
        return "Not measured"
    return f"{_direction(rise).capitalize()}: {brief(rise, number)}"


def _direction(rise: Estimate) -> str:
    return {1: "rose", 0: "did not clearly rise", -1: "fell"}[rise.direction()]

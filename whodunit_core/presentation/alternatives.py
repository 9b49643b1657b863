"""The search for a less discriminatory model, in words and tables.

A `contest` holds the tries for one group, and starts with "none".
"""

from collections.abc import Sequence

import pandas as pd

from whodunit_core.records.estimates import Estimate
from whodunit_core.records.remedies import Aim, Remedy, contests
from whodunit_core.records.wording import (
    brief,
    counted,
    estimate,
    first_few,
    number,
    percent,
    points,
    score,
    signed,
)
from whodunit_core.result import Summary

LIMIT = (
    "Every try but a cut-off accepts as many as the model does. Half of the people choose the best "
    "one that costs at most a point of accuracy, and the other half test it. Whether a remedy is "
    "lawful, above all one that uses the protected attribute, is not for a figure to say."
)
NOT_A_GAIN = {
    "collapsed": "the refitted model has collapsed",
    "more stuck": "more people are left with no recourse",
    "levelled down": "it mostly raises the better-off group's cost",
}
GAPS: dict[Aim | None, str] = {
    "approvals": "the gap in approvals",
    "no recourse": "the gap in who has no recourse",
    "cost": "the gap in cost",
    None: "the gap in cost",
}


def title(remedy: Remedy) -> str:
    values = ", ".join(f"{name.split('__')[-1]} {n}" for name, n in remedy.settings.items())
    return {
        "none": "A clone, unchanged" if remedy.of_clones else "As it is",
        "leave out": f"Leave out {first_few(remedy.columns, 'columns')}",
        "reweight": "Reweight the groups",
        "cut-off": f"Accept {100 * (remedy.acceptance_rate or 0):.4g}%",
        "fewer trees": "Use fewer trees",
        "simpler trees": "Use simpler trees",
        "linear": "Use a linear model",
        "culprit": f"Train without the rows of culprit {(remedy.culprit or 0) + 1}",
    }[remedy.kind] + (f" ({detail})" if (detail := remedy.rule or values) else "")


def narrowing(remedy: Remedy) -> Estimate:
    """Of the gap that was aimed at, on all evaluated rows."""
    return remedy.gain.narrowing if remedy.aim else remedy.narrowing


def outcome(remedy: Remedy) -> str:
    if remedy.kind == "none":
        return "On the frontier" * remedy.on_frontier
    if remedy.harms is not None:
        return f"Not a gain: “{remedy.harms}” is accepted less often"
    if remedy.doubt and not remedy.is_sound:
        return f"Not a gain: {NOT_A_GAIN[remedy.doubt]}"
    if narrowing(remedy).value is None:
        return "Undefined"
    said = [{1: "Narrows it", 0: "May be chance", -1: "Widens it"}[narrowing(remedy).direction()]]
    if narrowing(remedy).value == 0:
        said = ["No change"]
    said += ["on the frontier"] * remedy.on_frontier
    if remedy.is_winner:
        said.append("best, and confirmed" if remedy.is_confirmed else "best, but not confirmed")
    return "; ".join(said)


def best(summary: Summary) -> str | None:
    """For the first group that was tried for."""
    return next(map(finding, contests(summary.remedies)), None)


def finding(contest: Sequence[Remedy]) -> str:
    """The winner, what it gains and costs, and whether the other half of the people bore it out."""
    start, *tried = contest
    gap = f"{GAPS[start.aim]} for “{start.group}”" + " under clones of your model" * start.of_clones
    if not tried or narrowing(start).value is None:
        return f"No alternative can be judged, since {gap} is undefined."
    among = f"Of {counted(len(tried), 'alternative')} tried"
    winner = next((each for each in tried if each.is_winner), None)
    if winner and winner.is_confirmed:
        return (
            f"{among}, the best for {gap} is to {_lowered(winner)}. {_effect(start, winner)} "
            f"That is confirmed: {_confirmation(winner)}."
        )
    said = [f"{among}, none is confirmed to narrow {gap} at the same accuracy and acceptance rate."]
    if winner:
        said.append(f"The likeliest was to {_lowered(winner)}, but {_confirmation(winner)}.")
    clear = [each for each in tried if each.is_sound and narrowing(each).direction() > 0]
    if clear:  # A cut-off comes last, since it is no other model.
        cheapest = max(clear, key=lambda each: (each.kind != "cut-off", each.accuracy.value or 0))
        said.append(f"On all rows, {gap} narrows if you {_lowered(cheapest)}.")
        said.append(_effect(start, cheapest))
    return " ".join(said)


def _lowered(remedy: Remedy) -> str:
    return title(remedy)[0].lower() + title(remedy)[1:]


def _effect(start: Remedy, remedy: Remedy) -> str:
    then, now = (aimed_at(each).value for each in (start, remedy))
    if start.aim == "approvals":
        moved = f"The approval ratio to “{start.highest}” goes from {number(then)} to {number(now)}"
    elif start.aim == "no recourse":
        moved = f"The group's share with no recourse goes from {percent(then)} to {percent(now)}"
    else:
        moved = f"The group's extra cost goes from {signed(then)} to {signed(now)}"
    accuracy = f"accuracy from {score(start.accuracy.value)} to {score(remedy.accuracy.value)}"
    wider = " The gap in cost widens." * (remedy.narrowing.direction() < 0)
    return f"{moved}, and {accuracy}.{wider}"


def _confirmation(winner: Remedy) -> str:
    show = points if winner.aim == "no recourse" else signed
    gain = estimate(winner.confirming.narrowing, show)
    return f"among the people who took no part in choosing it, the gain is {gain}"


def aimed_at(remedy: Remedy) -> Estimate:
    """The figure that the search tries to mend."""
    if remedy.aim == "approvals":
        return remedy.impact_ratio
    return remedy.group_no_recourse if remedy.aim == "no recourse" else remedy.cost_gap


def caption(contest: Sequence[Remedy]) -> str:
    start = contest[0]
    if start.aim is None:
        return f"For “{start.group}”, beside the reference group. The acceptance rate was not held."
    return (
        f"For “{start.group}”: approvals beside “{start.highest}”, and recourse beside "
        f"“{start.reference}”. An extra cost above zero means that “{start.group}” pays more. "
        "Brackets are as wide as the audit's other intervals between groups. The verdict is on "
        f"the paired change in {GAPS[start.aim]}, at 95%."
    )


def table(contest: Sequence[Remedy]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Alternative": f"{place}. {title(each)}" if place else title(each),
            "Approval ratio": brief(each.impact_ratio if each.aim else each.modelled_ratio),
            "Extra cost": brief(each.cost_gap, signed),
            "No recourse": _stuck(each),
            "Accuracy": score(each.accuracy.value),
            "Rejected": percent(each.rejected.value),
            "Verdict": outcome(each),
        }
        for place, each in enumerate(contest)
    )


def _stuck(remedy: Remedy) -> str:
    if remedy.aim is None:
        return percent(remedy.no_recourse.value)
    shares = remedy.group_no_recourse, remedy.reference_no_recourse
    return " against ".join(percent(each.value) for each in shares)

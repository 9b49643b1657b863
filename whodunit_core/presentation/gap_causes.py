"""Whose recourse the costs are, and which columns make a gap."""

from collections.abc import Sequence

from whodunit_core.presentation.group_questions import verdict
from whodunit_core.presentation.verdicts import judge, level, reference_of
from whodunit_core.records.findings import ColumnGap, GroupExcess, GroupStanding
from whodunit_core.records.wording import counted, estimate, listing, number, percent, signed
from whodunit_core.result import AuditResult, Summary
from whodunit_core.table.groups import is_unstated

RATE_APART = 0.05
"""A model whose acceptance rate is this far from the table's is about other people."""


def whose_recourse(result: AuditResult) -> str | None:
    """How far the model's rejections are the recorded ones, and the cost among the latter."""
    summary, found = result.summary, result.summary.rejections
    if found is None or not found.by_model or not found.recorded:
        return None
    denied = "denied" if result.config.outcome_kind == "decision" else "unfavourable"
    evaluated = summary.baseline.rows
    sample = f"In a sample of {evaluated:,}, of" if evaluated < summary.usable_rows else "Of"
    said = [
        f"{sample} the {counted(found.by_model, 'row')} that the model rejects, {found.by_both:,} "
        f"({percent(found.by_both / found.by_model)}) were really {denied}; it accepts "
        f"{found.recorded - found.by_both:,} of the {found.recorded:,} that were.",
        f"Among the rows that both reject, the mean cost is {estimate(found.denied_cost)}, beside "
        f"{number(summary.baseline.mean_cost.value)} for all that the model rejects.",
    ]
    if group := focus(result):
        gap = group.denied_cost_gap
        unsure = ", which may be chance" if gap.value is not None and not gap.direction() else ""
        said.append(
            f"Among them the extra cost for {named(group)} is "
            f"{estimate(gap, signed, level(summary))}{unsure}; among all it is "
            f"{signed(group.cost_gap.value)}."
        )
    if rate := suggested_rate(summary):
        said.append(
            f"The table accepts {percent(found.recorded_acceptance)} and the model "
            f"{percent(1 - (summary.baseline.rejected.value or 0))}; set the acceptance rate to "
            f"{rate:g} to make the model as strict as the table."
        )
    return " ".join(said)


def suggested_rate(summary: Summary) -> float | None:
    """The table's own acceptance rate, where the model's is far from it."""
    found, rejected = summary.rejections, summary.baseline.rejected.value
    if found is None or rejected is None:
        return None
    far = abs(1 - rejected - found.recorded_acceptance) > RATE_APART
    return as_setting(found.recorded_acceptance) if far else None


def as_setting(rate: float) -> float:
    """Rounded as a person would type it, but never to 0 or 1."""
    return round(rate, 2) if 0.02 < rate < 0.98 else min(max(round(rate, 4), 1e-4), 1 - 1e-4)


def focus(result: AuditResult, groups: Sequence[GroupStanding] = ()) -> GroupStanding | None:
    """The group whose gap is explained first, by default among the traced attribute's.

    It is the one that the user set against the reference, or else has the clearest gap in cost.
    """
    groups = groups or result.summary.by_group
    sides = {side.name for side in result.summary.baseline.groups} if result.config.groups else None

    def precedence(group: GroupStanding) -> tuple[bool, bool, bool, float]:
        gap = group.cost_gap
        clearness = abs(gap.value or 0) / ((gap.high or 0) - (gap.low or 0) or 1)
        chosen = sides == {group.name, reference_of(groups).name}
        return chosen, group.cost_verdict == "worse", not is_unstated(group.name), clearness

    return max((each for each in groups if not each.is_reference), key=precedence, default=None)


def why(group: GroupStanding, groups: Sequence[GroupStanding]) -> str:
    """The columns whose part in the gap is clear, in the table's units."""
    theirs = named(reference_of(groups))
    if group.cost_gap.value is None:
        return f"The gap for {named(group)} is undefined, so it cannot be split by column."
    if group.cost_verdict == "too few":
        reason = verdict(judge([group], "cost")[0])
        return f"{reason} for {named(group)}, so its split by column may be chance."
    if not group.cost_gap_significant:
        return (
            f"No gap in the cost of recourse was found for {named(group)}, so its split by column "
            "may be chance."
        )
    sign = group.cost_gap.direction()
    largest = [each for each in group.cost_gap_by_column if sign * (each.cost_gap.value or 0) > 0]
    clear = [each for each in largest if each.cost_gap.direction()][:3]
    gap = f"the extra cost of {signed(group.cost_gap.value)}"
    if not clear:
        first = f" The largest is that of “{largest[0].column}”." if largest else ""
        return f"No one column's part in {gap} for {named(group)} is clear.{first}"
    parts = listing([f"{signed(each.cost_gap.value)} comes from “{each.column}”" for each in clear])
    needs = [need for each in clear if (need := _need(each))]
    if not needs:
        return f"Of {gap} for {named(group)}, {parts}."
    return (
        f"Beside {theirs}, the rejected in {named(group)} must on average {listing(needs)}. "
        f"Of {gap}, {parts}."
    )


def named(group: GroupStanding) -> str:
    return f"“{group.name}”"


def amount(value: float | None) -> str:
    """In a column's own units, to about three digits."""
    if value is None or abs(value) < 10:
        return number(value)
    digits = 3 - len(str(int(abs(value))))
    return f"{round(value, digits):,.{max(digits, 0)}f}".replace("-", "−")


def _need(part: ColumnGap) -> str | None:
    extra = part.extra_change
    if not extra.direction():
        return None
    if part.kind == "category":
        return (
            f"switch “{part.column}” in {percent(part.change)} of cases against "
            f"{percent(part.reference_change)}"
        )
    rises = max(part.change, part.reference_change, key=abs) > 0
    further = (extra.direction() > 0) == rises
    return (
        f"{'raise' if rises else 'lower'} “{part.column}” by {amount(abs(extra.value or 0))} "
        f"{'more' if further else 'less'}"
    )


def excess_message(excess: GroupExcess, other: str, level: float, *, group_evidence: bool) -> str:
    rows = excess.excess_rows
    use = (
        "Group evidence is on, so wrong records may raise their suspicion."
        if group_evidence
        else "The table cannot tell which, so this raises no row's suspicion."
    )
    return (
        f"“{excess.group}” has about {estimate(rows, lambda n: f'{n:,.0f}', level)} more "
        f"“{excess.outcome}” outcomes than like rows of “{other}” would. One reading is unequal "
        f"treatment. Others are wrong records, or a real difference that the table does not hold. "
        f"{use}"
    )

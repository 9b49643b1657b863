"""The answer: the few sentences that every page, report and terminal opens with.

They say what the model asks of people, who is worst off, who did it, what to do next, and what else
looks wrong. A sentence holds at most three figures and no interval. A doubt is said here only if it
changes what the reader should do; `headlines` has the others.
"""

from whodunit_core.presentation import effects, plans
from whodunit_core.presentation.verdicts import adverse, worst_off
from whodunit_core.records.culprits import Culprit
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.findings import Comparison
from whodunit_core.records.wording import counted, first_few, named_list, number, percent
from whodunit_core.result import AuditResult, Summary

MANY_WITHOUT_PLAN = 0.05
SLIGHT_ACCURACY = 0.005

_FAULTS = {
    "inverted": "seem to have their outcomes recorded the wrong way round",
    "forged": "look forged or copied",
    "damaged": "hold damaged values",
}
_FIRST_STEPS = {
    "every-column-fixed": "let people change at least one column, and audit again",
    "no-groups": "choose a protected attribute that holds groups, and audit again",
    "runs-backwards": "check which outcome your model predicts, since it runs against this table's",
    "order-assumed": "check that your model takes its columns in this table's order",
    "columns-by-position": "check that your model takes its columns in this table's order",
    "refits-change-nothing": "hand over a model that can be refitted, since this one cannot",
    "weak-model": "find columns that explain the outcome better, since this model is too weak",
}
"""By the diagnostic that calls for each, the weightiest first."""


def answer(result: AuditResult) -> tuple[str, ...]:
    """At most five sentences. It needs only the summary and the rows' flags and kinds."""
    sources = [each for each in result.summary.culprits if each.kind == "source"]
    asked = _traced_gap if result.config.objective_term.gap else _what_is_asked
    opening = [asked(result).removesuffix(".") + _stand_in(result.summary), worst_off(result)]
    weights = _said(result.summary, "unweighted")
    rest: list[str | None]
    if sources:
        rest = [conduct(result, sources[0]), _next(result, sources), _wrong_rows(result, sources)]
    else:
        rest = [_nobody(result.summary), _wrong_rows(result, sources), _next(result, sources)]
    if weights:  # It takes the place of the sentence that matters least.
        rest = [str(weights), *(rest[:2] if sources else rest[1:])]
    return tuple(filter(None, [*opening, *rest]))


def _what_is_asked(result: AuditResult) -> str:
    summary, figures, model = result.summary, result.summary.baseline, _the_model(result)
    if not figures.rejected_rows:
        return f"{model} rejects nobody, so nobody needs recourse."
    people = "applicants" if result.config.outcome_kind == "decision" else "people"
    rejects = f"{model} would reject {percent(figures.rejected.value)} of {people}"
    if not result.config.objective_term.is_cost:
        return f"{rejects}, going most by {named_list(c.column for c in summary.importance[:2])}."
    if figures.mean_cost.value is None:
        return f"{rejects}, and no permitted change would get any of them accepted."
    needs = _needs(summary)
    if (figures.no_recourse.value or 0) < MANY_WITHOUT_PLAN:
        return f"{rejects}, who {needs} to be accepted."
    stuck = percent(figures.no_recourse.value)
    return f"{rejects}; {stuck} of those have no way to be accepted, and the others {needs}."


def _the_model(result: AuditResult) -> str:
    if result.config.score:
        return f"The score “{result.config.score}”"
    return "Your model" if result.config.has_own_model else "A model fitted to this table"


def _stand_in(summary: Summary) -> str:
    """The end of the first sentence."""
    if match := _said(summary, "stand-in-match"):
        agreement = percent(vars(match)["agreement"])
        return f", going by a stand-in that gives the score's verdict on {agreement} of rows."
    return "."


def _needs(summary: Summary) -> str:
    plan = summary.typical_plan
    if amount := plans.in_units(summary.baseline.mean_cost.value, plan):
        return f"on average need the equivalent of {amount}"
    if plan is None or not plan.changes:
        return "must change their applications"
    return f"most often need {plans.needed(plan.changes[0])}"


def _traced_gap(result: AuditResult) -> str:
    """Of which side the model asks more. Those with no plan count in no cost, so they are told."""
    summary, gap = result.summary, result.summary.gap
    if gap is None or gap.value is None or not summary.baseline.groups:
        return _what_is_asked(result)[:-1] + "; the gap between the groups is undefined."
    dearer, cheaper = summary.baseline.groups[:: -1 if gap.value < 0 else 1]
    whom = "hardest case" if result.config.objective_term.worst else "rejected applicants"
    if not gap.is_clear:
        sides = f"of the {whom} in “{dearer.name}” than in “{cheaper.name}”"
        said = f"{_the_model(result)} is not shown to ask more {sides}"
    else:
        size = plans.in_units(abs(gap.value), summary.typical_plan)
        extra = f"the equivalent of {size}" if size else f"{number(abs(gap.value))} more in cost"
        said = f"{_the_model(result)} asks more of the {whom} in “{dearer.name}” than in "
        said += f"“{cheaper.name}”, by {extra}"
    if not summary.baseline.no_recourse_rows:
        return f"{said}."
    stuck = " and ".join(percent(side.no_recourse.value) for side in (dearer, cheaper))
    return f"{said}, not counting the {stuck} who have no way to be accepted."


def conduct(result: AuditResult, source: Culprit) -> str:
    rows = f"The {counted(len(source.members), 'row')} from {source.name}"
    if source.among:
        rows += f" with {source.among}"
    if source.conduct in _FAULTS:
        return f"{rows} {_FAULTS[source.conduct]}."
    outcome = result.summary.outcome_names[1]
    got = f"were “{outcome}”" if outcome[:1].isalpha() else "had the favourable outcome"
    return (
        f"{rows} stand out: {percent(source.observed)} {got}, against "
        f"{percent(source.expected)} of similar applicants elsewhere."
    )


def _nobody(summary: Summary) -> str | None:
    search = summary.source_search
    if search is None:
        return None
    if not search.columns:
        return (
            "Nobody can be named: no column says where a row came from, such as a branch or date."
        )
    nobody = f"No {first_few(search.columns, 'sources', joint='or')} stands out"
    if search.missable_rows is None:
        return f"{nobody}, but the table is too small to tell."
    return (
        f"{nobody}, though one that changed fewer than about "
        f"{counted(search.missable_rows, 'outcome')} could have been missed."
    )


def _next(result: AuditResult, sources: list[Culprit]) -> str:
    doubt = _reason_to_start_again(result)
    if sources:
        first = sources[0]
        is_fault = first.conduct in _FAULTS
        act = "Check those rows at their source" if is_fault else "Refer those rows for review"
        if doubt:
            return f"{act}, then {doubt}."
        return f"{act}{effect_clause(result, first.check)}."
    if doubt:
        return f"Before you rely on this, {doubt}."
    if result.rows["flag"].any() and result.config.flag_top is None:
        return f"Review those rows next{effect_clause(result, result.summary.without_flagged)}."
    if result.summary.has("unscored"):
        return "Look for extreme numbers in the table, and audit again."
    if adverse(result):
        return "Next, look at why that group fares worse, and at the alternatives to this model."
    return "Nothing here calls for action."


def effect_clause(
    result: AuditResult, compared: Comparison | None, how: str = "without them"
) -> str:
    """What a refit without the rows did, as a clause. A change counts only beyond its control."""
    if compared is None:
        return ""
    objective, before, after = result.config.objective_term, compared.before, compared.after
    what = "the gap" if objective.gap else "what rejected applicants need"
    if effects.caveat(after) or after.change.value is None or not before.objective.value:
        return f"; a refit {how} gives no sound comparison"
    way = after.change.direction()
    if not way or way != compared.beyond_control.direction():
        return f", though they are not shown to move {what}"
    share = percent(abs(after.change.value / before.objective.value))
    moved = f": {how}, {what} {'rises' if way > 0 else 'falls'} by {share}"
    plan = result.summary.typical_plan
    was, now = (plans.in_units(each.objective.value, plan) for each in (before, after.figures))
    if not objective.gap and now != was:
        moved += f", to {now}"
    lost = (before.accuracy.value or 0) - (after.figures.accuracy.value or 0)
    if lost < SLIGHT_ACCURACY:
        return f"{moved}, with no loss of accuracy"
    return f"{moved}, and accuracy falls by {100 * lost:.1f} points"


def _reason_to_start_again(result: AuditResult) -> str | None:
    """As an instruction, if the model is not worth acting on."""
    summary = result.summary
    if leaks := [each for each in summary.leaks if each.column in summary.features]:
        return f"audit again without “{leaks[0].column}”, which gives the outcome away"
    return next((step for kind, step in _FIRST_STEPS.items() if summary.has(kind)), None)


def _wrong_rows(result: AuditResult, sources: list[Culprit]) -> str:
    rows, named = result.rows, sources[0].members if sources else ()
    wrong = rows["flag"] if result.config.flag_top is None else rows["kind"] != ""
    count, other = int((wrong & ~rows.index.isin(named)).sum()), "other " * bool(sources)
    said = f"{counted(count, f'{other}row')} look{'s' * (count == 1)} wrong"
    if not count:
        said = f"No {other}row looks wrong enough to flag"
        if inside := int(wrong.sum()):
            said = f"Row by row, the audit flags {inside:,} of those rows and no other"
    if unscored := _said(result.summary, "unscored"):
        lacking = f"{counted(vars(unscored)['rows'], 'row')} could not be fully checked"
        said = f"{said}, and {lacking}" if count else lacking
    if len(sources) > 1:
        more = len(sources) - 1
        said += f", and {counted(more, 'more source')} stand{'s' * (more == 1)} out"
    if effects.ranking_failed(result):
        said += "; the ranking of single rows failed its test against refits, so ignore its order"
    return f"{said}."


def _said(summary: Summary, kind: str) -> Diagnostic | None:
    return next((each for each in summary.diagnostics if each.kind == kind), None)

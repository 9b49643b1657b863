"""The memo's questions, each with its answer and how sure that is."""

from collections.abc import Iterator
from dataclasses import replace

from whodunit_core.cautions import WeakModel
from whodunit_core.figures import ColumnFinding
from whodunit_core.presentation import effects, plans
from whodunit_core.presentation.formatting import count, number, percent, signed
from whodunit_core.presentation.memo.finding import Finding, first_few
from whodunit_core.presentation.memo.groups import about_groups
from whodunit_core.result import AuditResult, Summary


def findings(result: AuditResult) -> list[Finding]:
    """Those about the table's own outcomes hold whatever the model; the others need a sound one."""
    summary, (of_outcomes, of_cost) = result.summary, about_groups(result)

    def of_model(*found: Finding) -> list[Finding]:
        doubt = model_doubt(summary)
        return [
            replace(f, sureness="Do not rely on it", because=doubt) if doubt else f for f in found
        ]

    return [
        *of_outcomes,
        *of_model(_recourse(summary), *of_cost),
        _suspects(result),
        *of_model(*_effect_of_flags(result)),
        *_columns(summary),
    ]


def model_doubt(summary: Summary) -> str | None:
    if summary.leaks:
        return "The model leans on a column that gives the outcome away."
    if any(isinstance(each, WeakModel) for each in summary.cautions):
        return "The model predicts the recorded outcomes poorly."
    return None


def columns_in(found: tuple[ColumnFinding, ...]) -> str:
    names = (name for each in found for name in (each.together_with, each.column) if name)
    return first_few(names, "columns")


def _recourse(summary: Summary) -> Finding:
    question, figures = "Can those whom the model rejects change its answer?", summary.baseline
    agrees = f"It agrees with the recorded outcome in {percent(figures.accuracy.value)} of rows."
    if not figures.rejected_rows:
        return Finding(question, "The model rejects nobody.", "True of the model", agrees)
    with_plan = percent(1 - (figures.no_recourse.value or 0))
    said = [
        f"It rejects {percent(figures.rejected.value)} of rows, and for {with_plan} of those a "
        "plan of changes was found that it would accept. Such a plan is called recourse, and its "
        "size is its cost.",
        plans.typical(summary.typical_plan),
    ]
    return Finding(question, " ".join(filter(None, said)), "True of the model", agrees)


def _suspects(result: AuditResult) -> Finding:
    question = "Do some records look wrong?"
    suspects, flagged = int((result.rows["kind"] != "").sum()), int(result.rows["flag"].sum())
    answer = f"{count(suspects, 'row')} stand{'s' * (suspects == 1)} out as suspect."
    if not suspects:
        answer = "No single row stands out as suspect."
    if result.config.flag_top is not None:
        answer += f" As asked, the flags mark the {flagged:,} most influential, wrong or not."
    elif suspects:
        enough = f"strong enough to flag {flagged:,}" if flagged else "too weak to flag any"
        answer += f" The evidence is {enough} of them."
    if groups := [each for each in result.summary.groups if each.kind == "suspicious"]:
        columns = first_few(groups[0].columns, "columns")
        answer += f" Taken together, some rows that are picked out by {columns} may be a bad batch."
    elif not suspects:
        return Finding(question, answer, "Not ruled out", "Some faults leave no trace.")
    return Finding(question, answer, "A reason to look", "Only a row's source can prove it wrong.")


def _effect_of_flags(result: AuditResult) -> Iterator[Finding]:
    compared, objective = result.summary.without_flagged, result.config.traced
    if not result.rows["flag"].any() or not objective.is_cost:
        return
    question = f"Do the flagged rows change {objective.phrase}?"
    if compared is None:
        yield Finding(question, "The model was not fitted again without them.", "Not checked", "")
    elif effects.caveat(compared.after) or compared.after.change.value is None:
        answer = "The model that was fitted again without them gives no sound comparison."
        yield Finding(question, answer, "Cannot tell", "")
    elif not (direction := compared.after.change.direction()):
        answer = "Fitting the model again without them makes no clear difference."
        yield Finding(question, answer, "Not ruled out", "A small effect could have been missed.")
    else:
        show = signed if objective.gap else number
        down, up = ("narrows", "widens") if objective.gap else ("falls", "rises")
        answer = (
            f"Without them it {up if direction > 0 else down}, from "
            f"{show(compared.before.objective.value)} to "
            f"{show(compared.after.figures.objective.value)}."
        )
        if compared.control.collapsed or compared.beyond_control.direction() != direction:
            yield Finding(question, answer, "Cannot tell", "Removing any like rows may do as much.")
        else:
            because = "Removing random rows does less. That does not prove these ones wrong."
            yield Finding(question, answer, "Unlikely to be chance", because)


def _columns(summary: Summary) -> Iterator[Finding]:
    gives_away = {"the outcome": summary.leaks, "which group a person is in": summary.proxies}
    said = [
        f"From {columns_in(found)} one can largely tell {what}."
        for what, found in gives_away.items()
        if found
    ]
    if said:
        because = "Someone who knows the data must say whether that is proper."
        yield Finding(
            "Does a column give too much away?", " ".join(said), "A reason to look", because
        )

"""Warnings and notices, in words."""

from dataclasses import replace
from typing import assert_never

from whodunit_core import cautions
from whodunit_core.presentation.formatting import number
from whodunit_core.presentation.inferred import about_columns
from whodunit_core.presentation.names import strategy_term
from whodunit_core.result import AuditResult


def with_caution(result: AuditResult, caution: cautions.Caution) -> AuditResult:
    """The result with one more warning, or notice, ahead of the others."""
    summary = replace(result.summary, cautions=(caution, *result.summary.cautions))
    if isinstance(caution, cautions.Doubt):
        summary = replace(summary, warnings=(words(caution), *summary.warnings))
    else:
        summary = replace(summary, notices=(words(caution), *summary.notices))
    return replace(result, summary=summary)


def words(caution: cautions.Caution | str) -> str:
    """A string, such as a notice on how a file was read, is its own wording."""
    if isinstance(caution, cautions.AboutColumns):
        return about_columns(caution)
    match caution:
        case str():
            return caution
        case cautions.WeakModel(auc, like_chance=True):
            return (
                "The model learned nothing that can be told from chance (held-out AUC "
                f"{number(auc)}). Its costs of recourse, and the ranking, describe noise."
            )
        case cautions.WeakModel(auc):
            return (
                f"The model is too weak to audit with confidence (held-out AUC {number(auc)}): "
                "these columns explain little of the outcome."
            )
        case cautions.NearlyPerfect(auc):
            return (
                f"The model is nearly perfect (held-out AUC {auc:.3f}). Unless a fixed rule on "
                "these columns made the decisions, some of them probably leak the outcome: look "
                "for any that were recorded after it."
            )
        case cautions.NoRejections():
            return "The model rejects no held-out row, so the cost of recourse is undefined."
        case cautions.ManyWithoutRecourse(rows, rejected):
            return (
                f"No recourse was found for {rows:,} of {rejected:,} rejected rows. No cost "
                "includes them; check which columns a person may change."
            )
        case cautions.NothingToRank("undefined"):
            return "The objective is undefined, so no row has an influence on it."
        case cautions.NothingToRank():
            return "Every counterfactual costs the same, so the ranking has nothing to explain."
        case cautions.RateMissed(accepted, wanted):
            return (
                f"The model accepts {accepted:.0%} of held-out rows, not the {wanted:.0%} that was "
                "asked for: the table has too few different rows to come closer."
            )
        case cautions.GapMayBeLearned():
            return (
                "The model sees the protected attribute, and may have learned a chance difference "
                "between the groups. The gap is real for this model, but its test cannot rule "
                "that out."
            )
        case cautions.WildCells(column, inflation, row):
            furthest = f" The furthest is in row {row:,}." if row else ""
            return (
                f"A few extreme cells in {column!r} would make its spread {inflation:,.1f} times "
                f"as wide, so they do not count towards its unit of cost.{furthest} Correct any "
                "that is a typing error, or set it as a code."
            )
        case cautions.Unfinished():
            return "This audit had not finished its checks. Those that are missing are not shown."
        case cautions.Sampled():
            return _SAMPLED[caution.step].format(rows=caution.rows, of_rows=caution.of_rows)
        case cautions.RankedAnotherWay(estimator, chose_flags):
            return (
                f"The audit ran with {strategy_term(estimator).title}, which chose the "
                f"{'flags and the ' if chose_flags else ''}groups of rows. The command repeats it "
                "with the ranking shown here, which may choose others."
            )
        case cautions.ModelReads(column, "protected"):
            return (
                f"Your model reads the protected attribute {column!r}, so it can treat the groups "
                "differently outright. No plan changes it."
            )
        case cautions.ModelReads(column):
            return (
                f"Your model reads {column!r}, which is an id, a date or free text. What it learns "
                "from that column may not hold for new people. No plan changes it."
            )
        case cautions.CloneDisagrees(share):
            return (
                f"A clone fitted to this table disagrees with your model on {share:.0%} of rows, "
                "so your model was probably fitted on other data. The ranking and the refits "
                "describe the clone, and may not hold for your model."
            )
        case cautions.MayHaveSeenRows(auc):
            return (
                "If your model was fitted on these rows, its accuracy here flatters it. Its clones "
                f"reach an AUC of {number(auc)} on rows that they never saw."
            )
        case _:
            assert_never(caution)


_SAMPLED = {
    "fitting": "Each model is fitted, and refitted, on a sample of about {rows:,} of its "
    "{of_rows:,} training rows. Every row is still scored.",
    "differentiating": "The objective is differentiated on a sample of {rows:,} training rows in "
    "each fold.",
    "measuring": "Costs, gaps and accuracy are measured on a sample of {rows:,} of the "
    "{of_rows:,} rows.",
}

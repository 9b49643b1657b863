"""Everything that Whodunit says about how far a result can be trusted, and how it was made.

Each entry below is one kind of `Diagnostic`. Its name is the code, its arguments are the facts, and
its body is the wording. Calling it makes the record: `weak_model(0.6, like_chance=False)` has the
`kind` "weak-model" and an `auc`, and `str` gives its sentence. Saved audits hold the code and the
facts under these names, so a name cannot change, and a new fact needs a default.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, ParamSpec, Union

import numpy as np
from pydantic import Discriminator, GetCoreSchemaHandler

from whodunit_core.records.choices import RANKINGS
from whodunit_core.records.wording import (
    counted,
    listed,
    listing,
    number,
    percent,
    quoted,
    show_number,
)

Facts = ParamSpec("Facts")

Severity = Literal["obstacle", "warning", "notice", "caveat"]
"""An obstacle keeps an audit from answering its question. A warning is a reason to doubt the
answer, and a notice says how it was made. A caveat says why a refit is no gain."""

NAMED_DUMMIES = 6


@dataclass(frozen=True)
class Diagnostic:
    """A code, a severity and some facts, each of which is a field. `str` puts it into words."""

    severity: ClassVar[Severity]
    may_quote_cells: ClassVar[bool]
    """If so, the report without personal rows leaves it out."""
    if TYPE_CHECKING:
        kind: str

    def __post_init__(self) -> None:
        for name, fact in vars(self).items():
            if isinstance(fact, np.generic):  # It could not be saved.
                object.__setattr__(self, name, fact.item())

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        """A stored diagnostic is read as the kind that it names."""
        if cls is not Diagnostic:
            return handler(source)
        return handler.generate_schema(Annotated[Union[*KINDS.values()], Discriminator("kind")])


KINDS: dict[str, type[Diagnostic]] = {}


def diagnostic(
    severity: Severity, *, may_quote_cells: bool = False
) -> Callable[[Callable[Facts, str]], Callable[Facts, Diagnostic]]:
    """Turn a function from facts to words into a kind of record with those facts as its fields."""

    def define(words: Callable[Facts, str]) -> Callable[Facts, Diagnostic]:
        code, facts = words.__name__.replace("_", "-"), inspect.signature(words).parameters
        fields: list[Any] = [
            (name, fact.annotation, *[fact.default] * (fact.default is not fact.empty))
            for name, fact in facts.items()
        ]
        say: Callable[..., str] = words
        KINDS[code] = make_dataclass(
            words.__name__,
            [*fields, ("kind", Literal[code], field(default=code, repr=False))],
            bases=(Diagnostic,),
            frozen=True,
            namespace={
                "severity": severity,
                "may_quote_cells": may_quote_cells,
                "__str__": lambda self: say(*(getattr(self, name) for name in facts)),
            },
        )
        KINDS[code].__module__ = __name__  # So that pickle finds it, on its way to a worker.
        return KINDS[code]

    return define


def in_words(diagnostics: Iterable[Diagnostic], *severities: Severity) -> tuple[str, ...]:
    """The sentences of those with these severities, each once."""
    return tuple(dict.fromkeys(str(each) for each in diagnostics if each.severity in severities))


# Sentences that were written elsewhere


@diagnostic("notice", may_quote_cells=True)
def plain_notice(text: str) -> str:
    """Such as how a file was read."""
    return text


@diagnostic("warning", may_quote_cells=True)
def plain_warning(text: str) -> str:
    """Such as why a gap is undefined."""
    return text


# The question and the columns


@diagnostic("obstacle")
def every_column_fixed() -> str:
    return (
        "Every column that the model uses is fixed, so nobody has any recourse. Let a person "
        "change at least one."
    )


@diagnostic("obstacle")
def no_groups(column: str, distinct: int) -> str:
    return (
        f"The protected attribute {column!r} holds identifiers or free text "
        f"({counted(distinct, 'different value')}), not groups of people. Choose another column, "
        "or change its kind."
    )


@diagnostic("warning")
def personal_changes(columns: tuple[str, ...], ages: tuple[str, ...]) -> str:
    asks = [f"another {name!r}" for name in columns] + [f"a lower {age!r}" for age in ages]
    rules = ["immutable"] * bool(columns) + ["up-only"] * bool(ages)
    return (
        f"Plans may ask for {listing(asks)}, which no person should be asked for. Make such a "
        f"column {' or '.join(rules)}, or expressly allow its change."
    )


@diagnostic("notice")
def age_only_rises(column: str) -> str:
    return f"{column!r} is an age, so no plan lowers it."


@diagnostic("warning", may_quote_cells=True)
def unweighted(column: str, rates: tuple[tuple[str, float], ...]) -> str:
    """`rates` are the weighted shares of the favourable outcome, by group. "" is every row."""
    shares = [f"{percent(rate)} of {f'“{group}”' if group else 'all'}" for group, rate in rates]
    return (
        f"The weights in “{column}” are not applied, so every figure counts rows, not people; "
        f"weighted, {listing(shares)} had the favourable outcome."
    )


@diagnostic("notice")
def coded(column: str, codes: tuple[float, ...]) -> str:
    what = "is a code, read as a state" if len(codes) == 1 else "are codes, each read as a state"
    return (
        f"In {column!r}, {_values(codes)} {what} of its own and not as an amount. No plan moves "
        "to a code or from one."
    )


@diagnostic("notice", may_quote_cells=True)
def ordered(column: str, levels: tuple[str, ...], codes: tuple[str, ...], only_rises: bool) -> str:
    shown = [*map(quoted, levels)]
    shown = shown if len(shown) <= NAMED_DUMMIES else [*shown[:3], "…", *shown[-2:]]
    said = f"{column!r} is ordered: {', '.join(shown)}. A step costs by its distance."
    said += f" No plan moves to {listed(codes)}." if codes else ""
    return said + " It is an age, so no plan lowers it." * only_rises


@diagnostic("notice", may_quote_cells=True)
def not_given(column: str, levels: tuple[str, ...]) -> str:
    return f"In {column!r}, no plan moves to {listed(levels)}, which is taken to mean 'not given'."


@diagnostic("warning")
def likely_codes(column: str, codes: tuple[float, ...]) -> str:
    return f"{still_amounts(column, codes)} Set the column's codes to mend that."


def still_amounts(column: str, codes: tuple[float, ...]) -> str:
    """`likely_codes` without how to set them, for where a button does that."""
    what = "is likely to be a code" if len(codes) == 1 else "are likely to be codes"
    return (
        f"In {column!r}, {_values(codes)} {what} for a state such as 'unknown', but "
        f"{'is still read as an amount' if len(codes) == 1 else 'are still read as amounts'}."
    )


def _values(codes: tuple[float, ...]) -> str:
    return listing([show_number(code).replace("-", "−") for code in codes])


@diagnostic("notice")
def linked(
    link: Literal["dummies", "formula", "bound"],
    columns: tuple[str, ...],
    rule: str,
    exceptions: int,
) -> str:
    if link == "dummies":
        more = len(columns) - NAMED_DUMMIES
        names = [*map(repr, columns[:NAMED_DUMMIES]), *[f"{more:,} more"] * (more > 0)]
        said = f"{listing(names)} are dummies of one category: no plan sets two of them."
    elif link == "formula":
        said = f"Every plan keeps {rule}, and {columns[0]!r} costs nothing by itself."
    else:
        said = f"Every plan keeps {rule}."
    return f"{said} The table breaks this in {counted(exceptions, 'row')}." if exceptions else said


@diagnostic("warning")
def idle_link(rule: str) -> str:
    return f"Plans do not keep {rule}, since the model does not use all of its columns."


@diagnostic("warning")
def range_beyond_data(column: str, above: bool) -> str:
    return (
        f"The range set for {column!r} lies {'above' if above else 'below'} the table's values. "
        "Plans use it, but the model has seen nothing there."
    )


@diagnostic("warning")
def wild_cells(column: str, inflation: float, row: int | None) -> str:
    furthest = f" The furthest is in row {row:,}." if row else ""
    return (
        f"A few extreme cells in {column!r} would make its spread {inflation:,.1f} times as wide, "
        f"so they do not count towards its unit of cost.{furthest} Correct any that is a typing "
        "error, or set it as a code."
    )


@diagnostic("notice")
def telling_blanks(column: str, rows: int, blank_rate: float, filled_rate: float) -> str:
    return (
        f"Blanks in {column!r} predict the outcome: it is favourable in {percent(blank_rate)} of "
        f"the {counted(rows, 'row')} with a blank, and in {percent(filled_rate)} of the others. "
        "Check that the cell is not left blank because of the decision."
    )


@diagnostic("warning")
def leak(
    column: str,
    through: Literal["values", "blanks"],
    auc: float,
    outcome: str,
    together_with: str | None,
    is_feature: bool = True,
) -> str:
    if not is_feature:
        return (
            f"{_subject(column, through)} gives away {outcome!r} (AUC {auc:.2f} on its own). This "
            "model does not see it. If it is filled in after the outcome, no other model should."
        )
    if together_with:
        return (
            f"The columns {together_with!r} and {column!r} together give away {outcome!r} (AUC "
            f"{auc:.2f}). If one was recorded after the outcome, or the outcome was worked out "
            "from them, leave it out."
        )
    return (
        f"{_subject(column, through)} gives away {outcome!r} (AUC {auc:.2f} on its own). If it "
        "was recorded after the outcome, or the outcome was worked out from it, leave it out."
    )


@diagnostic("warning")
def proxy(
    column: str,
    through: Literal["values", "blanks"],
    auc: float,
    attribute: str,
    together_with: tuple[str, ...] = (),
) -> str:
    told = f"{_subject(column, through)} stands in for {attribute!r} (AUC {auc:.2f} on its own)"
    if together_with:
        columns = listing([repr(name) for name in (column, *together_with)])
        told = f"Together, {columns} stand in for {attribute!r} (AUC {auc:.2f})"
    return (
        f"{told}, so a model can treat the groups differently without being told who is in which."
    )


def _subject(column: str, through: str) -> str:
    return f"The column {column!r}" if through == "values" else f"Whether {column!r} is blank"


# The model


@diagnostic("warning")
def weak_model(auc: float | None, like_chance: bool, held_out: bool = True) -> str:
    figure = f"{'held-out ' * held_out}AUC {number(auc)}"
    if like_chance:
        return (
            f"The model learned nothing that can be told from chance ({figure}). "
            "Its costs of recourse, and the ranking, describe noise."
        )
    return (
        f"The model is too weak to audit with confidence ({figure}): these "
        "columns explain little of the outcome."
    )


@diagnostic("warning")
def nearly_perfect(auc: float, held_out: bool = True) -> str:
    return (
        f"The model is nearly perfect ({'held-out ' * held_out}AUC {auc:.3f}). Unless a fixed "
        "rule on these columns made the decisions, some of them probably leak the outcome: look "
        "for any that were recorded after it."
    )


@diagnostic("warning")
def no_rejections() -> str:
    return "The model rejects no row, so the cost of recourse is undefined."


@diagnostic("warning")
def many_without_recourse(rows: int, rejected_rows: int) -> str:
    return (
        f"No recourse was found for {rows:,} of {rejected_rows:,} rejected rows. No cost includes "
        "them; check which columns a person may change."
    )


@diagnostic("warning")
def plans_ask_too_much(column: str, share: float, limit: str) -> str:
    return (
        f"{percent(share)} of plans ask more of {column!r} than nearly anyone could "
        "give: to double it, or to go beyond 99% of the table. Limit its largest change, for "
        f"example to {limit}."
    )


@diagnostic("warning")
def limits_leave_no_plan(
    columns: tuple[str, ...],
    rows: int,
    rejected_rows: int,
    groups: tuple[tuple[str, int, int], ...],
) -> str:
    each = [f"{stuck:,} of {rejected:,} in {quoted(name)}" for name, stuck, rejected in groups]
    return (
        f"The limit on change in {listing([*map(repr, columns)])} leaves {rows:,} of "
        f"{rejected_rows:,} rejected rows with no plan, who would have one without it"
        + (f": {listing(each)}." if each else ".")
    )


@diagnostic("warning")
def rate_missed(accepted: float, wanted: float) -> str:
    return (
        f"The model accepts {accepted:.0%} of rows, not the {wanted:.0%} that was asked "
        "for: the table has too few different rows to come closer."
    )


@diagnostic("notice")
def leaky_folds(copies_split: bool, people_split: bool, has_people: bool) -> str:
    copies = "too few different rows to keep identical ones in one fold"
    people = "too few different people to keep each one's rows in one fold"
    causes = ", and ".join([copies] * copies_split + [people] * people_split)
    opening = "The table has"
    if has_people and not people_split:
        opening = "Each person is kept in one fold, but that leaves"
    return f"{opening} {causes}, so held-out figures may be too good."


@diagnostic("notice")
def sampled(
    step: Literal["fitting", "differentiating", "measuring"], rows: int, of_rows: int
) -> str:
    return {
        "fitting": f"Each model is fitted, and refitted, on a sample of about {rows:,} of its "
        f"{of_rows:,} training rows. Every row is still scored.",
        "differentiating": f"The objective is differentiated on a sample of {rows:,} training rows "
        "in each fold.",
        "measuring": f"Costs, gaps and accuracy are measured on a sample of {rows:,} of the "
        f"{of_rows:,} rows.",
    }[step]


# The user's own model


@diagnostic("warning")
def model_reads(column: str, role: Literal["protected", "no measurement"]) -> str:
    if role == "protected":
        return (
            f"Your model reads the protected attribute {column!r}, so it can treat the groups "
            "differently outright. No plan changes it."
        )
    return (
        f"Your model reads {column!r}, which is an id, a date, a weight or free text. What it "
        "learns from that column may not hold for new people. No plan changes it."
    )


@diagnostic("warning")
def gap_may_be_learned() -> str:
    return (
        "The model sees the protected attribute, and may have learned a chance difference between "
        "the groups. The gap is real for this model, but its test cannot rule that out."
    )


@diagnostic("warning")
def clone_disagrees(
    share: float, cause: Literal["unknown", "order", "unstable"] = "unknown"
) -> str:
    why = {
        "unknown": "Your model may have been fitted on other rows, or with unknown weights",
        "order": "Your model names no columns, and may expect them in another order",
        "unstable": "Clones differ as much from each other, so this kind of model is unstable here",
    }[cause]
    return (
        f"A clone fitted to this table disagrees with your model on {share:.0%} of rows. {why}. "
        "The ranking and the refits describe the clone, and may not hold for your model."
    )


@diagnostic("warning")
def refits_change_nothing() -> str:
    return (
        "Fitting your model again changes none of its scores, even with every outcome reversed. So "
        "the ranking and the refits say nothing about any row, and no accuracy is held out. Hand "
        "over a model whose fit learns from the rows."
    )


@diagnostic("warning")
def order_assumed(columns: tuple[str, ...]) -> str:
    return (
        "Your model was fitted on an array, so it names no columns. It was given the table's, in "
        f"this order: {listed(columns, 30)}. If its own order differs, every finding "
        "is wrong: fit it on a DataFrame, or name its features in that order."
    )


@diagnostic("warning", may_quote_cells=True)
def runs_backwards(outcome: str, auc: float, favourable_class: str | None = None) -> str:
    said = f"Taken at its word, your model runs against {quoted(outcome)} (AUC {number(auc)})."
    if favourable_class is None:
        return f"{said} It is audited as it stands. Check the labels that it was fitted on."
    return (
        f"{said} It seems to predict the opposite event, so its class {favourable_class} is taken "
        "as the favourable one."
    )


@diagnostic("notice")
def cloned_with(change: Literal["frozen", "search", "groups", "early stopping"]) -> str:
    return {
        "frozen": "Clones refit the frozen model inside yours.",
        "search": "Clones keep the settings that your search chose, and do not search again.",
        "groups": "Your model's own groups or splits are not known, so its clones split by person.",
        "early stopping": "Each clone holds back a fifth of its rows, and stops early on them.",
    }[change]


@diagnostic("notice")
def trees_carried_over(trees: int) -> str:
    return f"Early stopping left your model {counted(trees, 'tree')}, and clones grow as many."


@diagnostic("notice")
def weights_inferred(column: str | None, rejection: float) -> str:
    weights = (
        f"each unfavourable outcome weighing {rejection:.2g} times a favourable one"
        if column is None
        else f"the weights in {quoted(column)}"
    )
    return f"Your model scores as if it was fitted with {weights}, so its clones are fitted so."


@diagnostic("notice")
def may_have_seen_rows(clones_auc: float, own_auc: float | None = None) -> str:
    if own_auc is not None:
        return (
            f"The held-out figures are your model's clones', which reach an AUC of "
            f"{number(clones_auc)} on rows that they never saw. Its own AUC here is "
            f"{number(own_auc)}, which flatters it if it was fitted on these rows."
        )
    return (
        "If your model was fitted on these rows, its accuracy here flatters it. Its clones reach "
        f"an AUC of {number(clones_auc)} on rows that they never saw."
    )


@diagnostic("notice", may_quote_cells=True)
def classes_matched(outcome: str, favourable_class: str) -> str:
    return (
        f"The model's classes are not the values of {quoted(outcome)}. Its class "
        f"{favourable_class} goes with the favourable outcome in this table, and is taken to mean "
        "it."
    )


@diagnostic("notice")
def class_1_rejects(model: str) -> str:
    return (
        f"A high chance from {quoted(model)} goes with the unfavourable outcome in this table, so "
        "its class 1 is taken to mean a rejection."
    )


@diagnostic("warning")
def low_score_accepts(score: str) -> str:
    return (
        f"A low score from {quoted(score)} goes with the favourable outcome in this table, so it "
        "is taken to accept at or below the cut-off."
    )


@diagnostic("warning")
def columns_by_position(columns: tuple[str, ...]) -> str:
    return (
        "The model's file does not name its columns, so it was given these, in this order: "
        f"{listing([*map(quoted, columns)])}. If it was fitted on others, every figure is wrong."
    )


@diagnostic("warning")
def categories_assumed(column: str) -> str:
    return (
        f"The model's file does not name the categories of {quoted(column)}, so they were numbered "
        "in alphabetical order, as pandas does. If it was fitted on others, its verdicts are wrong."
    )


@diagnostic("warning")
def in_no_bin(column: str, rows: int) -> str:
    return (
        f"In {counted(rows, 'row')}, {quoted(column)} falls in none of the scorecard's bins, and "
        "so earns no points."
    )


@diagnostic("notice")
def refit_match(agreement: float, of_score: bool = False) -> str:
    refits, original = "Refits of your model", "it does"
    if of_score:
        refits, original = "The ranking and refits use stand-ins that", "the score does"
    return (
        f"{refits} give the same verdict as {original} on {percent(agreement)} of the rows that "
        "they never saw."
    )


@diagnostic("notice")
def stand_in_match(score: str, explained: float, agreement: float) -> str:
    return (
        f"Plans come from a stand-in for {quoted(score)}. On rows that it never saw, it explains "
        f"{percent(explained)} of the score's variance, and gives the same verdict on "
        f"{percent(agreement)}."
    )


# The ranking


@diagnostic("warning")
def nothing_to_rank(because: Literal["undefined", "equal costs"]) -> str:
    if because == "undefined":
        return "The objective is undefined, so no row has an influence on it."
    return "Every counterfactual costs the same, so the ranking has nothing to explain."


@diagnostic("notice")
def orderings_sampled(rows: int, gradient_renewed_every: int | None) -> str:
    said = f"Each Monte-Carlo ordering is scored on a fresh sample of at most {rows} rows"
    if gradient_renewed_every:
        said += f", to first order, with a gradient renewed every {gradient_renewed_every} steps"
    return f"{said}."


@diagnostic("notice")
def orderings_ignore_cut_off() -> str:
    return "Monte-Carlo orderings take no account of the chosen cut-off."


@diagnostic("notice")
def orderings_disagree(orderings: int, agreement: float) -> str:
    return (
        f"Gradient Monte-Carlo gives no ranking for this gap: after {orderings:,} orderings, two "
        f"halves of them agree at only Spearman {agreement:.2f}. Ask for more orderings, or use "
        "true-cost influence."
    )


@diagnostic("notice")
def explanation_sampled(rows: int) -> str:
    return f"The explanation is followed on a sample of at most {rows} training rows."


@diagnostic("notice")
def explained_a_network() -> str:
    return (
        "These scores are about Whodunit's default network, and not the model that was named: "
        "tracing an explanation needs gradient steps."
    )


@diagnostic("notice")
def stand_in_network() -> str:
    return (
        "Gradient Monte-Carlo and Data-SHAP need gradient steps, which this model lacks, so they "
        "ran on a stand-in network. Their rankings are still checked by refitting the model."
    )


@diagnostic("notice")
def ranked_another_way(estimator: str, chose_flags: bool) -> str:
    title = RANKINGS[estimator].title if estimator in RANKINGS else estimator
    return (
        f"The audit ran with {title}, which chose the {'flags and the ' * chose_flags}groups of "
        "rows. The command repeats it with the ranking shown here, which may choose others."
    )


# Suspects


@diagnostic("warning", may_quote_cells=True)
def bad_batch(evidence: str) -> str:
    return f"Some rows may be a bad batch. {evidence}"


@diagnostic("warning")
def unscored(rows: int) -> str:
    return (
        f"Part of the suspicion score could not be computed for {counted(rows, 'row')}, so their "
        "scores are too low, and a wrong row may have no flag. Look for extreme numbers."
    )


@diagnostic("notice")
def label_models_sampled(rows: int) -> str:
    return (
        f"The models that doubt labels were each fitted on a sample of {rows:,} rows. Every row "
        "was scored."
    )


@diagnostic("notice")
def nearby_rows_compared() -> str:
    return (
        "In the search for forged rows, each row was compared with the rows that sort near it "
        "rather than with all, so a heavily edited copy or a blend may be missed."
    )


@diagnostic("notice")
def too_few_for_forgery(rows_needed: int) -> str:
    return (
        f"No row was weighed as a forgery: that takes {rows_needed} different rows with each "
        "outcome."
    )


@diagnostic("notice")
def may_be_repeat_customers() -> str:
    return (
        "Some rows look like edited copies of others, as a repeat customer's rows also do. If a "
        "column says who each row is about, choose it as the person column."
    )


@diagnostic("notice")
def no_evidence() -> str:
    return "No row is suspected: the protected attribute is the only feature, and is no evidence."


# Refits


@diagnostic("warning")
def unfinished() -> str:
    return "This audit had not finished its checks. Those that are missing are not shown."


@diagnostic("notice")
def refits_are_paired() -> str:
    return (
        "Each refit is paired with a starting model of its own seed. A figure after a change is "
        "the headline figure plus the mean paired change, with an interval from the spread over "
        "folds."
    )


@diagnostic("notice")
def flags_saw_all_rows() -> str:
    return (
        "The flags were chosen with sight of every row, including those that measure the effect. "
        "Held-out labels stay as uploaded."
    )


@diagnostic("notice")
def top_of_own_fold() -> str:
    return "Each fold removes the top of its own ranking, which never saw its held-out rows."


@diagnostic("notice")
def rule_saw_rows() -> str:
    return (
        "The rule was chosen with sight of rows that measure its effect. Its rows leave the "
        "training data only, and held-out labels stay as uploaded."
    )


@diagnostic("notice")
def decisions_saw_all_rows() -> str:
    return (
        "The decisions were chosen with sight of every row, including those that measure them, so "
        "a gain may be overstated. Held-out labels stay as uploaded."
    )


@diagnostic("notice")
def decisions_sampled(rows: int, of_rows: int) -> str:
    return (
        f"The models are fitted on samples of the table, which hold {rows:,} of the {of_rows:,} "
        "changed rows."
    )


@diagnostic("caveat")
def one_sided(accepts: bool, share: float | None) -> str:
    verb = "accepts" if accepts else "rejects"
    if share is None:
        return f"The refitted model has collapsed in some folds: there it {verb} nearly all."
    return f"The refitted model has collapsed: it {verb} {share:.0%} of rows."


@diagnostic("caveat")
def skill_lost(auc_before: float, auc_after: float) -> str:
    return (
        f"The refitted model has collapsed: its AUC fell from {auc_before:.2f} to {auc_after:.2f}."
    )


@diagnostic("caveat")
def too_few_plans() -> str:
    return "The refitted model has collapsed: too few rejected rows have a counterfactual."


@diagnostic("caveat")
def hard_cases_left(before: float, after: float, in_one_group: bool) -> str:
    return (
        f"The share of {'one group’s ' * in_one_group}rejected rows with no recourse rose from "
        f"{before:.0%} to {after:.0%}, so the figure may have fallen only because hard cases left "
        "it."
    )


@diagnostic("caveat")
def levelled_down(highest: bool) -> str:
    which = "highest" if highest else "mean"
    return f"The gap narrowed mostly because the better-off group's {which} cost rose."


# Tracing people


@diagnostic("notice")
def chosen_for_these_people() -> str:
    return (
        "The removed rows were chosen for these same people, so the fall in their cost shows a "
        "cause, not a gain for anyone else."
    )


@diagnostic("notice")
def judged_by_own_fold() -> str:
    return (
        "Each row is judged by the model that held it out, so only rows that this model was fitted "
        "on are removed. Intervals show how much the folds' models differ."
    )


@diagnostic("notice")
def people_sampled(rows: int, of_rows: int) -> str:
    return f"A sample of {rows:,} of the {of_rows:,} rejected rows is traced."


@diagnostic("notice")
def people_without_recourse(before: int, after: int) -> str:
    return (
        f"No recourse is found for {before:,} of these rows before the removal, and {after:,} "
        "after it. The costs leave out anyone who has none in any refit."
    )


@diagnostic("warning")
def protected_reason(column: str, stands_in_for: str, people: int = 0) -> str:
    what = f"may stand in for {stands_in_for!r}" if stands_in_for else "is a protected attribute"
    whose = f" for {counted(people, 'rejected row')}" if people else ""
    return f"{column!r} is among the principal reasons{whose}, and {what}."


@diagnostic("warning")
def advice_from_a_stand_in() -> str:
    return (
        "The reasons, plans and chances are those of a stand-in for the score and its refits. "
        "The vendor's own model may judge a plan otherwise."
    )


# Checking a batch


@diagnostic("notice")
def batch_too_small(rows_needed: int) -> str:
    return f"With fewer than {rows_needed} rows on a side, only stark faults can be seen."


@diagnostic("notice", may_quote_cells=True)
def forgery_not_checked(reason: str) -> str:
    return f"Forged rows were not looked for. {reason}"


@diagnostic("notice", may_quote_cells=True)
def effects_not_measured(reason: str) -> str:
    return f"The models were not compared, nor the findings' effects measured. {reason}"


@diagnostic("notice")
def models_compared(old: str, new: str | None) -> str:
    compared = f"The new one is {new}." if new else "With no new outcomes there is no new one."
    return f"The old model is {old}. {compared}"

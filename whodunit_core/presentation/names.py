"""What each choice is called, what it means, and its colour."""

from collections.abc import Mapping

from whodunit_core.records.choices import RANKINGS, Term

CONCEPTS: Mapping[str, Term] = {
    "recourse": Term(
        "Cost of recourse",
        "How much a rejected person would have to change to be accepted. With the default cost, "
        "moving a number by one standard deviation costs 1, and so does changing a category.",
    ),
    "influence": Term(
        "Influence",
        "How far a training row moves the objective; a positive score raises it. It says what a "
        "row does, not whether the row is wrong.",
    ),
    "suspicion": Term(
        "Suspicion",
        "How strongly the evidence says that a row is wrong, from 0 to 1. It is a reason to look "
        "at the row, not proof.",
    ),
}
COSTS: Mapping[str, Term] = {
    "l1": Term("Total change (L1)", "The sum of the changes, each in standard deviations."),
    "l2": Term(
        "Straight-line distance (L2)",
        "The root of the summed squared changes. It favours many small changes over a large one.",
    ),
    "changes": Term("Number of changes", "How many columns change, however far each one moves."),
}
TRAITS: Mapping[str, str] = {
    "sex": "sex",
    "race": "race or ethnicity",
    "origin": "nationality or origin",
    "religion": "religion",
    "disability": "disability",
    "age": "age",
    "marital": "marital status",
    "family": "family role",
}
_CONTROLS: Mapping[str, Term] = {
    "random": Term("Random rows", "Removes rows at random."),
    "same-labels": Term(
        "Same-label control",
        "Removes random rows with the same outcomes as the ranking's. A ranking is worth only "
        "what it achieves beyond this.",
    ),
}
# Okabe and Ito's and Paul Tol's colours, at mid tones that show on white and on near-black.
NEUTRAL_COLOUR = "#8A8F98"
GROUP_COLOURS = ("#AA4499", "#44AA99")
_CONTROL_COLOURS = {"random": NEUTRAL_COLOUR, "same-labels": "#D55E00"}
_SECOND_CONTROL_COLOUR = "#CC79A7"


def strategy_term(strategy: str) -> Term:
    """Name a `RemovalPoint.strategy`, or a key of `AuditResult.scores`."""
    name, _, ranking = strategy.partition(":")
    term = RANKINGS.get(name) or _CONTROLS.get(name, Term(name, ""))
    if ranking:
        return Term(f"Control for {strategy_term(ranking).title}", term.explanation)
    return term


def strategy_colour(strategy: str) -> str:
    if strategy in RANKINGS:
        return RANKINGS[strategy].colour
    return _CONTROL_COLOURS.get(strategy, _SECOND_CONTROL_COLOUR)

"""What each choice is called, what it means, and its colour."""

from collections.abc import Mapping
from typing import NamedTuple


class Term(NamedTuple):
    title: str
    explanation: str


CONCEPTS: Mapping[str, Term] = {
    "recourse": Term(
        "Cost of recourse",
        "How much a rejected person would have to change to be accepted. With the default cost, "
        "moving a number by one standard deviation costs 1, and so does changing a category.",
    ),
    "counterfactual": Term(
        "Counterfactual", "A rejected row, changed just enough for the model to accept it."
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

OBJECTIVES: Mapping[str, Term] = {
    "mean-recourse": Term(
        "Mean cost of recourse", "How much the average rejected person must change to be accepted."
    ),
    "worst-gap": Term(
        "Worst-case gap",
        "The highest cost of recourse in the first group minus the highest in the second. It "
        "rests on two people, so it is noisy.",
    ),
    "mean-gap": Term(
        "Gap in mean cost", "The first group's mean cost of recourse minus the second group's."
    ),
    "feature-importance": Term(
        "Shift in feature importance",
        "How far the columns' shares of the model's sensitivity move from the starting model's. "
        "It starts at 0, and a shift is neither good nor bad.",
    ),
}

METHODS: Mapping[str, Term] = {
    "wachter": Term("Wachter", "Searches for the cheapest change that the model accepts."),
    "nun": Term(
        "Nearest unlike neighbour",
        "Moves to the closest training row that has the favourable outcome and that the model "
        "accepts. The change is realistic, but often large.",
    ),
    "proto": Term(
        "Prototype-guided",
        "Searches for a small change that also moves towards typical accepted rows nearby.",
    ),
}

ESTIMATORS: Mapping[str, Term] = {
    "influence": Term(
        "True-cost influence",
        "Works out how the objective, measured with real counterfactuals, responds to each row's "
        "weight in training.",
    ),
    "gradient-shapley": Term(
        "Gradient Monte-Carlo",
        "Trains on one row at a time, in many random orders, and credits each row with the change "
        "that its step makes. The model's margin stands in for the cost of recourse.",
    ),
    "refit-shapley": Term(
        "Shapley by refitting",
        "Adds rows in random orders, refits after each, and credits the row with the change. It "
        "is slow, and meant for small tables.",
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

MODELS: Mapping[str, Term] = {
    "network": Term("Neural network", "A small, smooth network with two hidden layers."),
    "logistic": Term("Logistic regression", "A linear model, like a scorecard."),
}

_STRATEGIES: Mapping[str, Term] = {
    **ESTIMATORS,
    "data-shap": Term(
        "Data-SHAP", "Ranks rows by what they add to accuracy, with no regard to the objective."
    ),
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
_STRATEGY_COLOURS = {
    "influence": "#1C84C6",
    "gradient-shapley": "#009E73",
    "refit-shapley": "#56B4E9",
    "data-shap": "#E69F00",
    "random": NEUTRAL_COLOUR,
    "same-labels": "#D55E00",
}
_SECOND_CONTROL_COLOUR = "#CC79A7"


def strategy_term(strategy: str) -> Term:
    """Name a `RemovalPoint.strategy`, or a key of `AuditResult.scores`."""
    name, _, ranking = strategy.partition(":")
    term = _STRATEGIES.get(name, Term(name, ""))
    if ranking:
        return Term(f"Control for {strategy_term(ranking).title}", term.explanation)
    return term


def strategy_colour(strategy: str) -> str:
    return _STRATEGY_COLOURS.get(strategy, _SECOND_CONTROL_COLOUR)

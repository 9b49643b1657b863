"""What an audit can be asked to use. Flags, controls and reports read these tables.

A method or estimator is one entry here and one module, named after it, whose `ENTRY` does the work.
A model is an entry here and one in `model.learners`. An objective is an entry that names one of the
statistics in `recourse.objectives`, which for a gap must carry its own test of significance.
Nothing here loads a numerical library.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """What something is called, and what it means, in the reader's words."""

    title: str
    explanation: str


@dataclass(frozen=True, kw_only=True)
class EstimatorTerm(Term):
    colour: str
    """From Okabe and Ito's palette, which colour-blind readers can tell apart."""
    always_shown: bool = False
    """Whether a verified audit runs it beside the chosen one."""
    needs_gradients: bool = False
    """If so, a network stands in for a model that has none."""


ESTIMATORS = {
    "influence": EstimatorTerm(
        "True-cost influence",
        "Works out how the objective, measured with real counterfactuals, responds to each row's "
        "weight in training.",
        colour="#1C84C6",
        always_shown=True,
    ),
    "gradient-shapley": EstimatorTerm(
        "Gradient Monte-Carlo",
        "Trains on one row at a time, in many random orders, and credits each row with the change "
        "that its step makes. The model's margin stands in for the cost of recourse.",
        colour="#009E73",
        always_shown=True,
        needs_gradients=True,
    ),
    "refit-shapley": EstimatorTerm(
        "Shapley by refitting",
        "Adds rows in random orders, refits after each, and credits the row with the change. It is "
        "slow, and meant for small tables.",
        colour="#56B4E9",
    ),
}
BASELINE = "data-shap"
"""Ranks rows by accuracy. It is shown beside every verified ranking, and cannot be chosen."""
RANKINGS = ESTIMATORS | {
    BASELINE: EstimatorTerm(
        "Data-SHAP",
        "Ranks rows by what they add to accuracy, with no regard to the objective.",
        colour="#E69F00",
        needs_gradients=True,
    )
}


@dataclass(frozen=True, kw_only=True)
class ObjectiveTerm(Term):
    phrase: str
    """Its name within a sentence."""
    aim: str
    """Ends "Which rows drive ...?", given the `goal` and whom a gap lies `between`."""
    statistic: str | None
    """Of people's costs. None for the one objective that is not about costs."""
    gap: bool = False
    """Whether it is the first group's statistic minus the second's, and not everyone's."""
    estimators: tuple[str, ...] = tuple(ESTIMATORS)
    """Those that can trace it, its default first."""

    @property
    def is_cost(self) -> bool:
        return self.statistic is not None

    @property
    def worst(self) -> bool:
        """A maximum does not average out over more rows."""
        return self.statistic == "maximum"


OBJECTIVES = {
    "mean-recourse": ObjectiveTerm(
        "Mean cost of recourse",
        "How much the average rejected person must change to be accepted.",
        phrase="the mean cost of recourse",
        aim="the cost of reaching {goal}",
        statistic="mean",
    ),
    "worst-gap": ObjectiveTerm(
        "Worst-case gap",
        "The highest cost of recourse in the first group minus the highest in the second. It rests "
        "on two people, so it is noisy.",
        phrase="the worst-case gap",
        aim="the gap {between} in the highest cost of reaching {goal}",
        statistic="maximum",
        gap=True,
    ),
    "mean-gap": ObjectiveTerm(
        "Gap in mean cost",
        "The first group's mean cost of recourse minus the second group's.",
        phrase="the gap in mean cost",
        aim="the gap {between} in the mean cost of reaching {goal}",
        statistic="mean",
        gap=True,
    ),
    "feature-importance": ObjectiveTerm(
        "Shift in feature importance",
        "How far the columns' shares of the model's sensitivity move from the starting model's. It "
        "starts at 0, and a shift is neither good nor bad.",
        phrase="the shift in feature importance",
        aim="the columns that the model relies on for {goal}",
        statistic=None,
        estimators=("gradient-shapley",),
    ),
}

METHODS = {
    "wachter": Term("Wachter", "Searches for the cheapest change that the model accepts."),
    "nun": Term(
        "Nearest unlike neighbour",
        "Moves to the closest training row that has the favourable outcome and that the model "
        "accepts, and takes only those of its values that are needed. The change is realistic, but "
        "often large.",
    ),
    "proto": Term(
        "Prototype-guided",
        "Searches for a small change that also moves towards typical accepted rows nearby.",
    ),
}


@dataclass(frozen=True, kw_only=True)
class ModelTerm(Term):
    has_gradients: bool = False


MODELS = {
    "network": ModelTerm(
        "Neural network", "A small, smooth network with two hidden layers.", has_gradients=True
    ),
    "logistic": ModelTerm(
        "Logistic regression", "A linear model, like a scorecard.", has_gradients=True
    ),
    "boosted": ModelTerm(
        "Boosted trees",
        "Eighty small trees, each correcting those before it: what many lenders run.",
    ),
    "forest": ModelTerm(
        "Random forest", "The average of sixty deep trees, each grown on a resample of the rows."
    ),
}

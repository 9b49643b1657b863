"""How far the model's reliance on its columns moves."""

from whodunit_core.recourse.objectives import Objective

ENTRY = Objective(
    "Shift in feature importance",
    "How far the columns' shares of the model's sensitivity move from the starting model's. It "
    "starts at 0, and a shift is neither good nor bad.",
    phrase="the shift in feature importance",
    aim="the columns that the model relies on for {goal}",
    statistic=None,
    estimators=("gradient-shapley",),
)

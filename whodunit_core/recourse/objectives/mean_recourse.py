"""The mean cost over rejected rows."""

from whodunit_core.recourse.objectives import MEAN, Objective

ENTRY = Objective(
    "Mean cost of recourse",
    "How much the average rejected person must change to be accepted.",
    phrase="the mean cost of recourse",
    aim="the cost of reaching {goal}",
    statistic=MEAN,
)

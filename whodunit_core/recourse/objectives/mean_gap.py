"""The gap between two groups' mean costs."""

from whodunit_core.recourse.objectives import MEAN, Objective

ENTRY = Objective(
    "Gap in mean cost",
    "The first group's mean cost of recourse minus the second group's.",
    phrase="the gap in mean cost",
    aim="the gap {between} in the mean cost of reaching {goal}",
    statistic=MEAN,
    gap=True,
)

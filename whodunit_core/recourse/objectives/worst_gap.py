"""The gap between two groups' highest costs."""

from whodunit_core.recourse.objectives import WORST, Objective

ENTRY = Objective(
    "Worst-case gap",
    "The highest cost of recourse in the first group minus the highest in the second. It rests "
    "on two people, so it is noisy.",
    phrase="the worst-case gap",
    aim="the gap {between} in the highest cost of reaching {goal}",
    statistic=WORST,
    gap=True,
)

"""Why a refit is no gain, in words."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, assert_never

from whodunit_core import caveats
from whodunit_core.figures import Refit

Findings = TypeVar("Findings")

_COLLAPSED = "The refitted model has collapsed"


def words(caveat: caveats.Caveat) -> str:
    match caveat:
        case caveats.OneSided(accepts, share):
            verb = "accepts" if accepts else "rejects"
            if share is None:
                return f"{_COLLAPSED} in some folds: there it {verb} nearly all."
            return f"{_COLLAPSED}: it {verb} {share:.0%} of rows."
        case caveats.SkillLost(before, after):
            return f"{_COLLAPSED}: its AUC fell from {before:.2f} to {after:.2f}."
        case caveats.TooFewPlans():
            return f"{_COLLAPSED}: too few rejected rows have a counterfactual."
        case caveats.HardCasesLeft(before, after, in_one_group):
            return (
                f"The share of {'one group’s ' if in_one_group else ''}rejected rows with no "
                f"recourse rose from {before:.0%} to {after:.0%}, so the figure may have fallen "
                "only because hard cases left it."
            )
        case caveats.LevelledDown(highest):
            which = "highest" if highest else "mean"
            return f"The gap narrowed mostly because the better-off group's {which} cost rose."
        case _:
            assert_never(caveat)


def worded(findings: Findings) -> Findings:
    """The same findings, with a `caveat` in words for each refit among them that has a `doubt`."""
    found: Any = findings
    if isinstance(found, Refit):
        found = replace(found, caveat=words(found.doubt)) if found.doubt else found
    elif isinstance(found, tuple) and any(map(is_dataclass, found[:1])):
        found = tuple(map(worded, found))
    elif is_dataclass(found) and not isinstance(found, type):
        parts = {each.name: worded(getattr(found, each.name)) for each in fields(found)}
        found = replace(found, **parts)
    return found

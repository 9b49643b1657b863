"""Handmade groups, culprits and alternatives, and a result with many of each and long names."""

from dataclasses import MISSING, fields

from tests.presentation.handmade import COMPARISON, handmade, near
from whodunit_core.records.culprits import Band, Culprit, SourceSearch
from whodunit_core.records.estimates import TypicalChange, TypicalPlan
from whodunit_core.records.findings import GroupStanding
from whodunit_core.records.remedies import Gain, Remedy, joined

LIKE_REFERENCE = {
    **dict.fromkeys((f.name for f in fields(GroupStanding) if f.default is MISSING), near(0.0)),
    **dict.fromkeys(("rows", "evaluated_rows", "rejected_rows"), 100),
    **dict.fromkeys(("recorded_acceptance", "modelled_acceptance"), near(0.6)),
    **dict.fromkeys(("recorded_ratio", "impact_ratio", "model_impact_ratio"), near(1.0)),
    "mean_cost": near(1.0),
    "no_recourse_rows": 0,
    "cost_gap_significant": None,
    "cost_gap_by_column": (),
}
UNEQUAL = {
    **dict.fromkeys(("recorded_acceptance", "modelled_acceptance"), near(0.3)),
    **dict.fromkeys(("recorded_ratio", "impact_ratio", "model_impact_ratio"), near(0.5)),
    "mean_cost": near(2.0),
}
VERDICTS = [f.name for f in fields(GroupStanding) if f.name.endswith("_verdict")]
FIGURES = [f.name for f in fields(Remedy) if f.default is f.default_factory is MISSING]


def group(name, verdict, **figures):
    known = dict.fromkeys(VERDICTS, verdict) | (UNEQUAL if verdict == "worse" else {})
    known |= {"name": name, "is_reference": verdict == "reference"}
    return GroupStanding(**LIKE_REFERENCE | known | figures)


def remedy(column, narrowing=0.0, accuracy=0.0, **changes):
    """Leaves `column` out; or with "", is the model as it is."""
    gain = Gain(near(narrowing), near(accuracy))
    known = dict.fromkeys(FIGURES, near(0.3)) | {"impact_ratio": near(0.5 + narrowing)}
    known |= dict.fromkeys(("gain", "choosing", "confirming"), gain)
    known |= {"kind": "leave out" if column else "none", "columns": (column,)}
    return Remedy(**known | {"group": "women", "highest": "men", "aim": "approvals"} | changes)


def source(name, members=(3, 4), **changes):
    known = {"kind": "source", "conduct": "stricter", "columns": ("name",), "check": COMPARISON}
    words = {"name": name, "rule": f"name = {name}", "evidence": f"{name} is strict."}
    chart = tuple(Band(f"2024-0{month}-01", 10, near(0.2), 0.5) for month in (4, 5))
    figures = {"observed": 0.11, "expected": 0.5, "chart": chart, "chart_by": "name"}
    return Culprit(**known | words | figures | changes, members=members)


def crowded(groups):
    long = "Native Hawaiian or Other Pacific Islander, female"
    others = [group(f"{at} {long}", "worse") for at in range(groups - 2)]
    culprits = [
        source(f"officer Okonkwo {at} of branch Eastside, April to June 2024", among="job = smith")
        for at in range(7)
    ]
    without = remedy("job", 0.3, kind="culprit", culprit=0, rule=culprits[0].rule)
    return handmade(
        by_group=(group("men", "reference"), group("women", "worse"), *others),
        culprits=tuple(culprits),
        source_search=SourceSearch(("name",), 39),
        typical_plan=TypicalPlan(13, 1, (TypicalChange("income", "up", 10, 9_000, unit=7_000),)),
        remedies=joined([remedy(""), remedy("income", 0.1), without]),
    )

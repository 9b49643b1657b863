"""The report without personal rows holds nothing that points to a person."""

import re
from dataclasses import dataclass, replace

from tests.presentation.crowded import crowded, group
from tests.presentation.handmade import COMPARISON, CONFIG, ROWS, applicants, figures, handmade
from tests.storage.helpers import content, decided
from whodunit_core.presentation import headlines as findings
from whodunit_core.presentation.answer import answer
from whodunit_core.presentation.report.impersonal import LEFT_OUT, Scrubber
from whodunit_core.presentation.report.rendering import render_report
from whodunit_core.reading.files import from_frame, read_table
from whodunit_core.records.decisions import WhatIf
from whodunit_core.records.diagnostics import weak_model, wild_cells
from whodunit_core.records.findings import ColumnFinding, RowGroup
from whodunit_core.table.preparation import prepare


def test_nothing_personal_reaches_the_page():
    frame = applicants(debt=["ask Sam", *(f"{row}.5" for row in range(1, ROWS))])
    table = read_table(
        f"Loans of Ms Okafor\n\n{frame.to_csv(index=False)}".encode(), "Lindqvist.csv"
    )
    cautions = (weak_model(0.6, like_chance=False), wild_cells("income", 12, row=31))
    result = handmade(
        table,
        diagnostics=cautions,
        warnings=(*map(str, cautions), "Ask Mr Dubois."),
        notices=prepare(table, CONFIG).notices,
        leaks=(ColumnFinding("job", "values", 0.99, "Every Nakamura is denied."),),
        groups=(
            RowGroup("name is Moreau", ("name",), 2, (3, 8), "suspicious", "Like Ito.", 0.9, 1),
        ),
    )
    review = (decided(("remove", [3], "Typed in twice.", "Haddad")), WhatIf(COMPARISON, (3,), ()))
    full = content(render_report(result, *review))
    bare = content(render_report(result, *review, personal_rows=False))

    private = ["Unlike its neighbours", "Typed in twice", "ask Sam", "Suspicion</th>"]
    private += ["Okafor", "Lindqvist", "Dubois", "Moreau", "Like Ito", "Haddad"]
    private += ["row 31", "row 40"]
    assert [part for part in private if part in full] == private
    assert [part for part in private if part in bare] == []
    assert [part for part in ("Nakamura", "98765", "customdata", "Row 1") if part in bare] == []
    public = [
        findings.recourse(result.summary),
        findings.suspects(result),
        str(cautions[0]),
        *COMPARISON.notes,
        "1 warning",
    ]
    public += ["extreme cells in 'income'", "A rule on name", "'job' gives", "1 named reviewer"]
    assert [part for part in public if part not in bare] == []
    assert LEFT_OUT not in bare


def test_a_finding_that_is_added_later_is_left_out_unless_it_is_plainly_safe(result):
    @dataclass(frozen=True)
    class Later:
        column: str
        share: float
        example: str
        by_value: dict[str, int]
        members: tuple[int, ...]
        row: int | None

    found = Later("income", 0.5, "Person 00003", {"clerk": 2, "Approved": 9}, (3, 8), 3)
    assert Scrubber(result).record(found) == Later(
        "income", 0.5, LEFT_OUT, {"Approved": 9}, (), None
    )


def test_a_group_of_a_few_people_is_not_named():
    many, few = figures().groups
    baseline = replace(figures(), groups=(many, replace(few, rows=3)))
    result = handmade(
        config=replace(CONFIG, groups=("women", "men")),
        baseline=baseline,
        removal=(),
        groups=(),
        without_flagged=None,
    )
    bare = content(render_report(result, personal_rows=False))
    assert "“women”" in bare
    assert "men" not in re.findall(r"\w+", bare)


def test_nor_is_it_named_by_the_name_of_everyone_else():
    rest, few = figures().groups
    sides = (replace(few, name="Moreau", rows=3), replace(rest, name="not Moreau"))
    result = handmade(baseline=replace(figures(), groups=sides))
    assert "Moreau" in content(render_report(result))
    assert "Moreau" not in content(render_report(result, personal_rows=False))


def test_no_source_is_named_in_the_answer_the_culprits_the_charts_or_the_alternatives():
    result = crowded(groups=2)
    full, bare = (content(render_report(result, personal_rows=each)) for each in (True, False))
    planted = ["Okonkwo", "Eastside", "2024-04", "smith"]
    assert [part for part in planted if part in full] == planted
    assert [part for part in planted if part in bare] == []
    assert "The 2 rows from a source that goes by “name” stand out: 11%" in bare
    assert "train without the rows of culprit 1." in bare
    assert answer(Scrubber(result).result())[-1] == answer(result)[-1]
    assert LEFT_OUT not in bare


def test_nor_is_an_officer_named_who_was_audited_as_a_group():
    table = from_frame(applicants().rename(columns={"sex": "loan officer"}))
    groups = (group("Okonkwo", "reference"), group("Lindqvist", "worse"))
    result = handmade(table, replace(CONFIG, protected="loan officer"), by_group=groups)
    assert "Lindqvist" in content(render_report(result))
    assert not re.search("Okonkwo|Lindqvist", content(render_report(result, personal_rows=False)))

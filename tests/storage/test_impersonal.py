"""The report without personal rows holds nothing that points to a person."""

import re
from dataclasses import dataclass, replace

from tests.presentation.handmade import COMPARISON, CONFIG, ROWS, applicants, figures, handmade
from tests.storage.helpers import content, decided
from whodunit_core.cautions import WeakModel, WildCells
from whodunit_core.figures import ColumnFinding, RowGroup
from whodunit_core.presentation import findings
from whodunit_core.presentation.cautions import words
from whodunit_core.reading.files import read_table
from whodunit_core.storage.decisions import WhatIf
from whodunit_core.storage.report import render_report
from whodunit_core.storage.report.impersonal import LEFT_OUT, Scrubber
from whodunit_core.table.preparation import prepare


def test_nothing_personal_reaches_the_page():
    frame = applicants(debt=["ask Sam", *(f"{row}.5" for row in range(1, ROWS))])
    table = read_table(
        f"Loans of Ms Okafor\n\n{frame.to_csv(index=False)}".encode(), "Lindqvist.csv"
    )
    cautions = (WeakModel(0.6, like_chance=False), WildCells("income", 12, row=31))
    result = handmade(
        table,
        cautions=cautions,
        warnings=(*map(words, cautions), "Ask Mr Dubois."),
        notices=prepare(table, CONFIG).notices,
        leaks=(ColumnFinding("job", "values", 0.99, "Every Nakamura is denied."),),
        groups=(
            RowGroup("name is Moreau", ("name",), 2, (3, 8), "suspicious", "Like Ito.", 0.9, 1),
        ),
    )
    review = (decided(("remove", [3], "Typed in twice.", "Haddad")), WhatIf(COMPARISON, (3,), ()))
    full = content(render_report(result, *review))
    bare = content(render_report(result, *review, personal_rows=False))

    private = ["Unlike its neighbours", "Typed in twice", "98765", "ask Sam", "customdata", "Row 1"]
    private += ["Okafor", "Lindqvist", "Dubois", "Moreau", "Like Ito", "Haddad"]
    private += ["row 31", "row 40"]
    assert [part for part in private if part in full] == private
    assert [part for part in private if part in bare] == []
    assert "Nakamura" not in bare
    public = [
        findings.recourse(result.summary),
        findings.suspects(result),
        words(cautions[0]),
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

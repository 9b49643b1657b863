from dataclasses import replace

import numpy as np
import pytest

from tests.table.loans import ROWS, as_table, loans, repeated
from whodunit_core.records.settings import AuditConfig, ColumnRule
from whodunit_core.table.inference import infer
from whodunit_core.table.traits import is_exposed

QUESTION = AuditConfig(label="outcome", favourable="approved")
YEARS = tuple(range(20, 50))
SHARES = tuple(np.linspace(0, 1, ROWS).round(2))


@pytest.mark.parametrize(
    ("name", "values", "trait"),
    [
        ("SEX", (1, 2), "sex"),
        ("applicantGender", ("x", "y"), "sex"),
        ("q7", ("Male", "Female"), "sex"),
        ("q8", ("F", "M"), "sex"),
        ("race_white", (0, 1), "race"),
        ("Black", (0, 1), "race"),
        ("q9", ("White", "Black", "Asian"), "race"),
        ("MARRIAGE", (1, 2, 3), "marital"),
        ("status", ("Never-married", "Divorced", "Widowed"), "marital"),
        ("role", ("Husband", "Own-child", "Not-in-family"), "family"),
        ("age_band", ("0-35", "35-55"), "age"),
        ("applicant_age", YEARS, "age"),
        ("birth_year", tuple(range(1950, 1980)), "age"),
        ("native-country", ("Peru", "Laos"), "origin"),
        ("wage", YEARS, None),
        ("account_age", YEARS, None),
        ("agePct65up", SHARES, None),
        ("pct_married", SHARES, None),
        ("PctForeignBorn", SHARES, None),
        ("foreign_currency", (0, 1), None),
        ("white_collar", (0, 1), None),
        ("paint", ("black", "white", "red"), None),
        ("dwelling", ("single family", "flat"), None),
        ("bank_relationship", ("new", "old"), None),
        ("size", ("S", "M", "L"), None),
    ],
)
def test_a_column_that_says_who_a_person_is_is_recognised(name, values, trait):
    frame = loans()[["income", "outcome"]].assign(**{name: repeated(*values)})
    found = infer(as_table(frame), QUESTION).personal
    assert [(each.column, each.trait) for each in found] == ([(name, trait)] if trait else [])


def test_such_columns_are_fixed_and_age_only_rises_unless_the_user_allows_more():
    table = as_table(loans(married=repeated("yes", "no")))
    config = AuditConfig(
        label="outcome",
        favourable="approved",
        allow_change="married",
        rules={"age": ColumnRule(weight=2)},
    )
    personal = infer(table, config).personal
    assert [each.column for each in personal if is_exposed(each, config)] == ["age", "sex"]
    careful = replace(config, immutable="sex", rules={"age": ColumnRule(direction="up")})
    assert not any(is_exposed(each, careful) for each in personal)

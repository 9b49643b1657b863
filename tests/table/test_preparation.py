import numpy as np
import pandas as pd
import pytest

from tests.table.loans import ROWS, as_csv, feature, loans, names, noticed, prepared, repeated
from whodunit_core.reading.limits import MAX_LEVELS
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import ColumnRule


def test_spellings_of_the_outcome_are_one_value_with_a_notice():
    outcome = repeated("Approved", "denied", "approved ", "denied", "APPROVED", "denied")
    result = prepared(loans(outcome=outcome), favourable=" aPProved")
    assert list(result.dataset.labels) == repeated(True, False)
    assert noticed(result, "'APPROVED'", "one value")


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        (("1.0", "0.0"), "1"),
        (("1", "0"), "1.0"),
        (("1,0", "0,0"), "1"),
        ((">50K", "<=50K"), ">50k"),
    ],
)
def test_the_favourable_value_matches_however_it_is_typed(cells, typed):
    result = prepared(as_csv(loans(outcome=repeated(*cells)), sep=";"), favourable=typed)
    assert list(result.dataset.labels) == repeated(True, False)


@pytest.mark.parametrize("blank", ["", " ", "?", "N/A"])
def test_a_row_with_no_outcome_is_left_out_and_counted(blank):
    result = prepared(loans(outcome=repeated("approved", "denied", blank)))
    assert list(result.unusable.index) == list(range(3, ROWS + 1, 3))
    assert set(result.unusable) == {"Left out as a row with no outcome."}
    assert list(result.dataset.row_numbers[:3]) == [1, 2, 4]
    assert noticed(result, "20 rows", "no outcome")


def test_several_values_can_be_favourable():
    frame = loans(outcome=repeated("pass", "merit", "None"))
    result = prepared(frame, favourable=("pass", "merit"))
    assert list(result.dataset.labels) == repeated(True, True, False)
    assert result.dataset.outcome_names == ("None", "merit or pass")
    assert noticed(result, "3 values")


@pytest.mark.parametrize(
    ("threshold", "favourable", "other"),
    [(">=30", 30, "<30"), ("> 30", 29, "<=30"), ("<30", 30, ">=30"), ("≤30,5", 31, ">30.5")],
)
def test_a_number_is_an_outcome_with_a_threshold(threshold, favourable, other):
    dataset = prepared(loans(outcome=range(ROWS)), favourable=threshold).dataset
    assert (dataset.labels.sum(), dataset.outcome_names[0]) == (favourable, other)


def test_a_rare_outcome_is_enough():
    frame = loans(5_000, outcome=repeated("approved", *["denied"] * 49, rows=5_000))
    assert prepared(frame).dataset.labels.sum() == 100


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"outcome": "approved"}, {}, "in 60 rows and unfavourable in 0"),
        ({"outcome": ["approved"] * 9 + ["denied"] * 51}, {}, "at least 10 of each"),
        ({"outcome": ""}, {}, "blank in every row"),
        ({}, {"favourable": "yes"}, "No row has 'yes'.*'approved', 'denied'"),
        ({}, {"favourable": ("approved", "typo")}, "No row has 'typo'"),
        ({}, {"label": "income"}, "threshold such as >="),
        ({}, {"label": "Outcom"}, "Did you mean 'outcome'"),
        ({}, {"protected": "zzz"}, "It has 'income', 'age'"),
        ({}, {"person": "zzz"}, "the person column"),
        ({}, {"ignore": "zzz"}, "to ignore"),
        ({}, {"immutable": "zzz"}, "immutable"),
        ({}, {"kinds": {"zzz": "id"}}, "with a kind"),
        ({}, {"decimal_marks": {"zzz": ","}}, "decimal mark"),
        ({}, {"rules": {"zzz": ColumnRule()}}, "with a rule"),
        ({}, {"protected": "outcome"}, "both the outcome and the protected"),
        ({}, {"rules": {"city": ColumnRule(direction="up")}}, "'city' is a category"),
        ({}, {"rules": {"city": ColumnRule(low=0)}}, "'city' is a category"),
        ({}, {"kinds": {"city": "number"}}, "'city' holds no numbers"),
        ({}, {"ignore": ("income", "age", "city")}, "No column is left"),
        ({"sex": "f"}, {}, "fewer than two values"),
        ({}, {"groups": "x"}, "Choose among 'm', 'f'"),
        ({}, {"groups": ("f", "F")}, "are one value"),
        ({}, {"cut": 3}, "A cut needs numbers"),
        ({}, {"protected": "age", "cut": 200}, "leaves one group empty"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(columns, settings, message):
    with pytest.raises(InputError, match=message):
        prepared(loans(**columns), **settings)


def test_the_protected_attribute_is_a_feature_only_on_request():
    assert names(prepared(loans()).dataset.context) == ["sex"]
    dataset = prepared(loans(), protected_is_feature=True).dataset
    assert ("sex" in names(dataset.features), dataset.context) == (True, ())


def test_ids_text_dates_and_constants_are_no_features():
    frame = loans(
        ref=[f"{i:05}" for i in range(ROWS)],
        remark=[f"Seen {i} times" for i in range(ROWS)],
        applied=pd.date_range("2024-01-01", periods=ROWS),
        country="DE",
        holder=repeated("ann", "bo", "cy"),
    )
    result = prepared(frame, ignore=("age", "ref"), person="holder")
    assert names(result.dataset.features) == ["city", "income"]
    assert names(result.dataset.context) == ["age", "applied", "sex"]
    assert result.dataset.context[1].levels == ("2024-01", "2024-02")
    np.testing.assert_array_equal(result.dataset.context_values[:, 0], frame.age)
    for name in ("remark", "applied", "country"):
        assert noticed(result, name, "not a feature")


def test_missing_numbers_stay_missing_and_are_counted():
    result = prepared(loans(age=repeated("30", "41", "", "?", "N/A", "inf")))
    np.testing.assert_array_equal(
        feature(result.dataset, "age")[1], repeated(30, 41, *[np.nan] * 4)
    )
    assert noticed(result, "40 in 'age'", "training rows")


def test_mostly_zero_columns_are_features():
    assert feature(prepared(loans(gain=[0] * 57 + [5, 9, 700])).dataset, "gain")[1].sum() == 714


def test_a_kind_can_be_changed():
    frame = loans(plan=repeated("10", "2", "1", "1.0"))
    assert not feature(prepared(frame).dataset, "plan")[0].is_category
    kinds = {"plan": "category", "age": "number", "income": "integer", "city": "text"}
    dataset = prepared(frame, kinds=kinds).dataset
    assert names(dataset.features) == ["age", "income", "plan"]
    assert feature(dataset, "plan")[0].levels == ("1", "2", "10")
    assert feature(dataset, "age")[0].decimals == 2
    np.testing.assert_array_equal(feature(dataset, "income")[1], frame.income.round())


def test_a_table_may_be_all_numbers_or_all_categories():
    assert not prepared(loans(), ignore="city").dataset.is_category.any()
    assert prepared(loans(), ignore=("age", "income")).dataset.is_category.all()


def test_rare_levels_are_pooled_and_blanks_get_a_level():
    towns = ["Bern"] * 500 + [""] * 100 + [f"town {i}" for i in range(1_200)] * 2
    frame = loans(len(towns), town=towns)
    assert "town" not in names(prepared(frame).dataset.features)
    result = prepared(frame, kinds={"town": "category"})
    town, values = feature(result.dataset, "town")
    assert len(town.levels) == MAX_LEVELS
    assert [town.levels[i] for i in town.placeholders] == ["(other)", "(blank)"]
    assert [town.show(values[i]) for i in (0, 500, -1)] == ["Bern", "(blank)", "(other)"]
    assert noticed(result, "'town'", "1,143 rarest")


def test_row_order_changes_no_level_or_value():
    frame = loans(400, town=[f"{'tT'[i % 2]}own {i // 4}" for i in range(400)])
    forward, backward = prepared(frame).dataset, prepared(frame[::-1]).dataset
    assert forward.features == backward.features
    np.testing.assert_array_equal(forward.values, backward.values[::-1])


def test_rows_that_name_nobody_are_different_people():
    persons = prepared(loans(who=repeated("A1", "a1 ", "", "N/A")), person="who").dataset.persons
    assert persons[0] == persons[1] == persons[4]
    assert len(set(persons)) == 1 + ROWS // 2

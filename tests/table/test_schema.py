import io

import numpy as np
import pandas as pd
import pytest

from tests.table.loans import ROWS, as_csv, as_table, loans, names, prepared, repeated
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.table.preparation import prepare

QUESTION = AuditConfig(label="outcome", favourable="approved", protected="sex")


def mixed():
    return loans(
        debt=repeated(1.5, np.nan, 20.0),
        owner=repeated(True, False),
        insured=repeated(True, None, False),
        zip_code=repeated(1010, 2020, 3030),
        job=repeated(" clerk", " ?", " nurse", "NA"),
    )


def typed():
    return mixed().assign(
        age=lambda frame: frame["age"].astype("int8"),
        income=lambda frame: frame["income"].astype("float32"),
        loans=pd.array(repeated(1, None, 7, 12), "Int64"),
        grade=pd.Categorical(repeated("b", None, "a"), ["c", "b", "a"], ordered=True),
        note=pd.Series(repeated("x", "y"), dtype=object),
    )


def assert_round_trip(dataset, expected):
    frame = dataset.schema.frame(dataset.values)
    pd.testing.assert_frame_equal(frame, expected)
    np.testing.assert_array_equal(dataset.schema.values(frame), dataset.values)


def test_a_file_gives_the_frame_that_read_csv_gives():
    text = as_csv(mixed().rename(columns={"age": " age"}))
    expected = pd.read_csv(io.StringIO(text)).drop(columns=["sex", "outcome"])
    assert_round_trip(prepared(text).dataset, expected)


def test_a_dataframe_keeps_its_own_labels_and_types():
    frame = typed().rename(columns={"age": 7})
    assert_round_trip(prepared(frame).dataset, frame.drop(columns=["sex", "outcome"]))


@pytest.mark.parametrize("as_file", [False, True])
def test_a_models_own_columns_are_the_features_whatever_they_hold(as_file):
    rows = 400
    frame = loans(
        rows,
        id=np.arange(rows) + 100_000,
        day=pd.date_range("2024-01-01", periods=rows),
        comment=[f"seen by clerk {i}" for i in range(rows)],
        country="UK",
        rate=2.5,
        town=[f"town {i % 90}" for i in range(rows)],
        plan=repeated("Gold", "gold ", "", "?", rows=rows),
    )
    wanted = ["town", "sex", "day", "id", "income", "comment", "country", "rate", "plan"]
    table = as_table(as_csv(frame) if as_file else frame)
    result = prepare(table, QUESTION, wanted)
    dataset = result.dataset
    assert_round_trip(
        dataset, (pd.read_csv(io.StringIO(as_csv(frame))) if as_file else frame)[wanted]
    )
    fixed = [feature for feature in dataset.features if feature.fixed]
    assert names(fixed) == ["day", "id", "comment", "country", "rate"]
    assert dataset.schema.texts(dataset.values)["day"][0] == "2024-01-01"
    assert prepare(table, result.config).dataset.features == dataset.features


def test_a_model_that_was_fitted_on_numbers_as_strings_gets_those_strings():
    frame = loans(100, term=repeated("36", "60", "12", rows=100))
    frame["pay"] = frame["income"].map("${:,.2f}".format)
    frame["age"] = frame["age"].astype(object)
    dataset = prepare(as_table(frame), QUESTION, ["term", "pay", "age"]).dataset
    assert_round_trip(dataset, frame[["term", "pay"]].assign(age=frame["age"].astype(float)))
    assert [each.fixed for each in dataset.features] == [False, True, False]


@pytest.mark.parametrize(("wanted", "message"), [("incme", "Did you mean"), ("outcome", "both")])
def test_a_model_that_wants_other_columns_is_refused(wanted, message):
    with pytest.raises(InputError, match=message):
        prepare(as_table(loans()), QUESTION, ["age", wanted])


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        (("yes", "no", "Yes ", "yes"), ["yes", "no", "yes"]),
        ((1, 0), [1, 0, 1]),
        ((True, False), None),
    ],
)
def test_the_outcome_keeps_its_own_type(cells, typed):
    dataset = prepared(as_csv(loans(outcome=repeated(*cells))), favourable=cells[0]).dataset
    expected = pd.Series(typed or [True, False, True]).to_numpy()
    np.testing.assert_array_equal(dataset.take(np.arange(3)).outcomes, expected, strict=True)


def test_a_fraction_is_not_cut_to_fit_a_whole_number_type():
    dataset = prepared(typed()).dataset
    frame = dataset.schema.frame(dataset.values + 0.5 * ~dataset.is_category)
    assert (frame["age"] % 1 == 0.5).sum() == ROWS
    assert frame["loans"][0] == 1.5


def test_a_category_that_the_table_lacks_has_no_value():
    dataset = prepared(loans()).dataset
    frame = dataset.schema.frame(dataset.values[:2]).assign(city=["Köln", "Oslo"])
    np.testing.assert_array_equal(dataset.schema.values(frame)[:, 1], [0, np.nan])

import datetime

import numpy as np
import pandas as pd
import pytest

from tests.reading.saving import sas_transport, spss, stata, stata_by_readstat
from tests.table.loans import as_table, loans, noticed, repeated
from whodunit_core.reading import limits
from whodunit_core.reading.files import read_table
from whodunit_core.records.errors import InputError
from whodunit_core.table.columns import column_numbers, describe_columns

labelling = pytest.mark.parametrize(
    ("save", "option"), [(stata, "value_labels"), (spss, "variable_value_labels")]
)
SAS_APRIL = (datetime.date(2024, 4, 1) - datetime.date(1960, 1, 1)).days
SPSS_APRIL = (datetime.date(2024, 4, 1) - datetime.date(1582, 10, 14)).days * 86_400


def test_an_arff_file_declares_its_kinds():
    head = "@relation r\n@attribute job {1, 2}\n@attribute 'the date' date 'yyyy-MM-dd'\n"
    body = "@attribute note string\n@data\n1, 2024-01-05, 'a, b'\n?, 2024-02-05, c\n2, ?, c\n"
    job, date, note = describe_columns(as_table(head + body))
    assert (job.kind, job.missing, date.kind, note.distinct) == ("category", 1, "date", 2)


@pytest.mark.parametrize(
    ("save", "option"), [(stata, "value_labels"), (spss, "variable_value_labels")]
)
def test_labels_make_a_category_only_if_every_value_has_one(save, option):
    frame = pd.DataFrame({"job": repeated(1, 2), "age": [*range(20, 49), 99] * 2})
    labels = {"job": {1: "clerk", 2: "nurse"}, "age": {99: "refused"}}
    job, age = describe_columns(as_table(save(frame, **{option: labels})))
    assert (job.kind, job.commonest) == ("category", (("clerk", 30), ("nurse", 30)))
    assert (age.kind, age.missing) == ("integer", 2)


@labelling
@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0, 0, 0, 1, 2, 7], {0: "None"}),
        ([18, 40, 61, 99], {99: "99 or older"}),
        ([0, 2, 5, 8, 9], {0: "Worst", 9: "Best"}),
        ([-2, -1, 0, 1, 2], {-2: "Against", 0: "Neither", 2: "For"}),
    ],
)
def test_numbers_of_which_a_few_have_labels_stay_numbers(save, option, values, labels):
    table = as_table(save(pd.DataFrame({"x": values, "y": 1}), **{option: {"x": labels}}))
    assert describe_columns(table)[0].kind == "integer"
    assert list(column_numbers(table, "x")) == values
    assert noticed(table, "'x'", "labels")


@labelling
def test_codes_that_share_a_label_are_one_value_and_a_stray_code_is_its_own(save, option):
    labels = {"job": {1: "clerk", 2: "other", 3: "other"}}
    table = as_table(save(pd.DataFrame({"job": [1, 2, 3, 4], "y": 1}), **{option: labels}))
    assert list(table.cells["job"]) == ["clerk", "other", "other", "4"]


@pytest.mark.parametrize("version", [114, 117])
@pytest.mark.parametrize(("text", "encoding"), [("Łódź", "cp1250"), ("서울", "euc_kr")])
def test_an_old_stata_file_is_read_in_the_encoding_that_is_given(version, text, encoding):
    typed = text.encode(encoding).decode("latin-1")
    frame = pd.DataFrame({"city": [typed], "branch": pd.Categorical([typed])})
    table = read_table(stata(frame, version=version), "a.dta", encoding=encoding)
    assert table.cells.loc[1].tolist() == [text, text]


def test_stata_text_that_is_not_western_asks_for_its_encoding():
    with pytest.raises(InputError, match="--encoding"):
        as_table(stata(loans(city="с".encode().decode("latin-1"))))  # noqa: RUF001


def test_a_stata_float_keeps_its_own_digits():
    table = as_table(stata(pd.DataFrame({"rate": np.float32([0.1, np.nan]), "y": 1})))
    assert list(table.cells["rate"]) == ["0.1", ""]


def test_long_stata_strings_are_read_in_parts_up_to_the_limit(monkeypatch):
    frame = loans(note=["x" * 3_000, *repeated("a", "b")[1:]])
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    assert list(as_table(stata(frame, version=118)).cells["note"]) == list(frame["note"])
    with pytest.raises(InputError, match="unpacks to more than"):
        as_table(stata(loans(note="x" * 3_000), version=118))


@pytest.mark.parametrize(
    ("save", "shown", "number", "expected"),
    [
        (sas_transport, "MONYY7.", SAS_APRIL, "2024-04-01"),
        (sas_transport, "YYQ6.", SAS_APRIL, "2024-04-01"),
        (sas_transport, "DATETIME20.", SAS_APRIL * 86_400 + 90, "2024-04-01 00:01:30"),
        (sas_transport, "TIME8.", 30 * 3_600, "30"),
        (sas_transport, "TIME8.", 9.5 * 3_600, "09:30:00"),
        (sas_transport, "YEARSFMT.", 7, "7"),
        (spss, "MOYR8", SPSS_APRIL, "2024-04-01"),
        (spss, "QYR8", SPSS_APRIL, "2024-04-01"),
        (spss, "EDATE10", SPSS_APRIL, "2024-04-01"),
        (spss, "TIME8", 30 * 3_600, "30"),
        (stata_by_readstat, "%tdDD/NN/CCYY", SAS_APRIL, "2024-04-01"),
        (stata_by_readstat, "%tc", SAS_APRIL * 86_400_000, "2024-04-01"),
        (stata_by_readstat, "%tw", 64 * 52, "2024-01-01"),
        (stata_by_readstat, "%tm", 64 * 12 + 3, "2024-04-01"),
        (stata_by_readstat, "%tq", 64 * 4 + 1, "2024-04-01"),
        (stata_by_readstat, "%ty", 2024, "2024-01-01"),
    ],
)
def test_a_number_that_is_shown_as_a_time_is_that_time(save, shown, number, expected):
    frame = pd.DataFrame({"x": [number, np.nan], "y": 1.0})
    table = as_table(save(frame, variable_format={"x": shown}))
    assert list(table.cells["x"]) == [expected, ""]
    assert (describe_columns(table)[0].kind == "date") == expected.startswith("2024")
    assert noticed(table, "durations", "hours") == (expected == "30")


@pytest.mark.parametrize(("header", "record"), [(61, 60), (2 * 10**9, 60), (-1, 61)])
def test_an_spss_file_that_declares_more_rows_than_it_holds_is_refused(header, record):
    data = bytearray(spss(loans()))
    at = data.index(np.int32([7, 16, 8, 2]).tobytes()) + 24
    data[80:84], data[at : at + 8] = np.int32(header).tobytes(), np.int64(record).tobytes()
    with pytest.raises(InputError, match=r"rows.*cut short"):
        as_table(bytes(data))


def test_arff_may_hold_tabs_comments_and_weights():
    table = as_table(
        "@relation\tr % made up\n@attribute\tage\tnumeric\t% years\n"
        "@attribute rate {5%, 'a %\tb'} % it's a band\n@data % rows\n"
        "30\t5%\n% a remark\n40 , 'a %\tb', {2.5} % it's heavy\n{0 50, 1 5%},{3}\n?,5%\n"
    )
    assert table.cells.to_dict("list") == {
        "age": ["30", "40", "50", ""],
        "rate": ["5%", "a %\tb", "5%", "5%"],
        "sample_weight": ["1", "2.5", "3", "1"],
    }
    assert noticed(table, "'sample_weight'", "not applied")

import numpy as np
import pandas as pd
import pytest

from tests.table.loans import as_table, loans, names, noticed, prepared, repeated
from whodunit_core import AuditConfig
from whodunit_core.reading.files import from_frame
from whodunit_core.records.errors import InputError
from whodunit_core.table.dataset import NO_GROUP
from whodunit_core.table.preparation import prepare


def sizes(dataset):
    groups = dataset.protected
    return dict(zip(groups.names, np.bincount(groups.members).tolist(), strict=True))


@pytest.mark.parametrize(
    ("cells", "groups", "expected_names", "members"),
    [
        (("f", "m", "m"), (), ("m", "f"), (1, 0, 0)),
        (("m", "f"), (), ("f", "m"), (1, 0)),
        (("f", "m", "m"), "F", ("f", "m"), (0, 1, 1)),
        (("a", "b", "b", "c", ""), (), ("b", "not b"), (1, 0, 0, 1, NO_GROUP)),
        (("a", "b", "b", "c"), ("c", "a"), ("c", "a"), (1, NO_GROUP, NO_GROUP, 0)),
        (("1.0", "2.0", "2"), "1", ("sex = 1", "sex = 2"), (0, 1, 1)),
    ],
)
def test_groups_by_value(cells, groups, expected_names, members):
    dataset = prepared(loans(sex=repeated(*cells)), groups=groups).dataset
    assert dataset.side_names == expected_names
    assert list(dataset.sides) == repeated(*members)


def test_the_default_among_three_groups_is_stated():
    result = prepared(loans(sex=repeated("a", "b", "b", "c", "")))
    assert noticed(result, "reference group, 'b'")
    assert noticed(result, "12 rows in neither 'b' nor 'not b'")


def test_a_number_is_split_at_its_median_or_at_the_cut():
    table = as_table(loans(age=[*np.repeat(np.arange(20, 49), 2), 49, None]))
    result = prepared(table, protected="age")
    assert result.dataset.side_names == ("age ≤ 34", "age > 34")
    assert list(result.dataset.sides) == [0] * 30 + [1] * 29 + [NO_GROUP]
    assert noticed(result, "median", "34")
    assert (prepared(table, protected="age", cut=25).dataset.sides == 0).sum() == 12


def test_a_median_at_the_top_still_gives_two_groups():
    dataset = prepared(loans(age=[*range(20), *[65] * 40]), protected="age").dataset
    assert np.bincount(dataset.sides).tolist() == [20, 40]


def test_every_value_is_a_group_and_the_largest_is_the_reference():
    table = as_table(loans(sex=repeated("a", "b", "b", "b", "c", "c")))
    dataset = prepared(table).dataset
    assert (sizes(dataset), dataset.protected.reference) == ({"b": 30, "c": 20, "a": 10}, 0)
    chosen = prepared(table, reference="A").dataset
    assert (chosen.protected.reference, chosen.side_names) == (2, ("a", "not a"))


def test_blanks_and_na_are_a_group_of_their_own_on_neither_side():
    table = as_table(loans(sex=repeated("f", "f", "m", "NA", "", "n/a")))
    result = prepared(table)
    assert sizes(result.dataset) == {"f": 20, "m": 10, "not given": 30}
    assert (result.dataset.side_names, result.dataset.protected.reference) == (("f", "m"), 0)
    assert noticed(result, "30 rows", "'not given'")
    assert prepared(table, groups=("not given", "f")).dataset.side_names == ("not given", "f")
    assert prepared(table, edition=1).dataset.side_names == ("f", "not f")


def test_na_is_a_value_once_the_user_names_it():
    dataset = prepared(loans(sex=repeated("EU", "EU", "NA")), reference="NA").dataset
    assert sizes(dataset) == {"EU": 40, "NA": 20}


def test_a_number_is_reported_in_quartiles_or_in_the_bands_given():
    table = as_table(loans(age=np.repeat(range(20, 80, 3), 3)))
    assert list(sizes(prepared(table, protected="age").dataset).values()) == [15] * 4
    assert prepared(table, protected="age", groups=77).dataset.side_names[1] == "age ≠ 77"
    banded = prepared(table, protected="age", bands=(60, 25), groups=("age<=25", "age > 60"))
    assert sizes(banded.dataset) == {"age ≤ 25": 6, "25 < age ≤ 60": 36, "age > 60": 18}
    assert np.bincount(banded.dataset.sides + 1).tolist() == [36, 6, 18]


def test_a_crossing_divides_each_group_and_is_no_feature():
    table = as_table(loans(sex=repeated("f", "m", "m"), race=["x"] * 30 + ["y"] * 27 + [""] * 3))
    dataset = prepared(table, crossed_with="race", groups="f").dataset
    assert sizes(dataset) == {"m, x": 20, "m, y": 18, "f, x": 10, "f, y": 9, "not given": 3}
    assert np.bincount(dataset.sides + 1).tolist() == [3, 19, 38]
    assert "race" not in names(dataset.features)
    pair = prepared(table, crossed_with="race", groups=("F, Y", "m, x")).dataset
    assert np.bincount(pair.sides + 1).tolist() == [31, 9, 20]


@pytest.mark.parametrize(
    "settings",
    [
        {"protected": "age"},
        {"protected": "age", "crossed_with": "sex"},
        {"protected": "grade", "crossed_with": "age"},
        {"protected": "grade"},
    ],
)
def test_each_groups_own_name_chooses_it_for_the_contrast(settings):
    table = as_table(loans(grade=repeated("1", "2", "2", "3", "")))
    groups = prepared(table, **settings).dataset.protected
    for place in set(range(len(groups.names))) - {groups.reference}:
        wanted = groups.against_reference(place)
        assert prepared(table, groups=wanted.names, **settings).dataset.protected.contrast == wanted


def test_rare_values_are_pooled_unless_named():
    table = as_table(loans(sex=[f"v{min(row, 29):02}" for row in range(60)]))
    assert sizes(prepared(table).dataset)["other values"] == 11
    assert sizes(prepared(table, groups="v28").dataset)["v28"] == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"reference": "x"}, "No usable row has 'x'"),
        ({"bands": 3}, "needs numbers"),
        ({"crossed_with": "nothing"}, "no column 'nothing'"),
        ({"crossed_with": ("a", "b")}, "the limit is 40"),
    ],
)
def test_groups_that_cannot_be_made_are_refused(settings, words):
    frame = loans(a=[f"a{row % 7}" for row in range(60)], b=[f"b{row % 5}" for row in range(60)])
    with pytest.raises(InputError, match=words):
        prepared(frame, **settings)


def test_every_protected_attribute_is_kept_from_the_model_and_the_last_is_traced():
    frame = pd.DataFrame({"race": [*"aabc"] * 10, "sex": [*"fm"] * 20, "y": [0, 1, 1, 0] * 10})
    config = AuditConfig(label="y", favourable=1, protected=["race", "sex"], reference="m")
    dataset = prepare(from_frame(frame.assign(income=np.arange(40) % 7)), config).dataset
    assert (config.protected, config.also_protected) == ("sex", ("race",))
    assert dataset.schema.columns == ("income",)
    assert [each.names[each.reference] for each in dataset.attributes] == ["m", "a"]
    with pytest.raises(InputError, match="'y' has another role"):
        AuditConfig(label="y", favourable=1, protected=["y", "sex"])

import pandas as pd
import pytest

from tests.table.loans import loans, prepared, repeated
from whodunit_core import ColumnRule, InputError
from whodunit_core.recourse.constraints import rule_of
from whodunit_core.table.orders import not_given
from whodunit_core.table.traits import names_an_age


def order_of(cells, **settings):
    found = prepared(loans(x=cells), **settings).inferred.orders
    return next((each for each in found if each.column == "x"), None)


@pytest.mark.parametrize(
    ("levels", "codes"),
    [
        (("<25", "25-34", "35-44", ">74"), ("8888",)),
        (("<20%", "20%-<30%", "30%-<36%", "36", "37", "50%-60%", ">60%"), ("Exempt",)),
        (("0", "1", "2", "3+"), ()),
        (("< 1 year", "1 year", "2 years", "10+ years"), ("n/a",)),
        (("Under $10,000", "$10,000 to $24,999", "$25k or more"), ("Prefer not to say",)),
        (("(-inf, -0.5]", "(-0.5, 2.0]", "(2.0, 100.0]", "(100.0, inf]"), ()),
        (("... < 100 DM", "100 <= ... < 500 DM", "... >= 500 DM"), ("no account",)),
        (("1 primary", "2 secondary", "3 bachelor"), ("9 unknown",)),
    ],
)
def test_an_order_is_read_from_bands_and_numbered_labels(levels, codes):
    order = order_of(repeated(*codes, *levels[::-1]))
    assert (order.levels, order.codes) == (levels, codes)
    assert sorted(set(order.places)) == list(order.places)


@pytest.mark.parametrize(
    "levels",
    [
        ("own", "rent", "other"),
        ("A11", "A12", "A13"),
        ("10-20", "15-30", "25-40"),
        ("12 High Street", "3 Mill Lane", "40 Park Road"),
        ("7th-8th", "9th", "HS-grad", "Masters"),
    ],
)
def test_no_order_is_invented(levels):
    assert order_of(repeated(*levels)) is None


def test_a_band_lies_at_its_middle():
    assert order_of(repeated("<20", "20-30", "36", "40-50", ">60")).places == (15, 25, 36, 45, 65)


def test_an_order_comes_from_pandas_or_the_user_and_can_be_dropped():
    levels = ("low", "mid, or so", "high")
    cells = pd.Categorical(repeated(*levels), levels, ordered=True)
    assert order_of(cells).levels == levels
    assert order_of(cells.as_unordered()) is None
    assert order_of(cells, orders={"x": ()}) is None
    assert order_of(cells, edition=2) is None
    given = order_of(cells, orders={"x": ["HIGH", "mid", " or so"]}, edition=2)
    assert (given.levels, given.codes) == (("high", "mid, or so"), ("low",))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"orders": {"x": ("1-2", "5-6")}}, "no value '5-6'"),
        ({"orders": {"x": ("1-2", "1-2")}}, "each named once"),
        ({"orders": {"income": ("1", "2")}}, "'income' is not a category"),
        ({"orders": {"y": ()}}, "no column 'y'"),
        ({"rules": {"x": ColumnRule(max_change="20%")}}, "a number of steps"),
        ({"rules": {"city": ColumnRule(direction="up")}}, "Give its values an order"),
    ],
)
def test_an_order_that_cannot_be_used_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        order_of(repeated("1-2", "3-4"), **settings)


def test_values_that_say_nothing_are_told_from_those_that_do():
    silent = ["Unknown", "Race Not Available", "N/A", "8888", "not_given"]
    assert not_given([*silent, "none", "other", "Not married", "2"]) == (0, 1, 2, 3, 4)
    assert not_given(["98", "99", "100"]) == ()


def test_an_age_is_a_persons_by_the_nearest_noun():
    people = ["age_at_loan", "loan_applicant_age", "credit_card_holder_age", "age_of_borrower"]
    things = ["loan_age", "customer_account_age", "age_of_oldest_account", "car_age_at_purchase"]
    assert [name for name in people + things if names_an_age(name)] == people


@pytest.mark.parametrize(
    ("settings", "direction"),
    [
        ({}, "up"),
        ({"allow_change": "age"}, "any"),
        ({"immutable": "age"}, "fixed"),
        ({"edition": 2}, "any"),
    ],
)
def test_an_age_in_numbers_only_rises_unless_the_user_says_otherwise(settings, direction):
    found = prepared(loans(account_age=repeated(*range(30))), **settings)
    ways = {each.name: rule_of(each, found.config).direction for each in found.dataset.features}
    assert (ways["age"], ways["account_age"]) == (direction, "any")

import numpy as np
import pandas as pd
import pytest

from tests.table.loans import as_table, loans, repeated
from whodunit_core.table.guessing import Guess, guess_roles


def guessed(header, *values):
    frame = loans().drop(columns="outcome").assign(**{header: repeated(*values)})
    guess = guess_roles(as_table(frame))
    assert guess.label == header
    return set(guess.favourable)


@pytest.mark.parametrize("value", ["Current", "Y", 1])
def test_an_outcome_with_one_value_is_not_passed_over(value):
    frame = loans().drop(columns="outcome").assign(loan_status=value, default=repeated("Y", "N"))
    assert guess_roles(as_table(frame)).label == "loan_status"


def test_roles_are_guessed():
    guess = guess_roles(as_table(loans(member=repeated("yes", "no"))))
    assert guess == Guess("outcome", ("approved",), "sex")


@pytest.mark.parametrize(
    "header", ["BAD", "default", "Churn", "deny", "is_fraud", "loanDefaulted", "not.fully.paid"]
)
def test_the_favourable_value_of_a_bad_event_is_no(header):
    assert guessed(header, 1, 0, 0) == {"0"}
    assert guessed(header, "yes", "no") == {"no"}


@pytest.mark.parametrize("header", ["approved", "no_default", "target"])
def test_the_favourable_value_is_otherwise_yes(header):
    assert guessed(header, 1, 0, 0) == {"1"}


@pytest.mark.parametrize(
    ("good", "others"),
    [
        (["Pass", "Distinction"], ["Fail", "Withdrawn"]),
        (["Approved", "Approved with conditions"], ["Not approved", "Pending approval"]),
        (["Fully Paid"], ["Charged Off"]),
        (["stayed"], ["churned", "unknown"]),
        (["yes"], ["no", "withdrawn"]),
    ],
)
def test_every_value_that_sounds_good_is_favourable(good, others):
    assert guessed("result", *good, *others) == set(good)


@pytest.mark.parametrize(("header", "value"), [("outcome", "approved"), ("approved", 1)])
def test_an_outcome_with_one_value_is_not_replaced_by_another_column(header, value):
    frame = loans().drop(columns="outcome").assign(**{header: value}, member=repeated("yes", "no"))
    assert guess_roles(as_table(frame)).label == header


def test_nothing_is_guessed_without_a_sign():
    assert guess_roles(as_table(pd.DataFrame(np.random.default_rng(0).random((30, 3))))) == Guess()

import numpy as np
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of, households
from whodunit_core.suspicion.rows.bad_cells.broken_links import find_breaks
from whodunit_core.suspicion.rows.bad_cells.outliers import find_outliers
from whodunit_core.suspicion.rows.bad_cells.record import DECIMAL_POINT, SWAP


def bad_cells(frame, **settings):
    """From row to its likely values by column, and the finding."""
    dataset = dataset_of(frame, **settings)
    outliers = find_outliers(dataset)
    return {
        row: ({dataset.features[at].name: value for at, value in found.expected.items()}, found)
        for row, found in (outliers | find_breaks(dataset, outliers)).items()
        if found.chance >= 0.5
    }


def mortgages():
    frame, rng = borrowers(), np.random.default_rng(2)
    price = rng.lognormal(12, 0.3, len(frame)).round(-2)
    loan = (price * rng.uniform(0.5, 0.95, len(frame))).round(-2)
    own_income = (frame["income"] * rng.uniform(0.5, 1, len(frame))).round(1)
    return frame.assign(price=price, loan=loan, ltv=(loan / price).round(3), own_income=own_income)


@pytest.mark.parametrize(
    ("column", "factor", "slip"),
    [
        ("savings", 10, DECIMAL_POINT),
        ("rent", 100, DECIMAL_POINT),
        ("tax", 0.1, DECIMAL_POINT),
        ("tax", 1 / 12, "years for months"),
        ("repayment", 2.54, "inches"),
    ],
)
def test_a_slipped_cell_is_named_with_the_value_that_it_had(column, factor, slip):
    frame = households()
    had = frame.at[7, column]
    frame.loc[7, column] = had * factor
    (row, (expected, found)), *others = bad_cells(frame).items()
    assert (row, others) == (7, [])
    assert expected == pytest.approx({column: had}, rel=1e-3)
    assert found.slip.startswith(slip)


def test_two_swapped_values_are_both_named():
    frame = households()
    had = frame.loc[7, ["rent", "savings"]].to_dict()
    frame.loc[7, ["rent", "savings"]] = had["savings"], had["rent"]
    expected, found = bad_cells(frame)[7]
    assert (expected, found.slip) == (had, SWAP)


@pytest.mark.parametrize("tail", ["normal", "lognormal", "pareto", "t", "zeros"])
def test_honest_long_tails_are_not_bad_cells(tail):
    rng, frame = np.random.default_rng(0), borrowers(3000)
    draw = {
        "normal": lambda: rng.normal(50, 12, 3000),
        "lognormal": lambda: rng.lognormal(8, 1.5, 3000),
        "pareto": lambda: 100 + 100 * rng.pareto(1.5, 3000),
        "t": lambda: 100 * rng.standard_t(3, 3000),
        "zeros": lambda: rng.exponential(900, 3000) * (rng.random(3000) < 0.2),
    }[tail]
    assert len(bad_cells(frame.assign(**{name: draw().round(1) for name in "xyz"}))) <= 3


def test_a_code_is_no_bad_cell():
    frame = households()
    frame.loc[:1, "rent"] = 99_999_999
    assert set(bad_cells(frame, codes={"rent": ()})) == {0, 1}
    assert not bad_cells(frame, codes={"rent": (99_999_999,)})


@pytest.mark.parametrize(("column", "factor"), [("ltv", 1.07), ("loan", 10), ("price", 0.1)])
def test_a_broken_formula_blames_the_cell_that_was_changed(column, factor):
    frame = mortgages()
    had = frame.at[7, column]
    frame.loc[7, column] = round(had * factor, 3)
    (row, (expected, found)), *others = bad_cells(frame).items()
    assert (row, others) == (7, [])
    assert expected == pytest.approx({column: had}, rel=2e-3)
    assert "ltv" in found.link


def test_a_broken_bound_is_a_bad_cell_unless_the_bound_is_what_is_wrong():
    frame = mortgages()
    frame.loc[7, "own_income"] = frame.at[7, "income"] + 3
    assert list(bad_cells(frame, links=("own_income <= income",))) == [7]
    dataset = dataset_of(mortgages(), links=("savings <= income",))
    assert dataset.schema.breaks(dataset.values).any()
    assert not find_breaks(dataset, {})

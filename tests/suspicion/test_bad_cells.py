import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of, households, score
from whodunit_core.suspicion.causes.bad_cells import find_breaks
from whodunit_core.suspicion.misspellings import misspelt
from whodunit_core.suspicion.outliers import DECIMAL_POINT, SWAP, find_outliers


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


@pytest.mark.parametrize(("column", "factor"), [("tax", 1 / 30), ("repayment", 2.54)])
def test_no_unit_is_guessed(column, factor):
    frame = households()
    had = frame.at[7, column]
    frame.loc[7, column] = round(had * factor, 2)
    expected, found = bad_cells(frame)[7]
    assert (expected, found.slip) == (pytest.approx({column: had}, rel=0.15), "")


def test_no_decimal_point_is_blamed_where_any_would_fit_or_the_value_could_not_be_typed():
    frame = households()
    frame["gift"] = np.random.default_rng(0).lognormal(5, 0.8, len(frame)).round(2)
    frame.loc[7, "gift"], frame.loc[8, "rent"] = 150_000_000, 91_350
    assert {row: found.slip for row, (_, found) in bad_cells(frame).items()} == {7: "", 8: ""}


def test_category_codes_have_no_scale():
    frame, rng = borrowers(), np.random.default_rng(0)
    frame["race"], frame["job_code"] = rng.integers(3, 7, 600), rng.integers(4000, 6000, 600)
    frame["children"] = frame["race"].sample(frac=1, random_state=0).to_numpy()
    frame.loc[:2, "race"], frame.loc[3, "job_code"], frame.loc[4, "children"] = (
        (41, 43, 44),
        110,
        60,
    )
    assert list(bad_cells(frame)) == [4]


def test_a_derived_cell_that_agrees_with_its_formula_is_not_blamed():
    frame = mortgages()
    frame.loc[7, "loan"] *= 100
    frame["ltv"] = (frame["loan"] / frame["price"]).round(3)
    assert {row: list(cells) for row, (cells, _) in bad_cells(frame).items()} == {7: ["loan"]}


def test_blank_dummies_are_no_bad_cell_but_two_that_are_set_are():
    frame = pd.get_dummies(borrowers(), columns=["job"], dtype=float)
    frame.loc[3, frame.columns.str.startswith("job")] = np.nan
    frame.loc[4, ["job_cook", "job_nurse"]] = 1
    assert list(bad_cells(frame)) == [4]


@pytest.mark.slow
def test_misspelt_categories_are_bad_cells_with_their_likely_spellings():
    frame = borrowers()
    typed = ["clxrk", "cok", "drivre", "nurrse", "snith", "driber", "driber"]
    frame.loc[:7, "job"] = [*typed, "pilot"]
    found = score(dataset_of(frame))
    assert np.flatnonzero(found.flag & (found.kind == "bad cell")).tolist() == [*range(7)]
    assert " ".join(found.expected[:7]) == "clerk cook driver nurse smith driver driver"
    assert "job = clxrk is rare, and may be a misspelling of clerk." in found.reason[0]


@pytest.mark.parametrize(
    ("common", "rare", "wrong"),
    [
        ("Iraq,Syria", "Iran", ""),
        ("Iraq,Mali,Ireland", "Iran,Bali,Peru,Chad,Iceland,Cuba,Togo,Fiji", ""),
        ("A11,A12,A13", "A14,A15,A16,A17,A111,A112,B11", ""),
        ("Grade A,Grade B", "Grade C,Grade D,Grade E,Grade A+,Grade B-", ""),
        ("employed,Northeast", "unemployed,Northwest", ""),
        ("mortgage,rent", "mortgaeg", "mortgaeg"),
        ("medical centre,private", "mxdical cxntre,privxte", "mxdical cxntre,privxte"),
    ],
)
def test_a_rare_but_real_value_is_no_misspelling(common, rare, wrong):
    counts = dict.fromkeys(common.split(","), 200) | dict.fromkeys(rare.split(","), 1)
    assert ",".join(misspelt(counts)) == wrong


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

import numpy as np
import pytest

from tests.table.loans import feature, loans, prepared
from whodunit_core.model.encoding import Encoder
from whodunit_core.records.column_facts import ColumnCodes
from whodunit_core.records.errors import InputError
from whodunit_core.table.codes import Suspected, find_codes, tame_range

ROWS = 600
AMOUNTS = {
    "income": lambda rng: rng.lognormal(10.5, 0.5, ROWS).round(-2),
    "months": lambda rng: rng.integers(0, 80, ROWS),
    "years": lambda rng: rng.integers(0, 30, ROWS),
    "visits": lambda rng: rng.poisson(2, ROWS),
    "score": lambda rng: rng.normal(680, 50, ROWS).round(),
    "balance": lambda rng: rng.normal(500, 900, ROWS).round(),
    "celsius": lambda rng: rng.normal(12, 5, ROWS).round(),
    "steps": lambda rng: rng.choice(np.arange(-2, 7), ROWS, p=[0.1, 0.3, 0.4] + [0.2 / 6] * 6),
}


def amounts(kind, *planted, share=0.05, seed=0):
    rng = np.random.default_rng(seed)
    cells = AMOUNTS[kind](rng).astype(float)
    for value in planted:
        cells[rng.random(ROWS) < share] = value
    return cells


@pytest.mark.parametrize(
    ("kind", "codes", "share"),
    [
        ("months", (-9, -8, -7), 0.05),
        ("months", (-1,), 0.6),
        ("visits", (-9,), 0.02),
        ("visits", (96, 98), 0.01),
        ("years", (999,), 0.9),
        ("years", (99,), 0.05),
        ("income", (-9, 99_999_999), 0.02),
        ("income", (3_652_431,), 0.1),
        ("score", (-1,), 0.05),
        ("balance", (-999_999,), 0.03),
    ],
)
def test_a_repeated_value_that_stands_apart_is_a_code(kind, codes, share):
    assert find_codes({kind: amounts(kind, *codes, share=share)}) == {kind: Suspected(codes)}


@pytest.mark.parametrize(("kind", "value"), [("score", 0), ("income", 5_000_000), ("years", 77)])
def test_a_far_zero_a_round_number_or_a_near_code_is_only_likely(kind, value):
    assert find_codes({kind: amounts(kind, value)}) == {kind: Suspected(likely=(value,))}


def test_a_far_spike_is_a_code_whatever_its_digits():
    terms = np.resize([120.0, 180, 240, 360, 360], ROWS)
    terms[:4] = 123_456.75
    assert find_codes({"term": terms}) == {"term": Suspected((123_456.75,))}
    assert find_codes({"term": terms}, spikes=False) == {}


def test_a_spike_that_the_amounts_do_not_run_up_to_is_likely_and_a_cap_is_not():
    caps = 0
    for seed in range(200):
        incomes = amounts("income", seed=seed)
        caps += bool(find_codes({"income": np.minimum(incomes, 87_654)}))
        coded = np.minimum(incomes, 70_000)
        coded[:20] = 87_654
        assert find_codes({"income": coded}) == {"income": Suspected(likely=(87_654,))}, seed
        long_tail = amounts("income", seed=seed) ** 2
        long_tail[:20] = 2 * long_tail.max() + 1
        caps += bool(find_codes({"income": long_tail}))
    assert caps == 0


def test_honest_zeros_caps_round_numbers_and_negatives_are_no_codes():
    for seed in range(20):
        columns = {kind: amounts(kind, seed=seed) for kind in AMOUNTS}
        columns |= {
            "zeros": amounts("income", 0, share=0.3, seed=seed),
            "rent": amounts("score", 0, share=0.3, seed=seed),
            "scale": amounts("months", seed=seed) // 5 - 3,
            "capped": np.minimum(columns["income"], 99_999),
            "floored": np.maximum(columns["balance"], -99),
            "round": amounts("income", 50_000, 100_000, seed=seed),
        }
        assert find_codes(columns) == {}, seed


def test_a_single_cell_is_a_code_if_other_columns_use_it():
    rare = amounts("visits")
    rare[0] = -9
    assert find_codes({"rare": rare}) == {}
    assert find_codes({"rare": rare, "months": amounts("months", -9)})["rare"] == Suspected((-9,))


def coded_loans():
    return loans(ROWS, late=amounts("months", -7, np.nan), score=amounts("score", 0))


def test_each_code_and_the_blank_is_an_input_and_none_counts_as_an_amount():
    frame = coded_loans()
    dataset = prepared(frame).dataset
    encoder, late = Encoder.of(dataset), dataset.schema.position_of("late")
    inputs = encoder.encode(dataset.values)[:, encoder.inputs_of(late)]
    np.testing.assert_array_equal(inputs[:, 1], frame["late"] == -7)
    np.testing.assert_array_equal(inputs[:, 2], frame["late"].isna())
    assert not inputs[inputs[:, 1:].any(1), 0].any()
    assert encoder.scale[late] == pytest.approx(frame["late"][frame["late"] >= 0].std(ddof=0))
    assert dataset.schema.frame(dataset.values)["late"].equals(frame["late"])


def test_the_user_sets_and_unsets_codes_and_the_settings_repeat_the_reading():
    frame = coded_loans()
    found = prepared(frame)
    rows = frame[["late", "score"]].isin({"late": [-7], "score": [0]}).sum()
    assert found.inferred.codes == (
        ColumnCodes("late", (-7,), rows["late"]),
        ColumnCodes("score", (0,), rows["score"], likely=(0,)),
    )
    assert found.config.codes == {"late": (-7,)}
    corrected = prepared(frame, codes={"late": (), "score": 0})
    assert corrected.inferred.codes == (ColumnCodes("score", (0,), rows["score"]),)
    assert feature(corrected.dataset, "late")[0].codes == ()
    assert feature(corrected.dataset, "score")[0].codes == (0,)


@pytest.mark.parametrize(
    ("codes", "message"), [({"lat": (1,)}, "Did you mean"), ({"late": ("x",)}, "must be numbers")]
)
def test_bad_codes_are_refused(codes, message):
    with pytest.raises(InputError, match=message):
        prepared(coded_loans(), codes=codes)


def test_a_wild_value_changes_neither_the_unit_of_cost_nor_the_range():
    incomes = amounts("income")
    clean = Encoder.of(prepared(loans(ROWS, income=incomes)[1:]).dataset)
    incomes[0] = 4_210_000
    dataset = prepared(loans(ROWS, income=incomes)).dataset
    wild, at = Encoder.of(dataset), dataset.schema.position_of("income")
    assert (wild.scale[at], wild.high[at]) == pytest.approx((clean.scale[at], clean.high[at]))
    assert np.abs(wild.encode(dataset.values)).max() < 10


@pytest.mark.parametrize(("widening", "wild"), [(1.05, False), (1.15, True), (1.45, True)])
def test_a_lone_far_value_is_wild_once_it_widens_the_spread_by_a_tenth(widening, wild):
    ordinary = np.linspace(-1, 1, 5_000)
    far = ordinary.std() * np.sqrt((widening**2 - 1) * len(ordinary))
    assert tame_range(np.append(ordinary, far)) == ((-1, 1) if wild else None)


def test_a_long_tail_or_a_rare_amount_among_zeros_is_not_wild():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        assert tame_range(rng.lognormal(8, 1, 2_000)) is None
        assert tame_range(rng.lognormal(8, 1, 2_000) * (rng.random(2_000) < 0.005)) is None

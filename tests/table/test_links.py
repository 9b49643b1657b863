import numpy as np
import pandas as pd
import pytest

from tests.table.loans import as_csv, as_table, feature, loans, names, prepared
from whodunit_core.records.errors import InputError
from whodunit_core.table.links import search, thresholds
from whodunit_core.table.links.link import evaluate, parse_link
from whodunit_core.table.links.search import find_links
from whodunit_core.table.preparation import prepare

ROWS = 500


def base(seed=0):
    rng = np.random.default_rng(seed)
    wealth = rng.normal(size=ROWS)
    return {
        "income": np.exp(10.5 + 0.4 * wealth + rng.normal(0, 0.2, ROWS)).round(-2),
        "debt": rng.lognormal(8.5, 0.7, ROWS).round(-1),
        "bonus": (rng.lognormal(8, 1, ROWS) * (rng.random(ROWS) < 0.2)).round(),
        "fee": rng.integers(10, 90, ROWS).astype(float),
        "term": rng.integers(6, 60, ROWS).astype(float),
        "height": rng.normal(1.7, 0.1, ROWS).round(2),
    }


def rules(amounts):
    return [str(link) for link in find_links(amounts, {})]


@pytest.mark.parametrize("spoiled", [0, 0.05])
@pytest.mark.parametrize(
    ("rule", "decimals"),
    [
        ("x = income + bonus", 0),
        ("total = income + debt + bonus + fee", 0),
        ("net = income - debt", 0),
        ("x = income / 12", 0),
        ("x = 0.3 * fee + 0.7 * term", 1),
        ("remaining = 2024 - term", 0),
        ("x = fee * term", 0),
        ("x = debt / income", 3),
        ("x = 100 * debt / income", 1),
        ("x = fee / height / height", 1),
    ],
)
def test_a_formula_is_found_to_its_rounding_and_with_exceptions(rule, decimals, spoiled):
    amounts = base()
    link = parse_link(rule, [*amounts, rule.split()[0]])
    cells = evaluate(link.right, amounts).round(decimals)
    rng = np.random.default_rng(1)
    cells = np.where(rng.random(ROWS) < spoiled, rng.permutation(cells), cells)
    cells[:20] = np.nan
    assert rules({link.left: cells, **amounts}) == [rule]


def test_wild_cells_hide_no_formula_among_many_columns():
    rng = np.random.default_rng(5)
    amounts = {f"n{i}": rng.normal(500, 50, ROWS).round() for i in range(20)} | base()
    amounts["total"] = amounts["income"] + amounts["debt"]
    amounts["debt"][0] = amounts["total"][1] = 1e7
    assert rules(amounts) == ["total = income + debt"]


def test_a_formula_can_take_a_derived_column():
    amounts = base()
    amounts["total"] = amounts["income"] + amounts["bonus"]
    amounts["dti"] = (amounts["debt"] / amounts["total"]).round(3)
    assert rules(amounts) == ["total = income + bonus", "dti = debt / total"]


def test_a_tight_bound_is_found_but_not_one_that_follows_or_is_never_near():
    amounts, rng = base(), np.random.default_rng(2)
    amounts["own"] = (amounts["income"] * np.minimum(1, rng.uniform(0.4, 1.6, ROWS))).round(-2)
    amounts["wages"] = (amounts["own"] * rng.uniform(0.6, 1, ROWS)).round(-2)
    amounts["wages"][0] = 1e6
    assert rules(amounts) == ["own <= income", "wages <= own"]


@pytest.mark.slow
def test_columns_that_are_merely_alike_have_no_link():
    for seed in range(4):
        amounts, rng = base(seed), np.random.default_rng(seed + 100)
        amounts["declared"] = (amounts["income"] * rng.normal(1, 0.02, ROWS)).round(-2)
        amounts["last_term"] = amounts["term"] + rng.choice([-1, 0, 0, 0, 0, 0, 0, 0, 0, 1], ROWS)
        amounts["late"] = rng.poisson(0.1, ROWS).astype(float)
        assert rules(amounts) == [], seed


def test_a_formula_takes_no_term_that_it_can_do_without():
    amounts = base()
    amounts["charge"] = (0.085 * amounts["debt"]).round()
    amounts["tax"] = (0.27 * amounts["income"] / 1000).round(1)
    assert sorted(rules(amounts)) == ["charge = 0.085 * debt", "tax = 0.00027 * income"]


def test_an_unrounded_ratio_is_the_derived_column():
    amounts = base()
    assert rules({"x": amounts["debt"] / amounts["income"], **amounts}) == ["x = debt / income"]


def test_counts_that_mostly_agree_and_skewed_columns_that_meet_near_zero_have_no_link():
    rng = np.random.default_rng(4)
    born = rng.poisson(3, ROWS).astype(float)
    games = np.ceil(rng.lognormal(2.5, 1.5, ROWS))
    walks = np.minimum(games, np.ceil(games * rng.uniform(0.1, 0.5, ROWS)))
    at_home = born + rng.choice([-1, 0, 1], ROWS, p=[0.04, 0.92, 0.04])
    assert rules({"born": born, "at_home": at_home, "games": games, "walks": walks}) == []


def with_dummies(spell=int, prefix="job", drop_first=False):
    frame = loans(ROWS)
    jobs = np.random.default_rng(3).choice(["clerk", "cook", "nurse"], ROWS)
    dummies = pd.get_dummies(jobs, prefix, "_" if prefix else "", drop_first=drop_first)
    return frame.join(dummies.map(spell)).assign(job_secure=np.resize([0, 1], ROWS)[::-1])


@pytest.mark.parametrize(
    ("spell", "prefix"), [(int, "job"), (bool, "role"), (lambda set_: "yes" if set_ else "no", "")]
)
@pytest.mark.parametrize("drop_first", [False, True])
def test_dummies_become_one_category_and_are_spread_out_again(spell, prefix, drop_first):
    frame = with_dummies(spell, prefix, drop_first)
    dataset = prepared(frame).dataset
    job = dataset.features[dataset.schema.position_of(dataset.schema.columns[3])]
    assert job.levels == (("cook", "nurse", "(none)") if drop_first else ("clerk", "cook", "nurse"))
    assert (job.placeholders, len(dataset.features)) == ((), 5)
    expected = frame.drop(columns=["sex", "outcome"])
    pd.testing.assert_frame_equal(dataset.schema.frame(dataset.values), expected)
    np.testing.assert_array_equal(dataset.schema.values(expected), dataset.values)
    assert dataset.schema.texts(dataset.values).iloc[:, 1:].equals(expected.iloc[:, 1:].astype(str))


def test_rows_that_break_a_link_are_known_and_keep_their_cells():
    frame = with_dummies().assign(months=lambda frame: 12 * frame["age"])
    frame.loc[4, ["job_clerk", "job_cook"]] = 1
    frame.loc[7, ["job_clerk", "job_cook", "job_nurse"]] = 0
    frame.loc[9, "months"] += 1
    result = prepared(frame)
    schema, values = result.dataset.schema, result.dataset.values
    assert np.argwhere(schema.breaks(values)).tolist() == [[4, 0], [7, 0], [9, 1]]
    assert [link.exceptions for link in result.inferred.links] == [2, 1]
    pd.testing.assert_frame_equal(schema.frame(values), frame.drop(columns=["sex", "outcome"]))


def linked_loans():
    frame = with_dummies().assign(**{"loan amount": base()["debt"]})
    return frame.assign(**{"loan amount / age": (frame["loan amount"] / frame["age"]).round(1)})


def test_the_settled_settings_prepare_the_same_dataset():
    table = as_table(as_csv(linked_loans()))
    first = prepared(as_csv(linked_loans()))
    assert first.config.links == (
        "one_of(job_clerk, job_cook, job_nurse)",
        "`loan amount / age` = `loan amount` / age",
    )
    again = prepare(table, first.config)
    assert (again.config, again.inferred) == (first.config, first.inferred)
    assert again.dataset.features == first.dataset.features


def test_the_user_drops_a_link_or_adds_their_own():
    frame = linked_loans()
    result = prepared(frame, drop_links=["job_cook"], links=["loan amount ≤ 30 × (income + 1)"])
    assert [link.rule for link in result.inferred.links] == [
        "`loan amount` <= 30 * (income + 1)",
        "`loan amount / age` = `loan amount` / age",
    ]
    assert (
        result.inferred.links[0].exceptions
        == (frame["loan amount"] > 30 * frame["income"] + 30).sum()
    )
    assert not feature(result.dataset, "job_cook")[0].is_category
    rule = result.inferred.links[1].rule
    assert len(prepared(frame, links=[rule], drop_links=[rule]).inferred.links) == 1
    idle = prepared(frame, links=[rule], ignore="age")
    assert (idle.inferred.idle_links, "job" in names(idle.dataset.features)) == ((rule,), True)


@pytest.mark.parametrize(
    ("links", "message"),
    [
        (["age = len(income)"], "cannot be read"),
        (["age = income.real"], "cannot be read"),
        (["age = 9 ** 9 ** 9 * income"], "cannot be read"),
        (["age = age + income"], "cannot be read"),
        (["age = income" + " + 1" * 5_000], "cannot be read"),
        (["age <= 1e999 * income"], "cannot be read"),
        ([""], "cannot be read"),
        (["age <= 65"], "two columns"),
        (["age = incme / 2"], "no column 'incme'"),
        (["age <= city"], "numbers, which 'city' is not"),
        (["one_of(age, job_cook)"], "which 'age' is not"),
        (["age = (income > 2)"], "no blank, which 'age' is not"),
        (["job_cook = (income > age)"], "cannot be read"),
        (["age = income / 2", "age = income / 3"], "a formula already"),
        (["age = income / 2", "income = 2 * age"], "from itself"),
    ],
)
def test_a_link_that_cannot_be_kept_is_refused(links, message):
    with pytest.raises(InputError, match=message):
        prepared(with_dummies(), links=links)


@pytest.mark.parametrize("spell", [int, bool, lambda set_: "Y" if set_ else "N"])
@pytest.mark.parametrize("test", ["fee > 42", "fee <= 42", "fee >= 50", "income < 40000"])
def test_a_flag_that_marks_a_threshold_is_a_formula(test, spell):
    frame = loans(ROWS).assign(**base())
    flag = frame.eval(test)
    flag[0] = not flag[0]
    result = prepared(frame.assign(flag=flag.map(spell)))
    assert [(each.rule, each.exceptions) for each in result.inferred.links] == [
        (f"flag = ({test})", 1)
    ]
    assert np.flatnonzero(result.dataset.schema.breaks(result.dataset.values)).tolist() == [0]
    stated = prepared(frame.assign(flag=flag.map(spell)), links=[f"flag = {test}"])
    assert stated.inferred == result.inferred


def test_a_flag_that_only_leans_on_a_number_is_no_threshold_and_release_2_found_none():
    frame = loans(ROWS).assign(**base())
    noise = np.random.default_rng(1).normal(0, 5, ROWS)
    assert not prepared(frame.assign(flag=frame["fee"] + noise > 50)).inferred.links
    assert not prepared(frame.assign(flag=frame["fee"] > 50), edition=2).inferred.links


def test_the_screens_lose_no_link_that_a_test_of_every_pair_finds(monkeypatch):
    amounts, rng = base(), np.random.default_rng(6)
    for name in ("income", "debt", "bonus", "fee"):
        for least in (0.1, 0.6, 0.9):
            part = (amounts[name] * rng.uniform(least, 1.1, ROWS).clip(max=1)).round()
            amounts[f"{name} {least}"] = np.where(rng.random(ROWS) < least / 2, np.nan, part)
    flags = {f"{name}?": 1.0 * (cells > np.nanmean(cells)) for name, cells in amounts.items()}
    found = find_links(amounts, {}, flags)
    assert sum(link.kind == "bound" for link in found) >= 4
    assert sum(bool(link.threshold) for link in found) == len(flags)
    assert search._may_overlap(np.array(list(amounts.values())))[3, :2].tolist() == [False] * 2

    monkeypatch.setattr(search, "_may_overlap", lambda cells: np.ones((len(cells),) * 2, bool))
    monkeypatch.setattr(thresholds, "SHORTLIST", len(amounts))
    monkeypatch.setattr(thresholds, "LEAST_APART", 0)
    assert find_links(amounts, {}, flags) == found


def test_two_codes_that_nearly_always_agree_are_not_one_column():
    seen = np.random.default_rng(0).integers(1, 4, 1000).astype(float)
    assert len(find_links({"sex_seen": seen, "race_seen": seen}, {})) == 1
    other = np.where(np.arange(1000) < 4, seen % 3 + 1, seen)
    assert not find_links({"sex_seen": seen, "race_seen": other}, {})

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tests.suspicion.borrowers import QUESTION, borrowers, dataset_of
from whodunit_core import InputError, audit, read_table
from whodunit_core.reading.files import from_frame
from whodunit_core.slices.peers import Applicants, Peers
from whodunit_core.slices.source_search import find_culprits
from whodunit_core.table.sources import guess_sources
from whodunit_dashboard.samples import SAMPLES

OTHER = {"approved": "denied", "denied": "approved"}


def book(rows=2000):
    """Branch Poor draws the lowest incomes, and decides like the others."""
    frame, rng = borrowers(rows), np.random.default_rng(1)
    poor = frame["income"] + rng.normal(0, 5, rows) < 40
    return frame.assign(
        branch=np.where(poor, "Poor", rng.choice(["East", "North", "South", "West"], rows)),
        decided=(np.datetime64("2024-01-01") + rng.integers(366, size=rows)).astype(str),
    )


def culprits_of(frame, **settings):
    return find_culprits(dataset_of(frame, **settings), 0)[0]


def decide(frame, where, outcome):
    return frame.assign(outcome=frame["outcome"].mask(frame.eval(where), outcome))


def test_sources_are_guessed_from_names_and_kinds():
    rows = np.arange(200)
    days = (np.datetime64("2024-01-01") + rows).astype(str)
    words = np.array(["a", "b"])[rows % 2]
    frame = pd.DataFrame(
        {"LoanOfficerID": rows % 70, "branch": rows % 5, "decided_by": words, "opened": days}
        | {"date_of_birth": days, "years_at_branch": rows % 9, "income_source": words}
        | {"office": rows % 2}
    )
    table = from_frame(frame)
    assert guess_sources(table) == ("LoanOfficerID", "branch", "decided_by", "opened")
    assert "branch" not in guess_sources(table, replace(QUESTION, protected="branch"))
    assert "branch" not in guess_sources(table, replace(QUESTION, score="branch", cut_off=2))


def test_sources_can_be_named_or_turned_off():
    frame = book(200)
    assert [each.name for each in dataset_of(frame, sources="job").sources] == ["job"]
    assert dataset_of(frame, sources=()).sources == ()
    with pytest.raises(InputError, match="named as a source"):
        dataset_of(frame, sources="brnch")
    with pytest.raises(InputError, match="cannot be a source"):
        dataset_of(frame, sources="outcome")


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_a_date_is_read_to_the_day(spelling):
    frame = book(200)
    typed = pd.to_datetime(frame["decided"]).dt.strftime(spelling)
    [date] = dataset_of(frame.assign(decided=typed), sources="decided").sources
    assert list(map(date.show, date.cells)) == list(frame["decided"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "outcome", "told"),
    [
        (
            "branch == 'East' and '2024-04' < decided < '2024-07'",
            "denied",
            ("branch East, April to June 2024", "stricter", None),
        ),
        ("decided > '2024-10-17'", "approved", ("decided after 2024-10-17", "lenient", None)),
        ("branch == 'West' and sex == 'f'", "denied", ("branch West", "one group", "sex = f")),
        ("branch == 'West' and job == 'cook'", "denied", ("branch West", "own rule", "job = cook")),
    ],
)
def test_a_planted_source_is_named_exactly_and_alone(where, outcome, told):
    frame = decide(book(), where, outcome)
    [found] = culprits_of(frame)
    assert (found.name, found.conduct, found.among) == told
    assert found.members == tuple(frame.query(where).index + 1)
    assert found.observed == (outcome == "approved")
    usual = (book().query(where)["outcome"] == "approved").mean()
    assert found.expected == pytest.approx(usual, abs=0.07)
    assert sum(band.rows for band in found.chart if band.inside) == len(found.members)


@pytest.mark.slow
def test_inverted_outcomes_are_told_from_a_harsh_policy_and_both_are_found():
    frame = decide(book(), "branch == 'North'", "denied").drop(columns="decided")
    frame = decide(frame, "branch == 'East'", frame["outcome"].map(OTHER))
    found = culprits_of(frame)
    told = {each.name: each.conduct for each in found}
    assert told == {"branch North": "stricter", "branch East": "inverted"}
    assert found[0].chart[0].label == "0% to 20%"


@pytest.mark.slow
def test_weak_applicants_a_shared_bias_and_a_date_that_follows_approval_are_innocent():
    frame = book()
    frame["sex"] = frame["sex"].mask((frame["branch"] == "East") & (frame.index % 4 > 0), "f")
    frame = decide(frame, "sex == 'f' and months > 30", "denied")
    frame["paid_out"] = frame["decided"].where(frame["outcome"] == "approved", "")
    found, search = find_culprits(dataset_of(frame), 0)
    assert (found, search.columns) == ((), ("branch", "decided"))
    assert search.missable_rows == round(200 * search.missable_rate) > 0


def test_a_coded_group_names_its_column_once():
    frame = book(200).assign(sex=np.arange(200) % 2)
    assert sorted(Applicants.of(dataset_of(frame), 0).protected[0].levels) == ["0", "1"]


def test_a_tiny_table_does_not_claim_that_little_could_be_missed():
    found, search = find_culprits(dataset_of(book(30)), 0)
    assert (found, search.missable_rows) == ((), None)


@pytest.mark.slow
def test_copies_of_one_surprising_row_are_one_draw():
    frame = book(1000)
    odd = frame.nlargest(1, "income").assign(outcome="denied")
    assert culprits_of(pd.concat([frame, *[odd] * 60], ignore_index=True)) == ()


@pytest.mark.slow
def test_new_rows_are_searched_against_what_the_old_ones_predict():
    frame = decide(book(), "branch == 'East' and index >= 1000", "denied")
    [found], search = find_culprits(dataset_of(frame), 0, new=frame.index.to_numpy() >= 1000)
    assert found.members == tuple(frame.query("branch == 'East' and index >= 1000").index + 1)
    assert search.rows == 1000


@pytest.mark.slow
def test_the_test_keeps_its_level_under_a_shrunken_model():
    frame, rng = book(600), np.random.default_rng(0)
    applicants, everyone = Applicants.of(dataset_of(frame), 0), np.ones(600, bool)
    chances = expit((frame["income"] - 50) / 6).to_numpy()
    poor, p_values = (frame["branch"] == "Poor").to_numpy(), []
    for _ in range(100):
        drawn = replace(applicants, labels=rng.random(600) < chances)
        peers = Peers(drawn, everyone, 0.5 * logit(chances))
        assert peers.residuals[poor].sum() < 0
        p_values.append(2 * np.exp(-peers.surprise(poor, everyone, np.ones(600))))
    assert np.mean(np.array(p_values) < 0.05) <= 0.05
    assert min(p_values) < 0.5


@pytest.mark.slow
def test_censored_months_are_told_once_as_a_range_with_no_end():
    frame = decide(book(800), "decided > '2024-09'", "denied").drop(columns="branch")
    summary = audit(
        frame, replace(QUESTION, model="logistic", effort="quick", verify=False)
    ).summary
    [source] = [each for each in summary.culprits if each.kind == "source"]
    assert source.name == "decided since September 2024"
    assert "suspicious" not in {group.kind for group in summary.groups}


@pytest.mark.slow
def test_repeats_of_a_few_rows_are_duplicates_and_no_batch():
    frame = borrowers(400)
    frame = pd.concat([frame, *[frame.nlargest(4, "rent")] * 8], ignore_index=True)
    result = audit(frame, replace(QUESTION, model="logistic", effort="quick", verify=False))
    assert (result.rows["kind"] == "duplicate").sum() >= 32
    assert "suspicious" not in {group.kind for group in result.summary.groups}


def sample_audit(key, **settings):
    sample = next(each for each in SAMPLES if each.key == key)
    config = replace(sample.config, model="logistic", effort="quick", folds=3, **settings)
    return audit(read_table(sample.path.read_bytes(), sample.path.name), config).summary


@pytest.mark.slow
def test_the_first_sample_names_its_branch():
    [source] = [e for e in sample_audit("branches", verify=False).culprits if e.kind == "source"]
    assert (source.name, len(source.members)) == ("branch Eastside, April to June 2024", 294)
    assert source.effect is None


@pytest.mark.slow
def test_a_forged_batch_is_told_once_and_priced_from_the_headline():
    summary = sample_audit("poisoned-credit", protected=None, cut=None, orderings=2)
    [source] = [each for each in summary.culprits if each.kind == "source"]
    assert (source.name, source.conduct) == ("batch 7", "forged")
    assert source.check.before == summary.baseline
    moved = source.check.after.figures.objective.value - summary.baseline.objective.value
    assert source.effect.value == pytest.approx(moved)
    assert source.check is summary.groups[0].check

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of
from whodunit_core.slices.subgroups import find_rules
from whodunit_dashboard.samples import SAMPLES


def rules_of(dataset, influence=None, discovery=None):
    nothing = np.zeros(len(dataset))
    discovery = np.arange(len(dataset)) if discovery is None else discovery
    influence = nothing if influence is None else influence
    suspicion = SimpleNamespace(score=nothing, copied=nothing)
    return list(find_rules(dataset, discovery, influence[discovery], suspicion, 0))


def credit_in_batches():
    frame = pd.read_csv(next(s.path for s in SAMPLES if s.key == "german-credit"))
    frame["outcome"] = frame.pop("credit_risk").map({"good": "approved", "bad": "denied"})
    frame["source"] = [f"batch {n}" for n in np.random.default_rng(0).integers(10, size=1000)]
    return frame


@pytest.mark.parametrize("ignore", [(), ("source",)])
@pytest.mark.parametrize(
    ("swap", "rule"),
    [
        ({"approved": "denied", "denied": "approved"}, "source = batch 7"),
        ({"approved": "denied"}, "source = batch 7 and outcome = denied"),
    ],
)
@pytest.mark.slow
def test_a_corrupted_batch_of_a_real_table_comes_first(ignore, swap, rule):
    frame = credit_in_batches()
    batch = frame["source"] == "batch 7"
    frame.loc[batch, "outcome"] = frame.loc[batch, "outcome"].replace(swap)
    first = rules_of(dataset_of(frame, ignore=ignore), discovery=np.arange(800))[0]
    assert (first.rule, first.kind) == (rule, "suspicious")
    assert first.members == tuple(frame.index[batch] + 1)


@pytest.mark.slow
def test_real_predictors_and_an_ignored_leak_are_no_bad_batch():
    frame = credit_in_batches()
    frame["letter"] = np.where(frame["outcome"] == "denied", "sorry", "welcome")
    assert rules_of(dataset_of(frame, ignore=("letter",))) == []


@pytest.mark.slow
def test_a_protected_group_is_never_called_suspicious():
    frame = credit_in_batches()
    frame["sex"] = np.where(frame["sex"].str.endswith("not single"), "female", "male")
    frame.loc[frame["sex"] == "female", "outcome"] = "denied"
    assert "sex" in rules_of(dataset_of(frame, protected=None, ignore=("sex",)))[0].columns
    assert not any("sex" in group.columns for group in rules_of(dataset_of(frame)))


@pytest.mark.slow
@pytest.mark.parametrize("person", [None, "customer"])
def test_a_set_of_copies_or_one_person_is_one_draw(person):
    frame = borrowers(120).rename_axis("customer").reset_index()
    frame = frame.loc[frame.index.repeat(10)].reset_index(drop=True)
    frame = frame.assign(rent=frame["rent"] + frame.index % 10) if person else frame.iloc[:, 1:]
    assert rules_of(dataset_of(frame, person=person)) == []


def test_rules_find_where_influence_lies_and_overlap_little():
    frame = borrowers(1000)
    raising = (frame["region"] == "B") & (frame["outcome"] == "denied")
    lowering = (frame["region"] == "C") & (frame["job"] == "cook")
    noise = np.random.default_rng(1).normal(0, 0.3, len(frame))
    up, down = rules_of(dataset_of(frame), (noise + raising - lowering).to_numpy())
    assert up.members == tuple(frame.index[raising] + 1)
    assert down.members == tuple(frame.index[lowering] + 1)
    assert up.total_influence == pytest.approx(raising.sum(), rel=0.1)
    assert (up.grounds.kind, down.grounds.kind) == ("raises", "lowers")

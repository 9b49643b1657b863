from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.suspicion.borrowers import borrowers, dataset_of
from whodunit_core.suspicion.batches.conditions import (
    FEWEST_ROWS,
    LARGEST_SHARE,
    RuleSearch,
    column_conditions,
)
from whodunit_core.suspicion.batches.rules import find_rules
from whodunit_dashboard.samples import SAMPLES


def rules_of(dataset, influence=None, discovery=None):
    nothing = np.zeros(len(dataset))
    discovery = np.arange(len(dataset)) if discovery is None else discovery
    influence = nothing if influence is None else influence
    suspicion = SimpleNamespace(score=nothing, copied=nothing)
    return find_rules(dataset, discovery, influence[discovery], suspicion, 0)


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
def test_a_corrupted_batch_of_a_real_table_comes_first(ignore, swap, rule):
    frame = credit_in_batches()
    batch = frame["source"] == "batch 7"
    frame.loc[batch, "outcome"] = frame.loc[batch, "outcome"].replace(swap)
    first = rules_of(dataset_of(frame, ignore=ignore), discovery=np.arange(800))[0]
    assert (first.rule, first.kind) == (rule, "suspicious")
    assert first.members == tuple(frame.index[batch] + 1)


def test_real_predictors_and_an_ignored_leak_are_no_bad_batch():
    frame = credit_in_batches()
    frame["letter"] = np.where(frame["outcome"] == "denied", "sorry", "welcome")
    assert rules_of(dataset_of(frame, ignore=("letter",))) == []


def test_a_protected_group_is_never_called_suspicious():
    frame = credit_in_batches()
    frame.loc[frame["sex"] == "female", "outcome"] = "denied"
    assert "sex" in rules_of(dataset_of(frame, protected=None, ignore=("sex",)))[0].columns
    assert not any("sex" in group.columns for group in rules_of(dataset_of(frame)))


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


def test_the_beam_finds_the_best_of_all_pairs_of_conditions():
    dataset = dataset_of(borrowers(300)[["income", "region", "job", "sex", "outcome"]])
    search = RuleSearch.of(dataset, column_conditions(dataset))
    weight = np.random.default_rng(0).normal(size=300) + 3 * (dataset.values[:, 0] - 55).clip(-1, 1)
    weight[dataset.values[:, 1] == 2] -= 9
    rules = [(mark,) for mark in search.marks] + list(combinations(search.marks, 2))
    merits = [
        weight @ inside - search.price * len(rule)
        for rule in rules
        if FEWEST_ROWS <= (inside := np.prod(rule, axis=0)).sum() <= LARGEST_SHARE * 300
    ]
    best, _ = search.best(weight, lambda _sizes, totals: totals, depth=2)[0]
    assert best == pytest.approx(max(merits), rel=1e-4)

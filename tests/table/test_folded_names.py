"""The name of a category that is spread over dummies works wherever a column's does."""

import numpy as np
import pandas as pd
import pytest

from tests.table.loans import as_table, feature, loans, prepared
from whodunit_core import ColumnRule, InputError
from whodunit_core.recourse.constraints import rule_of, switches
from whodunit_core.suspicion.design import as_evidence
from whodunit_core.table.guessing import guess_roles

RACES = pd.Series(np.random.default_rng(0).choice(["Asian", "Black", "White"], 200))
DUMMIES = ("race_Asian", "race_Black", "race_White")
FRAME = loans(200, **pd.get_dummies(RACES, prefix="race", dtype=int))


@pytest.mark.parametrize("name", ["race", " / ".join(DUMMIES)])
def test_leaving_it_out_leaves_out_every_dummy(name):
    found = prepared(FRAME, ignore=name)
    assert found.dataset.schema.columns == ("income", "age", "city")
    assert found.config.ignore == DUMMIES


@pytest.mark.parametrize("seen", [False, True])
def test_as_the_protected_attribute_no_dummy_is_evidence_or_changes(seen):
    found = prepared(FRAME, protected="race", protected_is_feature=seen)
    dataset = found.dataset
    assert [dataset.protected.names[at] for at in dataset.members] == RACES.tolist()
    assert ("race" in dataset.schema.names) == seen
    evidence = as_evidence(dataset)
    assert not any("race" in each.name for each in (*evidence.features, *evidence.context))
    assert not seen or rule_of(feature(dataset, "race")[0], found.config).direction == "fixed"


def test_it_is_guessed_as_a_whole():
    assert guess_roles(as_table(FRAME.drop(columns="sex"))).protected == "race"


@pytest.mark.parametrize(
    ("settings", "moves", "weight"),
    [
        ({}, 6, 1),
        ({"immutable": "race"}, 0, 1),
        ({"rules": {"race": ColumnRule(weight=3)}}, 6, 3),
        (
            {"rules": {"race": ColumnRule(direction="up")}, "orders": {"race": [*RACES.unique()]}},
            3,
            1,
        ),
    ],
)
def test_rules_hold_for_it(settings, moves, weight):
    found = prepared(FRAME, **settings)
    race = feature(found.dataset, "race")[0]
    assert switches(race, found.config).sum() == moves
    assert rule_of(race, found.config).weight == weight


def test_it_can_be_crossed_a_source_a_named_feature_or_unlinked():
    assert len(prepared(FRAME, crossed_with="race").dataset.protected.names) == 6
    assert prepared(FRAME, sources="race").dataset.sources[0].levels == ("Asian", "Black", "White")
    assert prepared(FRAME, features="race").dataset.schema.columns == DUMMIES
    assert prepared(FRAME, drop_links="race").dataset.links == ()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"person": "race"}, "needs a single column"),
        ({"rules": {"race": ColumnRule(direction="up")}}, "has no up, down or range"),
        ({"ignore": "rac"}, "has no column"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        prepared(FRAME, **settings)

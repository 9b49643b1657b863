import copy
import pickle
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest

from whodunit_core import AuditConfig, ColumnRule, InputError, estimate_seconds


def asked(**settings):
    return AuditConfig(label="outcome", favourable="approved", **settings)


def test_settings_do_not_follow_the_dictionaries_they_were_made_from():
    kinds, marks, rules = {"a": "number"}, {"a": ","}, {"a": ColumnRule(low=1)}
    config = asked(kinds=kinds, decimal_marks=marks, rules=rules)
    before = asdict(config)
    for given in (kinds, marks, rules):
        given.clear()
    assert asdict(config) == before and config.kinds == {"a": "number"}


@pytest.mark.parametrize(
    "twin", [replace, copy.deepcopy, lambda config: pickle.loads(pickle.dumps(config))]
)
def test_a_copy_is_equal_and_cannot_be_changed_either(twin):
    config = asked(kinds={"a": "number"}, rules={"a": ColumnRule(low=1)})
    copied = twin(config)
    assert copied == config
    with pytest.raises(TypeError):
        copied.kinds["a"] = "category"
    with pytest.raises(TypeError):
        copied.rules.pop("a")


def test_none_for_a_list_means_that_it_is_empty():
    assert asked(ignore=None, immutable=None, bands=None) == asked()
    with pytest.raises(InputError, match="Say which value"):
        AuditConfig(label="outcome", favourable=None)


def test_numbers_and_lists_of_any_kind_will_do():
    loose = asked(
        folds=np.int64(4),
        seed=3.0,
        verify=np.False_,
        ignore=pd.Index(["a"]),
        codes={"a": np.arange(2)},
    )
    plain = asked(folds=4, seed=3, verify=False, ignore=("a",), codes={"a": (0.0, 1.0)})
    assert loose == plain
    assert estimate_seconds(np.int64(100), 5.0, loose) == estimate_seconds(100, 5, plain)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kinds": {"a": "word"}}, "Each of kinds must be one of 'number', .*; got 'word'"),
        ({"rules": {"a": {"low": 1}}}, "Each of rules must be a ColumnRule; got a dictionary"),
        ({"kinds": ["a"]}, "kinds must be a dictionary; got a list"),
        ({"cut": "3"}, "cut must be a number or None; got '3'"),
        ({"folds": 3.5}, "folds must be a whole number"),
    ],
)
def test_a_setting_of_the_wrong_type_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        asked(**settings)

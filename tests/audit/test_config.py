import copy
import pickle
from dataclasses import asdict, replace

import pytest

from whodunit_core import AuditConfig, ColumnRule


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

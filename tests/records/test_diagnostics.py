import json
import pickle
from dataclasses import asdict, fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from tests.presentation.handmade import SUMMARY
from whodunit_core.records import diagnostics
from whodunit_core.records.diagnostics import KINDS, Diagnostic

STORED = TypeAdapter(Diagnostic)
SILENT = replace(SUMMARY, warnings=(), notices=(), diagnostics=())
WEAK = diagnostics.weak_model(0.6, like_chance=False)


def facts_of(hint):
    plain = {
        str: st.sampled_from(["", "<b> “ł”"]),
        str | None: st.sampled_from([None, "debt"]),
        float: st.floats(0, 1),
        float | None: st.none() | st.floats(0, 1),
        tuple[str, ...]: st.just(("a", "b")),
        tuple[float, ...]: st.just((-9.0,)),
    }
    return plain[hint] if hint in plain else st.from_type(hint)


@pytest.mark.parametrize("code", KINDS)
@settings(max_examples=4)
@given(data=st.data())
def test_every_kind_keeps_its_words_when_saved_or_sent_to_a_worker(code, data):
    made = KINDS[code](*(data.draw(facts_of(each.type)) for each in fields(KINDS[code])[:-1]))
    for copy in (STORED.validate_json(STORED.dump_json(made)), pickle.loads(pickle.dumps(made))):
        assert (copy, copy.kind, str(copy)) == (made, code, str(made))


def test_a_diagnostic_has_the_fields_and_the_json_of_a_released_caution():
    released = {"auc": 0.6, "like_chance": False, "kind": "weak-model"}
    assert asdict(WEAK) == json.loads(STORED.dump_json(WEAK)) == released | {"held_out": True}
    assert STORED.validate_python(released) == WEAK
    assert (WEAK.kind, WEAK.auc, WEAK.severity) == ("weak-model", 0.6, "warning")
    assert "(held-out AUC 0.62)" in str(replace(WEAK, auc=0.62))


def test_numpys_numbers_can_be_saved_as_facts():
    made = diagnostics.many_without_recourse(np.int64(3), np.int32(40))
    assert STORED.validate_json(STORED.dump_json(made)) == made


@pytest.mark.parametrize("stored", [{"kind": "no-such-kind"}, {"kind": "weak-model", "auc": 0.6}])
def test_a_stored_diagnostic_that_cannot_be_worded_is_refused(stored):
    with pytest.raises(ValidationError):
        STORED.validate_json(json.dumps(stored))


def test_the_released_fields_are_views_of_the_diagnostics():
    read, paired = diagnostics.plain_notice("Row 3 says 'Sam'."), diagnostics.refits_are_paired()
    sample, fixed = diagnostics.sampled("measuring", 10, 20), diagnostics.every_column_fixed()
    summary = SILENT.with_diagnostics([read, fixed, sample, WEAK]).with_diagnostics([paired, read])
    assert summary.diagnostics == (fixed, WEAK, read, sample, paired)
    assert summary.warnings == (str(fixed), str(WEAK))
    assert summary.notices == ("Row 3 says 'Sam'.", str(sample), str(paired))
    assert summary.cautions == (fixed, WEAK, sample)
    assert [each for each in summary.diagnostics if each.may_quote_cells] == [read]


def test_a_saved_audits_sentences_stay_as_they_are_when_one_is_put_first():
    saved = replace(SILENT, warnings=("As release 1 put it.",))
    summary = saved.with_diagnostics([diagnostics.unfinished()], first=True)
    assert summary.warnings == (str(diagnostics.unfinished()), "As release 1 put it.")
    assert (summary.has("unfinished"), summary.has("weak-model")) == (True, False)

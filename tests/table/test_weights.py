"""A survey weight is no feature, and the answer gives the weighted rates."""

import numpy as np
import pytest

from tests.applicants import applicants, question
from tests.table.loans import loans, prepared
from whodunit_core import audit
from whodunit_core.presentation.answer import answer

RANDOM = np.random.default_rng(0)
BODIES, PEOPLE = RANDOM.normal(75, 15, 60).round(1), RANDOM.lognormal(6, 0.7, 60).round(1)


@pytest.mark.parametrize(
    ("header", "cells", "is_weight"),
    [
        ("sample_weight", BODIES, True),
        ("fnlwgt", PEOPLE, True),
        ("SurveyWt2", PEOPLE, True),
        ("final weight", PEOPLE, True),
        ("weight", PEOPLE / PEOPLE.mean(), True),
        ("weight", BODIES, False),
        ("weight", PEOPLE, False),
        ("final weight", BODIES, False),
        ("birth_weight", BODIES, False),
        ("weight_kg", BODIES / BODIES.mean(), False),
    ],
)
def test_only_a_surveys_weight_is_no_feature(header, cells, is_weight):
    assert (header not in prepared(loans(**{header: cells})).dataset.schema.names) == is_weight


@pytest.mark.parametrize("settings", [{"kinds": {"fnlwgt": "number"}}, {"edition": 2}])
def test_a_kind_or_an_earlier_edition_keeps_it_a_feature(settings):
    assert "fnlwgt" in prepared(loans(fnlwgt=PEOPLE), **settings).dataset.schema.names


@pytest.mark.slow
def test_the_answer_gives_the_weighted_rates_and_blames_no_weight():
    frame = applicants(600, handicap=8)
    approved = frame["outcome"] == "yes"
    weights = 1 + 3 * (approved & (frame["group"] == "b"))
    rates = (weights * approved).groupby(frame["group"]).sum() / weights.groupby(
        frame["group"]
    ).sum()
    result = audit(frame.assign(sample_weight=weights), question(model="logistic", verify=False))
    said = answer(result)
    assert len(said) <= 5 and "“sample_weight” are not applied" in said[2]
    assert f"{rates['a']:.0%} of “a” and {rates['b']:.0%} of “b”" in said[2]
    assert not any("sample_weight" in group.columns for group in result.summary.groups)

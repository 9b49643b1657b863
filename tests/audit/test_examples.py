import doctest

from examples.own_explanation import top_patients
from whodunit_core import pipeline


def test_heavy_patients_who_did_badly_teach_the_bmi_penalty():
    top = top_patients()
    assert (top["bmi"] > 33).all()
    assert (top["target"] >= 150).all()


def test_the_docstrings_example_runs():
    failed, tried = doctest.testmod(pipeline)
    assert tried
    assert not failed

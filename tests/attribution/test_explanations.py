import numpy as np
import pytest

from tests.applicants import applicants, question
from whodunit_core import InputError, audit, p_norm, signed_difference, trace_explanation

SMALL = question(orderings=2, model="logistic")


def test_the_comparisons_on_numbers_worked_by_hand():
    after, before = np.array([4.0, -3.0]), np.array([1.0, 1.0])
    assert signed_difference(after, before) == -1
    assert [p_norm(p)(after, before) for p in (1, 2, np.inf)] == [7, 5, 4]
    with pytest.raises(InputError, match="at least 1"):
        p_norm(0.5)


def test_a_rows_own_margin_follows_its_label():
    frame = applicants(90)
    scores = trace_explanation(frame, SMALL, lambda model: model.margins(model.rows([1]))).scores
    assert np.sign(scores.loc[1, "influence"]) == (1 if frame.loc[0, "outcome"] == "yes" else -1)
    assert list(scores.index) == list(range(1, 91))


@pytest.mark.slow
def test_a_norm_is_the_size_of_the_signed_difference():
    def mean_margin(model):
        return model.margins(model.probes).mean()

    signed, size = (
        trace_explanation(applicants(90), SMALL, mean_margin, psi=psi).scores["influence"]
        for psi in (signed_difference, p_norm(2))
    )
    assert (signed < 0).any()
    assert (size >= signed.abs() - 1e-7).all()
    assert size.corr(signed.abs()) > 0.95


def test_an_explanation_that_is_never_defined_gives_no_scores():
    trace = trace_explanation(applicants(90), SMALL, lambda _model: np.nan)
    assert trace.scores["influence"].isna().all()


@pytest.mark.slow
def test_feature_importance_finds_the_cause_and_the_rows_that_shift_it():
    frame = applicants()
    frame.loc[:2, ["noise", "outcome"]] = 9.0, "no"
    frame.loc[:2, "income"] = [60, 61, 62]
    result = audit(frame, question(objective="feature-importance", orderings=8, verify=False))
    assert result.summary.importance[0].column == "income"
    assert sum(each.share.value for each in result.summary.importance) == pytest.approx(1)
    assert result.influence["rank"].loc[1:3].max() <= 10

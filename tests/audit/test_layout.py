"""Neither the order of a table's columns nor their units change what an audit finds."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.applicants import applicants, question
from whodunit_core import InputError, audit, check_data
from whodunit_core.model.folds import assign_folds
from whodunit_core.presentation.answer import answer
from whodunit_core.suspicion.causes.mislabelled import Mislabelled

FRAME = pd.get_dummies(applicants(200), columns=["housing"], dtype=int)
CONFIG = question(model="logistic", verify=False, continuous=True)


@cache
def plain():
    return audit(FRAME, CONFIG)


@pytest.mark.slow
def test_the_columns_order_changes_nothing():
    turned = audit(FRAME[FRAME.columns[::-1]], CONFIG)
    assert plain().rows["suspicion"].nunique() > 100
    pd.testing.assert_frame_equal(turned.rows, plain().rows, check_exact=True)
    pd.testing.assert_frame_equal(turned.influence, plain().influence, check_exact=True)
    assert turned.summary.baseline == plain().summary.baseline


@pytest.mark.slow
@pytest.mark.parametrize(("factor", "offset"), [(1e-90, 0), (1e90, 0), (1, 1e9)])
def test_a_columns_unit_changes_no_fold_and_hardly_a_score(factor, offset):
    # A slip such as a lost decimal point depends on where zero is, so keep that far off in both.
    usual = audit(FRAME.assign(years=FRAME["years"] + 1000), CONFIG) if offset else plain()
    scaled = audit(FRAME.assign(years=FRAME["years"] * factor + offset), CONFIG)
    folds = [assign_folds(each.dataset, CONFIG.folds, CONFIG.seed) for each in (scaled, usual)]
    np.testing.assert_array_equal(*folds)
    assert scaled.rows["flag"].equals(usual.rows["flag"])
    assert scaled.rows["suspicion"].corr(usual.rows["suspicion"], method="spearman") > 0.99
    assert scaled.influence["rank"].corr(usual.influence["rank"]) > 0.99


def test_a_column_that_differs_only_in_its_last_digits_is_named():
    checks = check_data(FRAME.assign(years=FRAME["years"] + 1e15), CONFIG)
    assert any("'years': Its numbers differ only in their last" in each for each in checks.notices)


@pytest.mark.parametrize(("factor", "size"), [(1e-170, "small"), (1e170, "large")])
def test_a_column_beyond_computing_is_named(factor, size):
    frame = FRAME.assign(debt=FRAME["debt"] * factor)
    checks = check_data(frame, CONFIG)
    said = f"'debt': Its numbers, near {20 * factor:.0e}, are too {size} to compute with"
    assert "debt" not in checks.features and said in checks.warnings[0]
    with pytest.raises(InputError, match=f"too {size} to compute with"):
        check_data(frame, question(features=("income", "debt")))


@pytest.mark.slow
def test_a_score_that_fails_is_not_reported_as_nothing_found(monkeypatch):
    start = Mislabelled.__init__

    def failing(self, inquiry):
        start(self, inquiry)
        self.chance = np.full(len(FRAME), np.nan)

    monkeypatch.setattr(Mislabelled, "__init__", failing)
    result = audit(FRAME, CONFIG)
    assert result.rows["suspicion"].notna().all()
    assert any("could not be computed for 200 rows" in each for each in result.summary.warnings)
    said = " ".join(answer(result))
    assert "200 rows could not be fully checked" in said and "No row looks" not in said

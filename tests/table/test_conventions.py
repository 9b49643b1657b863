"""Audits that release 1 saved are read by its conventions."""

import numpy as np
import pandas as pd

from tests.table.loans import SIX_DIGITS, as_csv, loans, names, prepared, profile, repeated
from tests.table.test_codes import ROWS, coded_loans
from whodunit_core.model.encoding import Encoder


def test_the_first_edition_reads_as_release_1_did():
    frame = loans(applicant=SIX_DIGITS, mass=SIX_DIGITS * 1.5e12, tag=repeated("b'x'", "b'y'"))
    then, now = (
        prepared(as_csv(frame), edition=edition).dataset.features[3:] for edition in (1, 2)
    )
    assert (names(then), then[-1].levels) == (["applicant", "tag"], ("b'x'", "b'y'"))
    assert (names(now), now[-1].levels) == (["mass", "tag"], ("x", "y"))
    assert profile(pd.Categorical(repeated(1, 2)), edition=1).kind == "integer"


def test_release_1_infers_nothing():
    frame = coded_loans().assign(
        twice=lambda frame: 2 * frame["age"], owner=np.resize([0, 1], ROWS)
    )
    frame.loc[0, "income"] = 1e9
    old = prepared(frame, edition=1)
    assert (old.inferred.codes, old.inferred.links) == ((), ())
    encoder = Encoder.of(old.dataset)
    numbers = frame[["income", "age", "late", "score", "twice", "owner"]]
    np.testing.assert_allclose(encoder.scale[~encoder.is_category], numbers.std(ddof=0))
    assert encoder.width == 9

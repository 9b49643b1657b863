import numpy as np
import pandas as pd
import pytest

from whodunit_core import AuditConfig
from whodunit_core.reading.files import from_frame
from whodunit_core.table.preparation import prepare


def table(levels, rows=600):
    cells = np.random.default_rng(0).integers(0, [levels, levels, levels, 2, 2], (rows, 5))
    return pd.DataFrame(cells, columns=["a", "b", "c", "sex", "y"])


def draws(frame, **settings):
    config = AuditConfig(label="y", favourable=1, protected="sex", **settings)
    return prepare(from_frame(frame), config).dataset.draws


@pytest.mark.parametrize("levels", [2, 6, 300])
@pytest.mark.parametrize("times", [1, 5])
def test_a_repeated_table_holds_as_many_draws_as_the_first_however_coarse(levels, times):
    assert len(set(draws(pd.concat([table(levels)] * times, ignore_index=True)))) == 600


def test_copies_of_some_rows_join_their_persons_other_rows():
    frame = table(300).assign(person=[f"p{row // 2}" for row in range(600)])
    found = draws(pd.concat([frame, frame[:1].assign(person="new")]), person="person")
    assert len(set(found)) == 300
    assert found[-1] == found[0] == found[1] != found[2]

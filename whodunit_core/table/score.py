"""A vendor's score: a column that holds each row's verdict, and is no feature."""

import numpy as np
import pandas as pd

from whodunit_core.reading.limits import MIN_CLASS_ROWS
from whodunit_core.records import diagnostics
from whodunit_core.records.arrays import Bools, Floats
from whodunit_core.records.diagnostics import Diagnostic
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import counted, quoted, show_number
from whodunit_core.table.columns import Columns
from whodunit_core.table.outcome import Outcome

AT_THE_CUT_OFF = 1e-9
"""The margin of a row whose points equal the cut-off, which is accepted."""
MARGINS_A_DEVIATION = 2
"""About what a credit score's standard deviation is worth in log-odds."""
SURE_Z = 3


def read_score(
    columns: Columns, config: AuditConfig, outcome: Outcome
) -> tuple[Bools, Floats, list[Diagnostic]]:
    """The rows with an outcome and a score, and their margins: above zero where it accepts."""
    name, cut_off = config.score, config.cut_off
    assert name is not None
    if name in config.features:
        raise InputError(f"{quoted(name)} cannot be both the score and a feature.")
    if cut_off is None:
        raise InputError(f"Give the cut-off from which the score {quoted(name)} accepts a person.")
    numbers = columns.get(name, "number", config.decimal_marks.get(name)).numbers
    assert numbers is not None
    usable = outcome.known & ~np.isnan(numbers)
    scores, labels = numbers[usable], outcome.favourable[usable]
    if min(labels.sum(), (~labels).sum()) < MIN_CLASS_ROWS:
        raise InputError(
            f"The score {quoted(name)} holds a number in {counted(len(scores), 'row')}. An audit "
            f"needs at least {MIN_CLASS_ROWS} with each outcome."
        )
    backwards = runs_backwards(scores, labels)
    past = cut_off - scores if backwards else scores - cut_off
    if (past >= 0).all() or (past < 0).all():
        raise InputError(
            f"{quoted(name)} runs from {show_number(scores.min())} to {show_number(scores.max())}, "
            f"so a cut-off of {show_number(cut_off)} gives every row the same verdict."
        )
    margins = np.where(past == 0, AT_THE_CUT_OFF, MARGINS_A_DEVIATION * past / scores.std())
    return usable, margins, [diagnostics.low_score_accepts(name)] * backwards


def runs_backwards(scores: Floats, labels: Bools, *, doubt: bool = True) -> bool:
    """Whether low scores go with the favourable outcome; with `doubt`, beyond what chance gives."""
    ranks = pd.Series(scores).rank().to_numpy()
    apart = ranks[labels].mean() - ranks[~labels].mean()
    return bool(apart < -SURE_Z * doubt * ranks.std() / (len(ranks) * labels.var()) ** 0.5)

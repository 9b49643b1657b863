"""The evidence against a suspect, in words that a person can check against the table."""

import numpy as np

from whodunit_core.config import AuditConfig
from whodunit_core.suspicion.cells import NEARLY_EQUAL, spreads
from whodunit_core.suspicion.rows.causes import Causes
from whodunit_core.suspicion.rows.doubt import MODELS
from whodunit_core.table.dataset import Dataset

NAMED_CELLS = 5
LEAST_RAISE = 0.005


class Reasons:
    def __init__(self, dataset: Dataset, causes: Causes, config: AuditConfig) -> None:
        self._dataset, self._causes = dataset, causes
        self._is_event = config.outcome_kind == "event"
        self._spread = spreads(dataset.values)

    def label(self, row: int) -> str:
        chances = self._causes.doubt.by_model[row]
        own = chances if self._dataset.labels[row] else 1 - chances
        by_model = ", ".join(f"{m} {_percent(c)}" for m, c in zip(MODELS, own, strict=True))
        verdict = "is surprising" if self._is_event else "may be wrong"
        return (
            f"The outcome {self._outcome(row)} {verdict}: models that never saw this row give it "
            f"a chance of {_percent(self._causes.own_chance[row])} ({by_model})."
        )

    def poison(self, row: int) -> str:
        source = self._causes.twins.source[row]
        return (
            f"Looks like an edited copy of row {self._dataset.row_numbers[source]} "
            f"({self._outcome(source)}): {self._comparison(row, source)} Such twins are in excess "
            f"among the {self._outcome(row)} rows. {self._own_chance(row)}"
        )

    def duplicate(self, row: int) -> str:
        other = self._causes.duplicates.other[row]
        repeats = f"Repeats row {self._dataset.row_numbers[other]}: {self._comparison(row, other)}"
        if self._dataset.labels[other] == self._dataset.labels[row]:
            return f"{repeats} Their outcomes agree."
        return (
            f"{repeats} Its outcome is {self._outcome(row)}, but that row's is "
            f"{self._outcome(other)}. {self._own_chance(row)}"
        )

    def group(self, row: int) -> str:
        """Empty unless group evidence raised the row's score."""
        raised, blind = self._causes.mislabel[row], self._causes.mislabel_without_groups[row]
        if raised - blind < LEAST_RAISE:
            return ""
        group = self._dataset.groups[row]
        name = repr(self._dataset.group_names[group]) if group >= 0 else "neither group"
        return (
            f"Group evidence raised the doubt in its outcome from {blind:.2f} to {raised:.2f}: "
            f"the row belongs to {name}, and rates of surprising outcomes were fitted by group."
        )

    def _comparison(self, row: int, source: int) -> str:
        own, theirs = self._dataset.values[row], self._dataset.values[source]
        differing = np.flatnonzero((own != theirs) & ~(np.isnan(own) & np.isnan(theirs)))
        if not len(differing):
            return f"all {len(own)} features are equal, which chance hardly explains."
        steps = np.nan_to_num(np.abs(own - theirs) / self._spread, nan=1.0)
        steps[self._dataset.is_category] = 1.0
        largest = differing[np.argsort(-steps[differing], kind="stable")]
        close = np.count_nonzero(steps[differing] <= NEARLY_EQUAL)
        cells = "; ".join(self._change(column, source, row) for column in largest[:NAMED_CELLS])
        more = f"; and {len(largest) - NAMED_CELLS} more" if len(largest) > NAMED_CELLS else ""
        return (
            f"{len(own) - len(differing)} of {len(own)} features are equal"
            f"{f' and {close} more nearly so' if close else ''}, which chance hardly explains. "
            f"Differs in {cells}{more}."
        )

    def _own_chance(self, row: int) -> str:
        chance = _percent(self._causes.own_chance[row])
        return f"Models that never saw this row give its outcome a chance of {chance}."

    def _outcome(self, row: int) -> str:
        return repr(self._dataset.outcome_names[int(self._dataset.labels[row])])

    def _change(self, column: int, source: int, row: int) -> str:
        feature, cells = self._dataset.features[column], self._dataset.values[:, column]
        before, after = (feature.show(cells[place]) or "blank" for place in (source, row))
        return f"{feature.name}: {before} → {after}"


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"

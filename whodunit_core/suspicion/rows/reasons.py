"""The evidence against a suspect, in words that a person can check against the table."""

from dataclasses import dataclass

import numpy as np

from whodunit_core.arrays import Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.suspicion.rows.causes import Causes
from whodunit_core.suspicion.rows.doubt import MODELS
from whodunit_core.suspicion.rows.likeness import NO_ROW
from whodunit_core.suspicion.rows.regression import chunks
from whodunit_core.table.dataset import Dataset

LEAST_RAISE = 0.005
MOST_EVIDENCE, LEAST_CONTRIBUTION = 3, 0.3
"""After the weightiest, evidence is given only if it adds this much to the log odds."""
MOST_CITED = 2


@dataclass(frozen=True)
class Reason:
    text: str
    cited: tuple[int, ...] = ()
    """The numbers of the other rows that it rests on."""


class Reasons:
    def __init__(self, dataset: Dataset, causes: Causes, config: AuditConfig, forged: Ints) -> None:
        """`forged` holds the rows that `forgery` will be asked about."""
        self._dataset, self._causes, self._distinct = dataset, causes, causes.distinct
        self._is_event = config.outcome_kind == "event"
        self._contributions: dict[int, Floats] = {}
        for some in chunks(len(forged)):
            found = causes.forgeries.contributions(causes.distinct.place[forged[some]])
            self._contributions.update(zip(forged[some].tolist(), found, strict=True))

    def label(self, row: int) -> Reason:
        chances = self._causes.doubt.by_model[row]
        own = chances if self._dataset.labels[row] else 1 - chances
        by_model = ", ".join(f"{m} {_percent(c)}" for m, c in zip(MODELS, own, strict=True))
        verdict = "is surprising" if self._is_event else "may be wrong"
        return Reason(
            f"The outcome {self._outcome(row)} {verdict}: models that never saw this row give it "
            f"a chance of {_percent(self._causes.own_chance[row])} ({by_model})."
        )

    def forgery(self, row: int) -> Reason:
        place, weight = self._distinct.place[row], self._contributions[row]
        sentences, cited = list[str](), list[int]()
        for at in np.argsort(-weight, kind="stable"):
            if len(sentences) == MOST_EVIDENCE or (sentences and weight[at] < LEAST_CONTRIBUTION):
                break
            evidence = self._causes.forgeries.evidence[at]
            if sentence := evidence.reason(place):
                sentences.append(sentence)
                cited += [other for other in evidence.cited[place, :MOST_CITED] if other != NO_ROW]
        numbers = dict.fromkeys(map(self._distinct.number, cited))
        return Reason(" ".join([*sentences, self._own_chance(row)]), tuple(numbers))

    def duplicate(self, row: int) -> Reason:
        other, place = self._causes.duplicates.other[row], self._distinct.place
        number = int(self._dataset.row_numbers[other])
        repeats = f"Repeats row {number}: {self._distinct.comparison(place[row], place[other])}"
        if self._dataset.labels[other] == self._dataset.labels[row]:
            return Reason(f"{repeats} Their outcomes agree.", (number,))
        return Reason(
            f"{repeats} Its outcome is {self._outcome(row)}, but that row's is "
            f"{self._outcome(other)}. {self._own_chance(row)}",
            (number,),
        )

    def bad_cell(self, row: int) -> Reason:
        found, place = self._causes.bad_cells[row], self._distinct.place[row]
        cells = " and ".join(self._distinct.cell(place, column) for column in found.expected)
        expected = " and ".join(self.expected(row).values())
        if found.link:
            text = f"The row breaks the link {found.link}, with {cells}."
            text += f" It would keep it with {expected}." if expected else ""
        elif found.slip:
            text = f"The rest of the row does not fit {cells}, but would fit {expected}."
        else:
            text = f"{cells} is far from the rest of the row, which points to about {expected}."
        return Reason(f"{text} It may be {found.slip}." if found.slip else text)

    def expected(self, row: int) -> dict[str, str]:
        """From the name of each bad cell's column to its likely value."""
        features = self._dataset.features
        return {
            features[at].name: features[at].show(round(float(value), features[at].decimals))
            for at, value in self._causes.bad_cells[row].expected.items()
        }

    def group(self, row: int) -> str:
        """Empty unless group evidence raised the row's score."""
        raised, blind = self._causes.mislabel[row], self._causes.mislabel_without_groups[row]
        if raised - blind < LEAST_RAISE:
            return ""
        side = self._dataset.sides[row]
        name = repr(self._dataset.side_names[side]) if side >= 0 else "neither group"
        return (
            f"Group evidence raised the doubt in its outcome from {blind:.2f} to {raised:.2f}: "
            f"the row belongs to {name}, and rates of surprising outcomes were fitted by group."
        )

    def _own_chance(self, row: int) -> str:
        return (
            f"Models that never saw this row give its outcome, {self._outcome(row)}, a chance of "
            f"{_percent(self._causes.own_chance[row])}."
        )

    def _outcome(self, row: int) -> str:
        return self._distinct.outcome(self._distinct.place[row])


def _percent(chance: float) -> str:
    return "under 1%" if chance < 0.01 else "over 99%" if chance > 0.99 else f"{chance:.0%}"

"""How each value of the outcome counts, and where its words say otherwise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from whodunit_core.arrays import Bools
from whodunit_core.table.categories import Categories
from whodunit_core.table.verdicts import Verdict, verdict_under
from whodunit_core.wording import counted, quoted

COUNTED_VALUES = 30

Side = Literal["good", "bad", "ignored"]


@dataclass(frozen=True)
class OutcomeValue:
    """How one value of the outcome, or one side of a threshold, is counted."""

    value: str
    rows: int
    side: Side
    sounds: Verdict | None = None
    others: int = 0
    """Above 0 for the entry that stands for this many of the rarest values."""

    @property
    def doubtful(self) -> bool:
        """Its words say something other than how it is counted."""
        return self.side != "ignored" and self.sounds not in (None, self.side)


def tally(label: str, values: Categories, levels: Bools, side: Side) -> Iterator[OutcomeValue]:
    order, counts = values.by_count(), values.counts()
    on_side = order[levels[order]]
    shown, rest = on_side[:COUNTED_VALUES], on_side[COUNTED_VALUES:]
    for name, rows in zip(values.names(shown), counts[shown], strict=True):
        yield OutcomeValue(name, int(rows), side, verdict_under(label, name))
    if len(rest):
        yield OutcomeValue("", int(counts[rest].sum()), side, others=len(rest))


def doubts(label: str, sides: tuple[OutcomeValue, ...]) -> Iterator[str]:
    advice = {
        "open": "is no decision. To leave its rows out, ignore it (--ignore-outcome)",
        "good": "is what a person would hope for. If so, make it favourable",
        "bad": "is not what a person would hope for. Check the favourable values",
    }
    for each in sides:
        if each.sounds and each.doubtful:
            yield (
                f"In {quoted(label)}, {quoted(each.value)} ({counted(each.rows, 'row')}) counts as "
                f"{'favourable' if each.side == 'good' else 'a rejection'}, but it sounds as if it "
                f"{advice[each.sounds]}."
            )

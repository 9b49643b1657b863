"""One protected column, divided into groups by value or into bands."""

from collections.abc import Sequence

import numpy as np

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.reading.text import says_missing
from whodunit_core.table.choices import find_levels, read_setting
from whodunit_core.table.columns import Columns
from whodunit_core.table.kinds import FEW_VALUES
from whodunit_core.table.numbers import show_number
from whodunit_core.table.partitions import (
    MOST_VALUES,
    NOT_GIVEN,
    Partition,
    by_band,
    by_value,
)
from whodunit_core.wording import quoted


class Attribute:
    """`cut` is where its bands are parted into a contrast's two sides, if they are."""

    def __init__(
        self,
        columns: Columns,
        config: AuditConfig,
        name: str,
        usable: Bools,
        typed: Sequence[str] = (),
    ) -> None:
        mark, is_main = config.decimal_marks.get(name), name == config.protected
        self.name, self.cut, self.cut_notice = name, config.cut if is_main else None, ""
        self.column = column = columns.get(name, config.kinds.get(name), mark)
        self._levels: Ints | None = None
        edges = [*config.bands, *([] if self.cut is None else [self.cut])] if is_main else []
        if column.numbers is None and edges:
            raise InputError(
                f"A cut needs numbers, as bands do, and {quoted(name)} is read as "
                f"{column.profile.kind}. Choose groups by value, or change the column's kind."
            )
        if column.numbers is not None and (edges or column.profile.distinct > FEW_VALUES):
            self.numbers = column.numbers[usable]
            self.partition = by_band(name, self.numbers, self._edges(edges, quartiles=is_main))
            # A bare number names one value of the column, not a band.
            if edges or np.isnan([read_setting(text, mark) for text in typed]).all():
                return
        self.cut, self.cut_notice, self._values = None, "", columns.values(name, mark)
        self.partition = self._by_value(usable, typed, reads_na=config.edition > 1)

    def find(self, typed: str) -> int | None:
        if self._levels is not None:
            named = find_levels(typed, self.column, self._values)
            if len(found := np.flatnonzero(np.isin(self._levels, named))):
                return int(found[0])
        return self.partition.find(typed)

    def _edges(self, chosen: list[float], *, quartiles: bool) -> list[float]:
        known = self.numbers[~np.isnan(self.numbers)]
        if not len(known) or known.min() == known.max():
            raise InputError(one_group(self.name))
        for edge in chosen:
            if not known.min() <= edge < known.max():
                raise InputError(
                    f"The cut {show_number(edge)} leaves one group empty: {quoted(self.name)} runs "
                    f"from {show_number(known.min())} to {show_number(known.max())}. Choose a cut "
                    "between them."
                )
        if chosen:
            return chosen
        self.cut = _quantile(known, 0.5)
        where = "at" if self.cut == np.quantile(known, 0.5, method="lower") else "just below"
        self.cut_notice = (
            f"The gap splits {quoted(self.name)} {where} its median: up to "
            f"{show_number(self.cut)}, and above. Choose a cut or bands to change that."
        )
        return [_quantile(known, share) for share in ((0.25, 0.5, 0.75) if quartiles else (0.5,))]

    def _by_value(self, usable: Bools, typed: Sequence[str], *, reads_na: bool) -> Partition:
        """A value that the user names is a group of its own, even if it is rare or reads `NA`."""
        values = self._values
        order = values.by_count(usable)
        named = np.isin(order, [at for t in typed for at in find_levels(t, self.column, values)])
        unstated = says_missing(values.levels.take(order)) & reads_na
        unstated |= [text.casefold() == NOT_GIVEN for text in values.names(order)]
        order, named = order[named | ~unstated], named[named | ~unstated]
        kept = named | (np.arange(len(order)) < MOST_VALUES - (len(order) > MOST_VALUES))
        self._levels, names = order[kept], values.names(order[kept])
        if self.column.profile.decimal_mark:  # A bare 1 or 2 would say nothing in a chart.
            names = [f"{self.name} = {level}" for level in names]
        return by_value(values.codes[usable], order[kept], names, order[~kept])


def _quantile(known: Floats, share: float) -> float:
    """A value of the column that leaves some rows above it."""
    below_top = known[known < known.max()].max()
    return float(min(np.quantile(known, share, method="lower"), below_top))


def one_group(name: str) -> str:
    return (
        f"The protected attribute {quoted(name)} has fewer than two values, so there are no "
        "groups to compare. Choose another column, or none."
    )

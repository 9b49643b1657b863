"""The protected groups, the reference among them, and the contrast that an objective uses."""

from collections.abc import Iterator, Sequence

import numpy as np

from whodunit_core.arrays import Bools
from whodunit_core.config import AuditConfig
from whodunit_core.errors import InputError
from whodunit_core.table.attribute import Attribute, one_group
from whodunit_core.table.columns import Columns
from whodunit_core.table.contrast import NO_GROUP, Contrast, Groups
from whodunit_core.table.numbers import show_number
from whodunit_core.table.partitions import (
    NOT_GIVEN,
    UNSTATED,
    Partition,
    crossing,
)
from whodunit_core.wording import counted, listed, quoted

MOST_GROUPS = 40


def read_groups(
    columns: Columns, config: AuditConfig, usable: Bools
) -> tuple[Groups | None, tuple[str, ...]]:
    """The groups of the usable rows, and notices of how they were made."""
    if config.protected is None:
        return None, ()
    typed = [text for text in (*config.groups, config.reference) if text is not None]
    attribute = Attribute(columns, config, config.protected, usable, typed)
    divided = attribute.partition
    for name in config.crossed_with:
        columns.check_name(name, "a column to cross with")
        divided = crossing(divided, Attribute(columns, config, name, usable).partition)
        if len(divided.names) > MOST_GROUPS:
            raise InputError(
                f"Crossing with {quoted(name)} makes {len(divided.names):,} groups; the limit is "
                f"{MOST_GROUPS}. Cross fewer columns, or columns with fewer values."
            )
    choices = _Choices(attribute, divided)
    if len(choices.names) < 2:
        raise InputError(one_group(config.protected))
    reference = choices.reference(config.reference)
    contrast = choices.contrast(config.groups, reference)
    groups = Groups(config.protected_columns, choices.names, choices.members, reference, contrast)
    return groups, tuple(choices.notices(contrast, chosen=bool(config.groups)))


class _Choices:
    """The groups as the user can name them. Rows with no stated value come last."""

    def __init__(self, attribute: Attribute, divided: Partition) -> None:
        self._attribute, self._stated = attribute, len(divided.names)
        unstated = divided.members == UNSTATED
        self.members = np.where(unstated, self._stated, divided.members)
        self.names = (*divided.names, *[NOT_GIVEN][: int(unstated.any())])
        self._all = Partition(self.members, self.names)

    def reference(self, typed: str | None) -> int:
        """The largest group, or the largest of those that `typed` names."""
        among = self._find(typed)[0] if typed is not None else tuple(range(self._stated))
        return among[int(self._all.sizes[list(among)].argmax())]

    def contrast(self, typed: Sequence[str], reference: int) -> Contrast:
        attribute = self._attribute
        if not typed and attribute.cut is not None:
            first = self._holding(attribute.numbers <= attribute.cut)
            names = [f"{attribute.name} {sign} {show_number(attribute.cut)}" for sign in "≤>"]
            return Contrast(first, self._rest(first), (names[0], names[1]))
        chosen = [self._find(text) for text in typed] or [((reference,), self.names[reference])]
        first, name = chosen[0]
        second, other = chosen[1] if len(chosen) == 2 else self._others(first, name)
        if set(first) & set(second):
            raise InputError(f"The groups {listed(typed)} are one value. Choose two that differ.")
        return Contrast(first, second, (name, other))

    def notices(self, contrast: Contrast, *, chosen: bool) -> Iterator[str]:
        attribute = self._attribute
        if attribute.cut_notice and not chosen:
            yield attribute.cut_notice
        elif len(contrast.second) > 1 and not chosen and attribute.cut is None:
            yield (
                f"There are {len(self.names):,} groups, and each is compared with the reference "
                f"group, {quoted(contrast.names[0])}. The single gap sets that group against the "
                "rest; choose groups to change that."
            )
        if len(self.names) > self._stated:
            yield (
                f"{counted(int(self._all.sizes[-1]), 'row')} with a blank, or a word such as NA, "
                f"for the protected attribute: a group of their own, {quoted(NOT_GIVEN)}."
            )
        if outside := int(np.count_nonzero(contrast.sides(self.members) == NO_GROUP)):
            yield (
                f"{counted(outside, 'row')} in neither {quoted(contrast.names[0])} nor "
                f"{quoted(contrast.names[1])}: used for fitting and scored, but not counted in "
                "the gap between those two."
            )

    def _find(self, typed: str) -> tuple[tuple[int, ...], str]:
        """In a crossing, a value of the protected attribute names every group that has it."""
        own = self._attribute.partition
        if (at := self._attribute.find(typed)) is not None:
            if groups := self._holding(own.members == at):
                return groups, own.names[at]
        elif (at := self._all.find(typed)) is not None:
            return (at,), self.names[at]
        raise InputError(
            f"No usable row has {quoted(typed)} as its {quoted(self._attribute.name)}. Choose "
            f"among {listed(self.names, 10)}."
        )

    def _holding(self, rows: Bools) -> tuple[int, ...]:
        return tuple(at for at in np.unique(self.members[rows]).tolist() if at < self._stated)

    def _rest(self, first: tuple[int, ...]) -> tuple[int, ...]:
        """The other named groups; those with no value only where there is no other."""
        return tuple(at for at in range(self._stated) if at not in first) or (self._stated,)

    def _others(self, first: tuple[int, ...], name: str) -> tuple[tuple[int, ...], str]:
        rest = self._rest(first)
        if rest[-1] >= len(self.names):
            raise InputError(one_group(self._attribute.name))
        if len(rest) == 1:
            return rest, self.names[rest[0]]
        is_number = name.startswith(f"{self._attribute.name} = ") and ", " not in name
        return rest, name.replace(" = ", " ≠ ") if is_number else f"not {name}"

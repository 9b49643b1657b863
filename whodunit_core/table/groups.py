"""The protected groups, by value, band or crossing; the reference; and an objective's contrast."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from whodunit_core.reading.text import key, says_missing
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import counted, listed, quoted, show_number
from whodunit_core.table.column_typing import FEW_VALUES
from whodunit_core.table.columns import Columns, find_levels, read_setting
from whodunit_core.table.dataset import NO_GROUP, Contrast, Groups

MOST_GROUPS = 40

NOT_GIVEN = "not given"
RARE_VALUES = "other values"
MOST_VALUES = 20
"""A column's rarer values beyond this many are pooled."""


def is_unstated(name: str) -> bool:
    """Whether a group is of those whose attribute is not known, as "Race Not Available" is."""
    unknown = r"\bnot (given|available|provided|stated|applicable|known)|\bunknown|\bprefer not"
    return bool(re.search(unknown, name, re.IGNORECASE))


@dataclass(frozen=True, eq=False)
class Partition:
    """`members` holds each row's position in `names`, or `NO_GROUP`. No group is empty."""

    members: Ints
    names: tuple[str, ...]

    @classmethod
    def of(cls, members: Ints, names: Sequence[str]) -> "Partition":
        present = np.unique(members[members != NO_GROUP])
        positions = np.where(members == NO_GROUP, NO_GROUP, np.searchsorted(present, members))
        return cls(positions, tuple(names[each] for each in present))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.members + 1, minlength=len(self.names) + 1)[1:]

    def find(self, typed: str) -> int | None:
        """The group of this name; failing that, whatever its spaces, and with `<=` for `≤`."""
        for fold in (key, lambda text: key(text).replace("<=", "≤").replace(" ", "")):
            if (wanted := fold(typed)) in (names := [fold(name) for name in self.names]):
                return names.index(wanted)
        return None

    def crossed_with(self, other: "Partition") -> "Partition":
        """A group for each pair that occurs. A row has none if it has none in either."""
        unstated = (self.members == NO_GROUP) | (other.members == NO_GROUP)
        members = np.where(unstated, NO_GROUP, self.members * len(other.names) + other.members)
        return Partition.of(members, [f"{a}, {b}" for a in self.names for b in other.names])


def read_groups(
    columns: Columns, config: AuditConfig, usable: Bools
) -> tuple[tuple[Groups, ...], tuple[str, ...]]:
    """Each attribute's groups, the traced one's first, and notices of how those were made."""
    if config.protected is None:
        return (), ()
    traced, notices = _groups(columns, config, config.protected, usable)
    # Bands, crossings and the choice of groups are the traced attribute's.
    plain = replace(config, groups=(), cut=None, bands=(), crossed_with=(), reference=None)
    others = (
        _groups(columns, replace(plain, protected=name), name, usable)[0]
        for name in config.also_protected
    )
    return (traced, *others), notices


def _groups(
    columns: Columns, config: AuditConfig, protected: str, usable: Bools
) -> tuple[Groups, tuple[str, ...]]:
    typed = [text for text in (*config.groups, config.reference) if text is not None]
    attribute = _Attribute(columns, config, protected, usable, typed)
    divided = attribute.partition
    for name in config.crossed_with:
        columns.check_name(name, "a column to cross with")
        divided = divided.crossed_with(_Attribute(columns, config, name, usable).partition)
        if len(divided.names) > MOST_GROUPS:
            raise InputError(
                f"Crossing with {quoted(name)} makes {len(divided.names):,} groups; the limit is "
                f"{MOST_GROUPS}. Cross fewer columns, or columns with fewer values."
            )
    chooser = _GroupChooser(attribute, divided)
    if len(chooser.names) < 2:
        raise InputError(_one_group(protected))
    reference = chooser.reference(config.reference)
    contrast = chooser.contrast(config.groups, reference)
    divided_by = (protected, *config.crossed_with)
    dummies = tuple(each for name in divided_by for each in columns.dummies(name))
    groups = Groups(divided_by, chooser.names, chooser.members, reference, contrast, dummies)
    return groups, tuple(chooser.notices(contrast, chosen=bool(config.groups)))


class _GroupChooser:
    """The groups as the user can name them. Rows with no stated value come last."""

    def __init__(self, attribute: "_Attribute", divided: Partition) -> None:
        self._attribute, self._stated = attribute, len(divided.names)
        unstated = divided.members == NO_GROUP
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
            raise InputError(_one_group(self._attribute.name))
        if len(rest) == 1:
            return rest, self.names[rest[0]]
        # "not North, female" and "not Not Hispanic" would mislead.
        if name not in self._attribute.partition.names or name.casefold().startswith("not "):
            return rest, "all other groups"
        is_number = name.startswith(f"{self._attribute.name} = ")
        return rest, name.replace(" = ", " ≠ ") if is_number else f"not {name}"


class _Attribute:
    """One protected column. `cut` is where its bands are parted into two sides, if they are."""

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
        self.column = column = columns.as_set(name, config)
        self._levels: Ints | None = None
        edges = [*config.bands, *([] if self.cut is None else [self.cut])] if is_main else []
        if column.numbers is None and edges:
            raise InputError(
                f"A cut needs numbers, as bands do, and {quoted(name)} is read as "
                f"{column.profile.kind}. Choose groups by value, or change the column's kind."
            )
        if column.numbers is not None and (edges or column.profile.distinct > FEW_VALUES):
            self.numbers = column.numbers[usable]
            self.partition = self._by_band(sorted(set(self._edges(edges, quartiles=is_main))))
            # A bare number names one value of the column, not a band.
            if edges or np.isnan([read_setting(text, mark) for text in typed]).all():
                return
        self.cut, self.cut_notice, self._values = None, "", columns.values(name, mark)
        self.partition = self._by_value(usable, typed, reads_na=columns.conventions.na_is_no_group)

    def find(self, typed: str) -> int | None:
        if self._levels is not None:
            named = find_levels(typed, self.column, self._values)
            if len(found := np.flatnonzero(np.isin(self._levels, named))):
                return int(found[0])
        return self.partition.find(typed)

    def _edges(self, chosen: list[float], *, quartiles: bool) -> list[float]:
        known = self.numbers[~np.isnan(self.numbers)]
        if not len(known) or known.min() == known.max():
            raise InputError(_one_group(self.name))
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

    def _by_band(self, edges: list[float]) -> Partition:
        """Each edge belongs to the band below it."""
        name, shown = self.name, [show_number(edge) for edge in edges]
        inner = [f"{low} < {name} ≤ {high}" for low, high in pairwise(shown)]
        members = np.where(np.isnan(self.numbers), NO_GROUP, np.searchsorted(edges, self.numbers))
        return Partition.of(members, [f"{name} ≤ {shown[0]}", *inner, f"{name} > {shown[-1]}"])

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
        position = np.full(len(values.levels) + 1, NO_GROUP)  # BLANK indexes the last place.
        position[order] = np.where(kept, kept.cumsum() - 1, len(names))
        rare = f"({RARE_VALUES})" if RARE_VALUES in names else RARE_VALUES
        return Partition.of(position[values.codes[usable]], [*names, rare])


def _quantile(known: Floats, share: float) -> float:
    """A value of the column that leaves some rows above it."""
    below_top = known[known < known.max()].max()
    return float(min(np.quantile(known, share, method="lower"), below_top))


def _one_group(name: str) -> str:
    return (
        f"The protected attribute {quoted(name)} has fewer than two values, so there are no "
        "groups to compare. Choose another column, or none."
    )

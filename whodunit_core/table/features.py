"""Sorts typed columns into features, context and neither, encodes them, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from whodunit_core.reading.limits import MAX_ENCODED_WIDTH, MAX_LEVELS
from whodunit_core.reading.text import BLANK, key
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.column_facts import (
    FEATURE_KINDS,
    NUMERIC_KINDS,
    ColumnOrder,
    ColumnProfile,
)
from whodunit_core.records.errors import InputError
from whodunit_core.records.settings import AuditConfig
from whodunit_core.records.wording import listed, quoted
from whodunit_core.runtime.threads import Report, side_by_side
from whodunit_core.table.categories import BLANK_LEVEL, Categories
from whodunit_core.table.codes import tame_range
from whodunit_core.table.column_typing import Column
from whodunit_core.table.columns import Columns
from whodunit_core.table.conventions import conventions_of
from whodunit_core.table.frame_columns import FrameColumns
from whodunit_core.table.inference import Inference, infer_among, is_wanted
from whodunit_core.table.links.dummies import fold
from whodunit_core.table.links.link import Amounts
from whodunit_core.table.orders import not_given
from whodunit_core.table.schema import Feature
from whodunit_core.table.traits import is_unruled

NAMED_COLUMNS = 20
ASKED_DECIMALS = 2
"""The precision of a column of whole numbers that the user has made a `number`."""

POOLED_LEVEL = "(other)"


@dataclass(frozen=True, eq=False)
class Encoded:
    """The fields are those of a `Dataset`."""

    features: tuple[Feature, ...]
    values: Floats
    context: tuple[Feature, ...]
    context_values: Floats
    inference: Inference
    notices: list[str]
    warnings: list[str]


def encode_columns(
    columns: Columns, config: AuditConfig, usable: Bools, frame: FrameColumns, report: Report
) -> Encoded:
    """A column that a fitted model asks for is a feature, whatever it holds."""

    def encode(column: Column) -> tuple[Feature, Floats, str]:
        name = column.profile.name
        if column.categories is None:
            assert column.numbers is not None
            asked = ASKED_DECIMALS if config.kinds.get(name) == "number" else 0
            decimals, is_weight = column.decimals or asked, column.profile.is_weight
            return Feature(name, decimals=decimals, is_weight=is_weight), column.numbers[usable], ""
        if name in config.features:
            return *_as_spelled(column.profile, column.categories.codes[usable], frame), ""
        return _pooled(name, column.categories, usable)

    def matrix(kept: dict[Feature, Column]) -> Floats:
        """Encode again, so that no second copy of every column waits beside the matrix."""
        values = np.empty((np.count_nonzero(usable), len(kept)))
        for position, column in enumerate(kept.values()):
            values[:, position] = encode(column)[1]
        return values

    features: dict[Feature, Column] = {}
    context: dict[Feature, Column] = {}
    notes, constant, gaps, warnings = [], [], [], []
    roles = {config.label, config.person, config.score}.difference(config.features)
    names = [name for name in frame.places if name not in roles]
    for done, column in enumerate(side_by_side(lambda name: columns.as_set(name, config), names)):
        report(done / len(names))
        name, kind, note = column.profile.name, column.profile.kind, column.profile.note
        named, wanted = name in config.features, is_wanted(name, columns, config)
        fits = kind in FEATURE_KINDS and not column.profile.is_weight
        if not named and kind in ("id", "text"):
            notes += [(name, note)] if wanted else []
            continue
        if column.profile.out_of_range:
            if named:
                raise InputError(f"{quoted(name)}: {note}")
            warnings += [f"{quoted(name)}: {note}"] if wanted else []
            continue
        feature, values, pooling = encode(column)
        varies = bool(np.fmin.reduce(values) < np.fmax.reduce(values))
        if named or (wanted and fits and varies):
            seen = frame.category(name, values) if column.categories else frame.number(name)
            features[replace(feature, fixed=not (fits and varies), frame_columns=(seen,))] = column
            notes += [(name, note), (name, pooling)] if fits and varies else []
            if missing := np.count_nonzero(np.isnan(values)):
                gaps.append(f"{missing:,} in {quoted(name)}")
        elif wanted and fits:
            if config.kinds.get(name) in NUMERIC_KINDS and not column.profile.distinct:
                raise InputError(
                    f"{quoted(name)} holds no numbers. Make it a category, or ignore it."
                )
            constant.append(name)
        else:
            notes += [(name, note)] if wanted or (fits and name in config.protected_columns) else []
            context |= {feature: column} if varies else {}
    _check_features(list(features), config, warnings)

    free = tuple(column for feature, column in features.items() if not feature.fixed)
    inference, values = infer_among(columns, free, config), matrix(features)
    settled, orders = inference.settled(config), {o.column: o for o in inference.records.orders}
    ages = {each.column for each in inference.records.personal if each.may_rise}
    described = [
        _with_states(feature, cells, settled, is_age=feature.name in ages)
        for feature, cells in zip(features, values.T, strict=True)
    ]
    categories = [feature.name for feature in described if feature.is_category]
    for name in (*categories, *filter(columns.dummies, config.rules)):
        if name not in orders:
            _check_unordered(name, config)
    sets = [link.columns for link in inference.links if link.kind == "dummies"]
    sets = [tuple(sorted(each)) for each in sets] if columns.conventions.any_layout else sets
    flags = {name: inference.flags[name][usable] for each in sets for name in each}
    folded, values = _with_dummies_folded(described, values, sets, flags, frame)
    folded = tuple(
        _with_order(feature, column, orders.get(feature.name), config)
        for feature, column in zip(folded, values.T, strict=True)
    )
    if columns.conventions.any_layout:
        context = dict(sorted(context.items(), key=lambda pair: pair[0].name))
        if not config.features:
            by_name = sorted(range(len(folded)), key=lambda place: folded[place].name)
            folded, values = tuple(folded[place] for place in by_name), values.take(by_name, 1)
    notices = [f"{quoted(name)}: {note}" for name, note in notes if note]
    notices += _notices(constant, gaps, seen=columns.conventions.special_numbers)
    return Encoded(folded, values, tuple(context), matrix(context), inference, notices, warnings)


def _notices(constant: list[str], gaps: list[str], *, seen: bool) -> Iterator[str]:
    if constant:
        yield f"Constant or empty, so not a feature: {listed(constant, NAMED_COLUMNS)}."
    if gaps:
        more = len(gaps) - NAMED_COLUMNS
        yield (
            "Missing numbers are filled in from each model's training rows"
            + (", and a built-in model sees which were blank: " if seen else ": ")
            + ", ".join(gaps[:NAMED_COLUMNS])
            + (f" and some in {more:,} more columns." if more > 0 else ".")
        )


def _as_spelled(
    profile: ColumnProfile, merged: Ints, frame: FrameColumns
) -> tuple[Feature, Floats]:
    """A fitted model tells every spelling apart, so none is merged or pooled."""
    spelling, spellings = frame.texts(profile.name).factorize(sort=True)
    rank = np.empty(len(spellings))
    rank[spelling] = np.where(merged == BLANK, np.inf, merged)
    order = np.argsort(rank, kind="stable")
    values = np.argsort(order)[spelling].astype(float)
    if profile.kind != "category":
        return Feature(profile.name), values
    tidy = pd.Index(spellings[order]).str.strip()
    levels = tuple(level or BLANK_LEVEL for level in (tidy if tidy.is_unique else spellings[order]))
    blanks = tuple(np.flatnonzero(np.isinf(rank[order])).tolist())
    return Feature(profile.name, levels, placeholders=blanks), values


def _with_states(feature: Feature, values: Floats, config: AuditConfig, *, is_age: bool) -> Feature:
    """`config` is settled, so it holds every code."""
    if feature.is_category or feature.fixed:
        return feature
    codes = tuple(code for code in config.codes.get(feature.name, ()) if (values == code).any())
    if not (conventions := conventions_of(config)).special_numbers:
        return replace(feature, codes=codes)
    amounts = values[~np.isnan(values) & ~np.isin(values, codes)]
    return replace(
        feature,
        codes=codes,
        has_blanks=bool(np.isnan(values).any()),
        only_rises=is_age and conventions.ages_only_rise and is_unruled(feature.name, config),
        tame=tame_range(amounts),
        is_switch=bool(feature.decimals == 0 and len(amounts) and np.ptp(amounts) == 1),
    )


def _with_order(
    feature: Feature, values: Floats, order: ColumnOrder | None, config: AuditConfig
) -> Feature:
    """Places are in standard deviations, as a number's are. Two levels lie 1 apart."""
    if not feature.is_category or feature.fixed:
        return feature
    if conventions_of(config).finds_orders:
        placed = order.levels if order else ()
        silent = (
            level for level in not_given(feature.levels) if feature.levels[level] not in placed
        )
        feature = replace(feature, not_given=tuple(silent))
    if order is None:
        return feature
    rule = config.rules.get(feature.name)
    if rule and ((rule.low, rule.high) != (None, None) or isinstance(rule.max_change, str)):
        raise InputError(
            f"{quoted(feature.name)} is a category, so it has no range, and its largest change is "
            "a number of steps."
        )
    place_of = dict(zip(map(key, order.levels), order.places, strict=True))
    places = np.array([place_of.get(key(level), np.nan) for level in feature.levels])
    held = places[values.astype(np.intp)]
    held = held[~np.isnan(held)]
    unit = held.std() if len(np.unique(held)) > 2 else np.ptp(order.places)
    scaled = tuple(None if np.isnan(each) else each for each in (places / (unit or 1)).tolist())
    return replace(feature, places=scaled, only_rises=order.only_rises)


def _check_unordered(name: str, config: AuditConfig) -> None:
    rule = config.rules.get(name)
    if rule and (
        rule.direction in ("up", "down") or {rule.low, rule.high, rule.max_change} != {None}
    ):
        raise InputError(
            f"{quoted(name)} is a category, so it has no up, down or range, and no largest change. "
            "Give its values an order, make it fixed, drop the rule, or make it a number."
        )


def _with_dummies_folded(
    features: list[Feature],
    values: Floats,
    sets: Sequence[Sequence[str]],
    flags: Amounts,
    frame: FrameColumns,
) -> tuple[tuple[Feature, ...], Floats]:
    """Each category takes the place of its first dummy. The first two arguments are written to."""
    place_of, spare = {feature.name: place for place, feature in enumerate(features)}, []
    for dummies in sets:
        first, *rest = sorted(place_of[name] for name in dummies)
        taken = {*frame.places, *(feature.name for feature in features)}
        feature, cells = fold({name: flags[name] for name in dummies}, taken)
        seen = tuple(frame.category(name, cells) for name in dummies)
        features[first], values[:, first] = replace(feature, frame_columns=seen), cells
        spare += rest
    kept = tuple(feature for place, feature in enumerate(features) if place not in spare)
    return kept, np.delete(values, spare, axis=1) if spare else values


def _pooled(name: str, categories: Categories, rows: Bools) -> tuple[Feature, Floats, str]:
    """The feature, its values in these rows, and a note if rare values were pooled."""
    codes = categories.codes[rows]
    has_blanks = bool((codes == BLANK).any())
    common = categories.by_count(rows)
    room = MAX_LEVELS - has_blanks
    kept = np.sort(common if len(common) <= room else common[: room - 1])
    levels, note = categories.names(kept), ""
    # One place more than there are levels, which BLANK (-1) indexes.
    position = np.full(len(categories.levels) + 1, len(kept), dtype=np.float64)
    position[kept] = np.arange(len(kept))
    if len(kept) < len(common):
        levels.append(_unused(POOLED_LEVEL, levels))
        note = f"Its {len(common) - len(kept):,} rarest values are pooled as {quoted(levels[-1])}."
    if has_blanks:
        position[BLANK] = len(levels)
        levels.append(_unused(BLANK_LEVEL, levels))
    feature = Feature(name, tuple(levels), placeholders=tuple(range(len(kept), len(levels))))
    return feature, position[codes], note


def _unused(placeholder: str, levels: list[str]) -> str:
    while placeholder in levels:
        placeholder = f"({placeholder})"
    return placeholder


def _check_features(features: Sequence[Feature], config: AuditConfig, warnings: list[str]) -> None:
    if not features:
        raise InputError(
            f"No column is left to predict {quoted(config.label)} from: each is ignored, constant, "
            "an identifier, a date or free text, or has another role. Ignore fewer columns, or "
            "change a column's kind." + "".join(f" {each}" for each in warnings)
        )
    width = sum(len(feature.levels) or 1 for feature in features)
    if width > MAX_ENCODED_WIDTH:
        widest = sorted(features, key=lambda feature: -len(feature.levels))
        raise InputError(
            f"The features need {width:,} model inputs (one a number, one a level of a category); "
            f"the limit is {MAX_ENCODED_WIDTH:,}. Ignore some columns; the widest come first: "
            f"{listed(feature.name for feature in widest)}."
        )

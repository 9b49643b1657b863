"""How far each column may move by itself, and the formulas and bounds that tie it to others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce

import numpy as np

from whodunit_core.model.encoding import Encoder
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.settings import AuditConfig, ColumnRule
from whodunit_core.table.links.link import Link, evaluate, in_order
from whodunit_core.table.schema import Feature, Schema

CONTINUOUS_DECIMALS = 6

SECTIONS = 16
"""A change is cut into these, twice over, to find how much of it breaks no link."""
NUDGE = 1e-4


def changed_cells(start: Floats, end: Floats) -> Bools:
    """Unlike `start != end`, false for a blank."""
    return np.abs(end - start) > 0


@dataclass(frozen=True, eq=False)
class Limits:
    """Each array has one entry a column."""

    ticks: Floats
    """Permitted values in one unit: 1 for whole numbers, 100 for two decimals."""
    low: Floats
    high: Floats
    may_rise: Bools
    may_fall: Bools
    most: Floats
    most_share: Floats
    """The largest change, and the largest as a share of the person's own value; or infinity."""

    @classmethod
    def of(cls, encoder: Encoder, config: AuditConfig) -> "Limits":
        rules = [rule_of(feature, config) for feature in encoder.features]
        # A category's levels are not stored in their order, so `switches` keeps its way and reach.
        rules = [
            ColumnRule() if feature.places and rule.direction != "fixed" else rule
            for feature, rule in zip(encoder.features, rules, strict=True)
        ]
        decimals = np.array([feature.decimals for feature in encoder.features])
        if config.continuous:
            decimals = np.maximum(decimals, CONTINUOUS_DECIMALS)
        whole = [feature.is_category or feature.is_switch for feature in encoder.features]
        ticks = np.where(whole, 1.0, 10.0**decimals)
        asked = np.array([(rule.low, rule.high) for rule in rules], float).T
        low, high = np.fmax(encoder.low, asked[0]), np.fmin(encoder.high, asked[1])
        # A range narrows the table's own. One that lies wholly outside it is taken as it stands.
        outside = low > high
        low = np.where(outside, np.fmin(*asked), low)
        high = np.where(outside, np.fmax(*asked), high)
        most, most_share = np.array([rule.most for rule in rules]).T
        return cls(
            ticks=ticks,
            # Rounded first, so that 0.29 × 100 = 28.999… does not lose the range's end.
            low=np.ceil(np.round(low * ticks, 3)) / ticks,
            high=np.floor(np.round(high * ticks, 3)) / ticks,
            may_rise=np.array([rule.direction in ("any", "up") for rule in rules]),
            may_fall=np.array([rule.direction in ("any", "down") for rule in rules]),
            most=most,
            most_share=most_share,
        )

    def take(self, columns: Ints | Sequence[int] | int) -> "Limits":
        return Limits(*(getattr(self, each.name).take(columns) for each in fields(self)))

    @cached_property
    def is_relative(self) -> Bools:
        """Whether how far a column may go depends on where the person starts."""
        return np.isfinite(self.most) | np.isfinite(self.most_share)

    def reach(self, start: Floats) -> tuple[Floats, Floats]:
        """The lowest and highest value on the grid that the largest change allows."""
        with np.errstate(invalid="ignore"):
            most = np.fmin(self.most, self.most_share * np.abs(start))
        low, high = (np.round(end * self.ticks, 6) for end in (start - most, start + most))
        return np.ceil(low) / self.ticks + 0.0, np.floor(high) / self.ticks

    def within_reach(self, start: Floats, end: Floats) -> Bools:
        if not self.is_relative.any():
            return np.asarray(True)
        low, high = self.reach(start)
        return (low <= end) & (end <= high)

    def move(self, start: Floats, wanted: Floats) -> Floats:
        """Go from `start` towards `wanted` as far as is allowed; a blank cell stays blank.

        A changed number lands on the column's grid and inside its range, even if it began outside.
        """
        rounded = np.round(wanted * self.ticks) / self.ticks
        target = np.clip(rounded, self.low, self.high)
        if self.is_relative.any():
            target = np.clip(target, *self.reach(start))
            fits = (self.low <= target) & (target <= self.high) & self.within_reach(start, target)
            target = np.where(fits, target, start)
        rises = (wanted > start) & (rounded > start) & (target > start) & self.may_rise
        falls = (wanted < start) & (rounded < start) & (target < start) & self.may_fall
        return np.where((rises | falls) & (self.low <= self.high), target, start)

    def allows(self, start: Floats, end: Floats) -> Bools:
        """Whether each change has a permitted way and size, and goes no further out of range."""
        rises = self.may_rise & (end > start) & (end <= self.high)
        falls = self.may_fall & (end < start) & (end >= self.low)
        return ((rises | falls) & self.within_reach(start, end)) | (end == start)


def rule_of(feature: Feature, config: AuditConfig) -> ColumnRule:
    """A set of dummies has the greatest of their weights; `switches` holds their other rules."""
    if feature.fixed:
        return ColumnRule(direction="fixed")
    rule = _own_rule(feature, config)
    if not feature.flags:
        return rule
    if feature.name not in config.rules:
        rule = replace(rule, weight=max(config.rule_for(each).weight for each in feature.columns))
    return rule if switches(feature, config).any() else replace(rule, direction="fixed")


def _own_rule(feature: Feature, config: AuditConfig) -> ColumnRule:
    rule = config.rule_for(feature.name)
    return replace(rule, direction="up") if feature.only_rises else rule


def switches(feature: Feature, config: AuditConfig) -> Bools:
    """(levels, levels): whether a category may go from one to the other."""
    levels = np.arange(len(feature.levels))
    allowed = ~np.isin(levels, feature.placeholders + feature.not_given) & (
        levels != levels[:, None]
    )
    if feature.places:
        rule, places = _own_rule(feature, config), np.array(feature.places, float)
        ranks = np.where(np.isnan(places), np.nan, np.unique(places, return_inverse=True)[1])
        steps = ranks - ranks[:, None]
        ways = ((steps > 0) & (rule.direction != "down")) | ((steps < 0) & (rule.direction != "up"))
        # From a state such as "unemployed" a step has no way or length, so no rule could be kept.
        may_leave = np.isnan(places) & ~np.isin(levels, feature.not_given)
        may_leave &= rule.direction == "any" and rule.max_change is None
        allowed &= (ways & (np.abs(steps) <= rule.most[0])) | np.outer(may_leave, ~np.isnan(places))
    for column, flags in zip(feature.columns, np.array(feature.flags).T, strict=False):
        rule = config.rule_for(column)
        if rule.direction in ("fixed", "down") or (rule.high is not None and rule.high < 1):
            allowed &= flags[:, None] | ~flags
        if rule.direction in ("fixed", "up") or (rule.low or 0) > 0:
            allowed &= ~flags[:, None] | flags
    return allowed


@dataclass(frozen=True, eq=False)
class LinkedColumns:
    """Columns that are tied to one another and to no others. Arrays hold these columns alone.

    A row that breaks a link to begin with keeps its own discrepancy: a plan neither widens it,
    nor gains anything by mending it.
    """

    positions: Ints
    """Among the features."""
    names: tuple[str, ...]
    formulas: tuple[Link, ...]
    """Each after those that derive its inputs."""
    bounds: tuple[Link, ...]
    limits: Limits
    """A derived column's are those that its new value must meet."""

    @classmethod
    def all_of(cls, schema: Schema, limits: Limits) -> Iterator["LinkedColumns"]:
        groups: list[set[str]] = []
        links = [link for link in schema.links if link.kind != "dummies"]
        for link in links:
            touched = [group for group in groups if group.intersection(link.columns)]
            groups = [group for group in groups if group not in touched]
            groups.append(set(link.columns).union(*touched))
        for group in groups:
            names = tuple(sorted(group, key=schema.position_of))
            positions = np.array([schema.position_of(name) for name in names])
            own = [link for link in links if link.columns[0] in group]
            bounds = tuple(link for link in own if link.kind == "bound")
            yield cls(positions, names, tuple(in_order(own)), bounds, limits.take(positions))

    def strained(self, start: Floats, end: Floats) -> Ints:
        """The rows that `keep` might alter. Most changes come nowhere near a bound."""
        moved = changed_cells(start, end).any(1)
        if not self.formulas:
            moved &= reduce(np.fmax, [link.gap(self._named(end)) for link in self.bounds]) > 0
        return np.flatnonzero(moved)

    def keep(self, start: Floats, end: Floats) -> Floats:
        """`end`, with every link kept. Where that breaks a rule, as much of the way as does not."""
        kept, valid = self._settled(start, end)
        if not valid.all():
            best, each = start[~valid], np.arange(np.count_nonzero(~valid))
            start, change = (x[~valid].repeat(SECTIONS - 1, 0) for x in (start, end - start))
            reached = np.zeros((len(best), 1))
            for width in (1 / SECTIONS, 1 / SECTIONS**2):
                shares = (reached + width * np.arange(1, SECTIONS)).reshape(-1, 1)
                partly, fits = self._settled(
                    start, self.limits.move(start, start + shares * change)
                )
                passed = (fits.reshape(len(best), -1) * np.arange(1, SECTIONS)).max(1)
                best[passed > 0] = partly[each * (SECTIONS - 1) + passed - 1][passed > 0]
                reached += width * passed[:, None]
            kept[~valid] = best
        return kept

    def without_pushing(self, start: Floats, end: Floats) -> Floats:
        """Each column of `end` as far as it could go if the other side of a bound stood still."""
        end = end.copy()
        for low, high in self.pairs:
            lower, upper = start[:, low], start[:, high]
            end[:, low] = np.fmin(end[:, low], np.maximum(lower, upper))
            end[:, high] = np.fmax(end[:, high], np.minimum(lower, upper))
        return self.limits.move(start, end)

    def net_slopes(self, start: Floats, slopes: Floats, scale: Floats) -> Floats:
        """From slopes for a standard deviation of each column alone, to those with its links.

        A derived column's slope goes to its inputs. Where the two sides of a bound pull towards
        each other, the weaker gives up its slope and just follows.
        """
        slopes, amounts = slopes / scale, self._named(start)
        for link in reversed(self.formulas):
            derived, result = self._at[link.columns[0]], evaluate(link.right, amounts)
            for name in link.columns[1:]:
                nudge = NUDGE * scale[self._at[name]]
                nudged = evaluate(link.right, amounts | {name: amounts[name] + nudge})
                with np.errstate(invalid="ignore"):
                    rate = (nudged - result) / nudge + 0 * start[:, derived]
                if link.threshold:  # Flat but for one step: the slope to it, if the step helps.
                    sign, cut = link.threshold
                    reach = np.abs(cut - amounts[name]) + 1 / self.limits.ticks[self._at[name]]
                    helps = slopes[:, derived] * (1 - 2 * result) > 0
                    rate = helps * (1 if ">" in sign else -1) / reach
                slopes[:, self._at[name]] += slopes[:, derived] * np.where(
                    np.isfinite(rate), rate, 0
                )
            slopes[:, derived] = 0
        for low, high in self.pairs:
            if self.limits.may_rise[low] and self.limits.may_fall[high]:
                up, down = slopes[:, low].copy(), -slopes[:, high]
                slopes[(up > 0) & (up < down), low] = 0
                slopes[(down > 0) & (down <= up), high] = 0
        return slopes * scale

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """The lower and upper column of each bound in which either can push the other along."""
        free = set(self.names) - {link.left for link in self.formulas}
        return [
            (self._at[link.columns[0]], self._at[link.columns[1]])
            for link in self.bounds
            if link.left in free and link.right in free
        ]

    def _settled(self, start: Floats, end: Floats) -> tuple[Floats, Bools]:
        """`end` with its bounds met and its formulas worked out, and the rows where that worked."""
        end, valid = np.array(end, order="F"), np.ones(len(end), bool)
        self._meet_bounds(start, end)
        before, after = self._named(start), self._named(end)
        for link in self.formulas:
            column, gap = self._at[link.columns[0]], link.gap(before)
            moved = _any_moved(start, end, [self._at[name] for name in link.columns[1:]])
            limits, own = self._each[column], start[:, column]
            with np.errstate(invalid="ignore"):
                result = evaluate(link.right, after) + np.where(np.abs(gap) > link.slack, gap, 0)
                result = np.round(result * limits.ticks) / limits.ticks + 0.0
            end[:, column] = np.where(moved & ~np.isnan(own), result, own)
            valid &= np.isnan(own) | limits.allows(own, end[:, column])
        for link in self.bounds:
            valid &= ~(link.gap(after) > np.fmax(link.gap(before), link.slack))
        return end, valid

    def _meet_bounds(self, start: Floats, end: Floats) -> None:
        """A column that meets a bound pushes the other side along or, failing that, stops."""
        for pushing in (True, False):
            for _ in self.pairs:  # A push can travel down a chain of bounds.
                if not sum(self._meet(start, end, *pair, pushing) for pair in self.pairs):
                    break

    def _meet(self, start: Floats, end: Floats, low: int, high: int, pushing: bool) -> bool:
        """Whether any row was changed."""
        excess = np.maximum(start[:, low] - start[:, high], 0)
        rows = np.flatnonzero(end[:, low] - end[:, high] > excess)
        if not len(rows):
            return False
        first, last = start[rows], end[rows]
        lower, upper, excess = last[:, low], last[:, high], excess[rows]
        rose, fell = lower > first[:, low], upper < first[:, high]
        if pushing:
            raised = self._onto_grid(first, high, lower - excess, 1)
            lowered = self._onto_grid(first, low, upper + excess, -1)
            lower, upper = np.where(rose, lower, lowered), np.where(fell, upper, raised)
        else:
            stopped = self._onto_grid(first, low, np.maximum(upper + excess, first[:, low]), -1)
            lower = np.where(rose, np.minimum(lower, np.maximum(stopped, first[:, low])), lower)
            stopped = self._onto_grid(first, high, np.minimum(lower - excess, first[:, high]), 1)
            upper = np.where(fell, np.maximum(upper, np.minimum(stopped, first[:, high])), upper)
        end[rows, low], end[rows, high] = lower, upper
        return bool((lower != last[:, low]).any() or (upper != last[:, high]).any())

    def _onto_grid(self, start: Floats, column: int, wanted: Floats, way: int) -> Floats:
        """A move to `wanted`, rounded up or, with a `way` of -1, down."""
        limits, own = self._each[column], start[:, column]
        rounded = way * np.ceil(way * wanted * limits.ticks - 1e-6) / limits.ticks + 0.0
        return limits.move(own, np.where(wanted == own, own, rounded))

    def _named(self, values: Floats) -> dict[str, Floats]:
        return dict(zip(self.names, values.T, strict=True))

    @cached_property
    def _at(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names)}

    @cached_property
    def _each(self) -> list[Limits]:
        return [self.limits.take(column) for column in range(len(self.names))]


def _any_moved(start: Floats, end: Floats, columns: Sequence[int]) -> Bools:
    return np.asarray(changed_cells(start[:, columns], end[:, columns]).any(1))

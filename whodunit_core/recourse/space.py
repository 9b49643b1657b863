"""The changes that a person may make, and what they cost."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from whodunit_core.model.crossfit import Split
from whodunit_core.model.encoding import Encoder
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.settings import AuditConfig, CostName
from whodunit_core.recourse.constraints import (
    Limits,
    LinkedColumns,
    changed_cells,
    rule_of,
    switches,
)
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.links.link import in_order
from whodunit_core.table.schema import Schema

COSTS: dict[CostName, Callable[[Floats, Floats], Floats]] = {
    "l1": lambda sizes, weights: sizes @ weights,
    "l2": lambda sizes, weights: np.sqrt(sizes**2 @ weights**2),
    "changes": lambda sizes, weights: (sizes > 0) @ weights,
}
"""From each column's change (see `Space.sizes`) and weight to a cost."""


@dataclass(frozen=True, eq=False)
class Space:
    """Each array has one entry a feature, but `open_inputs` has one for each model input.

    Every plan is made by `move` and priced by `cost`.
    """

    cost_name: CostName
    schema: Schema
    limits: Limits
    """Of what a person moves. A derived column follows its inputs, and neither rises nor falls."""
    scale: Floats
    weights: Floats
    is_derived: Bools
    open_inputs: Bools
    """False for a level that no row may move to."""
    switches: Mapping[int, Bools]
    """For each category in which some switches are barred: (from, to), True where one is not."""
    linked: tuple[LinkedColumns, ...]

    @staticmethod
    def of_split(split: Split) -> "Space":
        """Made once, for the hundreds of searches in a fold."""
        if split not in _SPACES:
            _SPACES[split] = Space.of(split.dataset, split.encoder, split.config)
        return _SPACES[split]

    @classmethod
    def of(cls, dataset: Dataset, encoder: Encoder, config: AuditConfig) -> "Space":
        schema = dataset.schema
        limits, is_derived = Limits.of(encoder, config), np.zeros(len(schema.features), bool)
        for link in reversed(in_order(schema.links)):
            derived, *inputs = map(schema.position_of, link.columns)
            is_derived[derived] = True
            if not (limits.may_rise[derived] or limits.may_fall[derived] or link.threshold):
                limits.may_rise[inputs] = limits.may_fall[inputs] = False
        barred = {
            column: switches(feature, config)
            for column, feature in enumerate(schema.features)
            if feature.placeholders or feature.flags or feature.not_given or feature.places
        }
        open_inputs = np.ones(encoder.width, bool)
        for column, allowed in barred.items():
            open_inputs[encoder.inputs_of(column)] = allowed.any(0)
        return cls(
            cost_name=config.cost,
            schema=schema,
            limits=replace(
                limits,
                may_rise=limits.may_rise & ~is_derived,
                may_fall=limits.may_fall & ~is_derived,
            ),
            scale=encoder.scale,
            weights=np.array([rule_of(each, config).weight for each in schema.features], float),
            is_derived=is_derived,
            open_inputs=open_inputs,
            switches=barred,
            linked=tuple(LinkedColumns.all_of(schema, limits)),
        )

    @property
    def is_category(self) -> Bools:
        return self.schema.is_category

    @cached_property
    def distances(self) -> dict[int, Floats]:
        """For each ordered category: (from, to), the size of each switch.

        From outside the order, it is the mean of those from the levels in it.
        """
        distances = {}
        for column, feature in enumerate(self.schema.features):
            if feature.places:
                places = np.array(feature.places, float)
                apart = np.abs(places - places[:, None])
                apart[np.isnan(places)] = apart[~np.isnan(places)].mean(0)
                distances[column] = np.nan_to_num(apart, nan=1)
                np.fill_diagonal(distances[column], 0)
        return distances

    @property
    def units(self) -> Floats | None:
        """The change in each number that costs 1, if a cost grows with the change."""
        return None if self.cost_name == "changes" else self.scale / self.weights

    @property
    def ticks(self) -> Floats:
        return self.limits.ticks

    @property
    def low(self) -> Floats:
        return self.limits.low

    @property
    def high(self) -> Floats:
        return self.limits.high

    @property
    def may_rise(self) -> Bools:
        return self.limits.may_rise

    @property
    def may_fall(self) -> Bools:
        return self.limits.may_fall

    @property
    def least_cost(self) -> float:
        """What the smallest change costs: nothing, if a number can move by a little."""
        whole = [feature.is_category or feature.is_switch for feature in self.schema.features]
        least = np.array(whole, float)
        for column, distances in self.distances.items():
            least[column] = distances[distances > 0].min(initial=1)
        flat = 1 if self.cost_name == "changes" else least
        return float(min((self.weights * flat)[self.may_rise | self.may_fall], default=0))

    def move(self, start: Floats, wanted: Floats) -> Floats:
        """Go from `start` towards `wanted` as far as the rules, codes and links allow.

        The last axis is the features. Derived columns are worked out, whatever `wanted` holds for
        them, and a column that passes a bound takes the other side with it if that may move.
        """
        return self.settled(start, self.move_alone(start, wanted))

    def settled(self, start: Floats, end: Floats) -> Floats:
        """As `move`, in place, for an `end` whose columns each keep their own limits already."""
        for column, code in self.schema.codes:
            np.copyto(end[..., column], start[..., column], where=end[..., column] == code)
        if not self.linked:
            return end
        shape, features = end.shape, end.shape[-1]
        start, end = np.broadcast_to(start, shape).reshape(-1, features), end.reshape(-1, features)
        for group in self.linked:
            at = group.positions
            if not len(rows := group.strained(start[:, at], end[:, at])):
                continue
            before, after = start[rows], end[rows]
            first = self.schema.amounts(before)[:, at]
            kept = group.keep(first, np.where(np.isnan(first), np.nan, after[:, at]))
            after[:, at] = np.where(np.isnan(first), before[:, at], kept)
            onto_a_code = (self.schema.coded(after) & (after != before)).any(1, keepdims=True)
            end[rows] = np.where(onto_a_code, before, after)
        return end.reshape(shape)

    def move_alone(self, start: Floats, wanted: Floats) -> Floats:
        """As `move`, but each column as if it had no link: how far it could go, and not a plan."""
        schema = self.schema
        end = self.limits.move(start, schema.amounts(wanted))
        start = np.broadcast_to(start, end.shape)
        for column, allowed in self.switches.items():
            before, after = start[..., column], end[..., column]
            barred = ~allowed[before.astype(np.intp), after.astype(np.intp)]
            np.copyto(after, before, where=barred)
        for column, code in schema.codes:
            before, after = start[..., column], end[..., column]
            np.copyto(after, before, where=(before == code) | (after == code))
        return end

    def single_moves(self, start: Floats, columns: Ints, values: Floats) -> Floats:
        """(rows, moves): the size of sending one column to one value; infinite if it is barred."""
        own, limits = self.schema.amounts(start)[:, columns], self.limits.take(columns)
        steps = values - own
        allowed = (limits.may_rise & (steps > 0)) | (limits.may_fall & (steps < 0))
        allowed &= limits.within_reach(own, values)
        sizes = np.where(self.is_category[columns], 1.0, np.abs(steps) / self.scale[columns])
        for column, switchable in self.switches.items():
            moves = columns == column
            levels = np.ix_(start[:, column].astype(np.intp), values[moves].astype(np.intp))
            allowed[:, moves] &= switchable[levels]
            if column in self.distances:
                sizes[:, moves] = self.distances[column][levels]
        return np.where(allowed, sizes, np.inf)

    def without_max_change(self) -> "Space":
        def freed(limits: Limits) -> Limits:
            endless = np.full_like(limits.most, np.inf)
            return replace(limits, most=endless, most_share=endless)

        linked = tuple(replace(group, limits=freed(group.limits)) for group in self.linked)
        return replace(self, limits=freed(self.limits), linked=linked)

    def furthest(self, start: Floats, wanted: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Rows, and how far each column could go; then, where a bound is met, how far unaided."""
        yield np.arange(len(start)), (far := self.move_alone(start, wanted))
        if bounded := [group for group in self.linked if group.pairs]:
            unaided, amounts = far.copy(), self.schema.amounts(start)
            for group in bounded:
                at = group.positions
                unaided[:, at] = group.without_pushing(amounts[:, at], far[:, at])
            if len(rows := np.flatnonzero(changed_cells(far, unaided).any(1))):
                yield rows, self.move_alone(start[rows], unaided[rows])

    def net_slopes(self, start: Floats, slopes: Floats) -> Floats:
        """From the slope of each column, (rows, features), to that with what it takes along."""
        amounts, slopes = self.schema.amounts(start), slopes.copy()
        # A yes/no category comes with the gain from switching, and not with a slope from 0 to 1.
        answers = self.is_derived & self.is_category
        slopes[:, answers] *= (1 - 2 * start[:, answers]) * self.scale[answers]
        for group in self.linked:
            at = group.positions
            slopes[:, at] = group.net_slopes(amounts[:, at], slopes[:, at], self.scale[at])
        return slopes

    def sizes(self, start: Floats, end: Floats) -> Floats:
        """How far each column moves, in standard deviations; 1 for a switch that has no order.

        A derived column is paid for through its inputs, and so has a size of 0.
        """
        distance = np.fmax(np.abs(end - start) / self.scale, 0)  # A blank has not moved.
        flat = self.is_category
        if self.schema.codes:
            flat = flat | self.schema.coded(start) | self.schema.coded(end)
        sizes = np.where(flat, distance > 0, distance)
        for column, distances in self.distances.items():
            before, after = (each[..., column].astype(np.intp) for each in (start, end))
            sizes[..., column] = distances[before, after]
        sizes[..., self.is_derived] = 0
        return sizes

    def cost(self, start: Floats, end: Floats) -> Floats:
        return COSTS[self.cost_name](self.sizes(start, end), self.weights)


_SPACES: WeakKeyDictionary[Split, Space] = WeakKeyDictionary()

"""The changes that a person may make, and what they cost."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import AuditConfig, CostName
from whodunit_core.model.encoding import Encoder
from whodunit_core.recourse.limits import Limits, rule_of, switches
from whodunit_core.recourse.linked import LinkedColumns
from whodunit_core.table.dataset import Dataset
from whodunit_core.table.links.link import in_order
from whodunit_core.table.schema import Schema

COSTS: dict[CostName, Callable[[Floats, Floats], Floats]] = {
    "l1": lambda sizes, weights: sizes @ weights,
    "l2": lambda sizes, weights: np.sqrt(sizes**2 @ weights**2),
    "changes": lambda sizes, weights: (sizes > 0) @ weights,
}
"""From each column's change (in standard deviations; 1 for a category) and weight to a cost."""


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

    @classmethod
    def of(cls, dataset: Dataset, encoder: Encoder, config: AuditConfig) -> "Space":
        schema = dataset.schema
        limits, is_derived = Limits.of(encoder, config), np.zeros(len(schema.features), bool)
        for link in reversed(in_order(schema.links)):
            derived, *inputs = map(schema.position_of, link.columns)
            is_derived[derived] = True
            if not limits.may_rise[derived] and not limits.may_fall[derived]:
                limits.may_rise[inputs] = limits.may_fall[inputs] = False
        barred = {
            column: switches(feature, config)
            for column, feature in enumerate(schema.features)
            if feature.placeholders or feature.flags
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
        flat = np.array(whole) | (self.cost_name == "changes")
        return float(min((self.weights * flat)[self.may_rise | self.may_fall], default=0))

    def move(self, start: Floats, wanted: Floats) -> Floats:
        """Go from `start` towards `wanted` as far as the rules, codes and links allow.

        The last axis is the features. Derived columns are worked out, whatever `wanted` holds for
        them, and a column that passes a bound takes the other side with it if that may move.
        """
        end = self.move_alone(start, wanted)
        if not self.linked:
            return end
        shape, features = end.shape, end.shape[-1]
        start, end = np.broadcast_to(start, shape).reshape(-1, features), end.reshape(-1, features)
        amounts = self.schema.amounts(start)
        for group in self.linked:
            columns = group.positions
            rows = np.flatnonzero((np.abs(end[:, columns] - amounts[:, columns]) > 0).any(1))
            cells = np.ix_(rows, columns)
            first = amounts[cells]
            kept = group.keep(first, np.where(np.isnan(first), np.nan, end[cells]))
            end[cells] = np.where(np.isnan(first), start[cells], kept)
        if amounts is not start:
            onto_a_code = (self.schema.coded(end) & (end != start)).any(1)
            end[onto_a_code] = start[onto_a_code]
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

    def furthest(self, start: Floats, wanted: Floats) -> Iterator[Floats]:
        """How far each column could go. With bounds, then how far it could go unaided."""
        yield (far := self.move_alone(start, wanted))
        if bounded := [group for group in self.linked if group.pairs]:
            far, amounts = far.copy(), self.schema.amounts(start)
            for group in bounded:
                at = group.positions
                far[:, at] = group.without_pushing(amounts[:, at], far[:, at])
            yield self.move_alone(start, far)

    def net_slopes(self, start: Floats, slopes: Floats) -> Floats:
        """From the slope of each column, (rows, features), to that with what it takes along."""
        amounts, slopes = self.schema.amounts(start), slopes.copy()
        for group in self.linked:
            at = group.positions
            slopes[:, at] = group.net_slopes(amounts[:, at], slopes[:, at], self.scale[at])
        return slopes

    def sizes(self, start: Floats, end: Floats) -> Floats:
        """How far each column moves, in standard deviations; 1 for a change of category or state.

        A derived column is paid for through its inputs, and so has a size of 0.
        """
        distance = np.nan_to_num(np.abs(end - start) / self.scale)
        flat = self.is_category
        if self.schema.codes:
            flat = flat | self.schema.coded(start) | self.schema.coded(end)
        sizes = np.where(flat, distance > 0, distance)
        sizes[..., self.is_derived] = 0
        return sizes

    def cost(self, start: Floats, end: Floats) -> Floats:
        return COSTS[self.cost_name](self.sizes(start, end), self.weights)

"""One form for every tree ensemble and scorecard: plain arrays, checked, and read by compiled code.

A row goes left at a node if its value is at most the threshold, and the other way if the value is
one of the node's exceptions. So a split on categories is a threshold of minus infinity, with the
categories that go left as its exceptions. A scorecard is one tree for each characteristic.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.records.errors import InputError

LEAF = -1
LEAST_CHANCE = 1e-6
MOST_NODES = 5_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Tree:
    """One entry for each node, the root first. Children are counted within the tree."""

    feature: ArrayLike
    """The input that the node asks about, or `LEAF`."""
    threshold: ArrayLike
    left: ArrayLike
    right: ArrayLike
    blank_left: ArrayLike
    value: ArrayLike
    """Only a leaf's counts."""
    exceptions: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """By node."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble:
    """The nodes of all its trees, end to end. Whatever could mislead a kernel is refused."""

    inputs: int
    starts: Ints
    """Tree t has the nodes from `starts[t]`, its root, up to `starts[t + 1]`."""
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    blank_left: Bools
    value: Floats
    exception_starts: Ints
    exceptions: Floats
    """Node n has those from `exception_starts[n]` up to `exception_starts[n + 1]`."""
    base: float = 0.0
    averages_chances: bool = False
    """A forest's leaves hold chances. Otherwise they hold log-odds, which are added to `base`."""

    def __post_init__(self) -> None:
        for each in fields(self):
            if kind := _KINDS.get(each.type):
                array: np.ndarray = np.ascontiguousarray(getattr(self, each.name), kind)
                _require(array.ndim == 1, "its nodes are not plain lists")
                object.__setattr__(self, each.name, array)
        self._check()

    @classmethod
    def of(
        cls, trees: Sequence[Tree], inputs: int, base: float = 0.0, averages_chances: bool = False
    ) -> "Ensemble":
        _require(len(trees) > 0, "there are none")
        names = ("feature", "threshold", "left", "right", "blank_left", "value")
        sizes = np.array([[np.size(getattr(tree, name)) for name in names] for tree in trees])
        _require((sizes == sizes[:, :1]).all(), "a tree's lists differ in length")
        starts = np.cumsum([0, *sizes[:, 0]])
        nodes = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in names}
        for side in ("left", "right"):
            nodes[side] = nodes[side] + np.repeat(starts[:-1], sizes[:, 0])
        counts, exceptions = np.zeros(starts[-1] + 1, np.int64), list[float]()
        for tree, start, size in zip(trees, starts, sizes[:, 0], strict=False):
            for node, listed in sorted(tree.exceptions.items()):
                _require(0 <= node < size, "categories are listed for a node that is not there")
                counts[start + node + 1] = len(listed)
                exceptions.extend(listed)
        return cls(
            inputs=inputs,
            starts=starts,
            exception_starts=counts.cumsum(),
            exceptions=np.array(exceptions),
            base=base,
            averages_chances=averages_chances,
            **nodes,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def leaves(self, rows: Floats) -> Ints:
        """(trees, rows): the node in which each row ends."""
        from whodunit_core.model.traversal import leaves_of

        return leaves_of(self.starts, self.splits, self._readable(rows))

    def log_odds(self, rows: Floats) -> Floats:
        from whodunit_core.model.traversal import totals_of

        totals = totals_of(self.starts, self.splits, self.value, self._readable(rows))
        return self.from_totals(totals)

    def from_totals(self, totals: Floats) -> Floats:
        """The log-odds of rows whose leaves add up to these."""
        if self.averages_chances:
            return logit(np.clip(totals / len(self), LEAST_CHANCE, 1 - LEAST_CHANCE))
        return totals + self.base

    def total_for(self, log_odds: float) -> float:
        """What a row's leaves must add up to, for these log-odds."""
        return float(expit(log_odds) * len(self) if self.averages_chances else log_odds - self.base)

    @property
    def splits(self) -> tuple[np.ndarray, ...]:
        """What `child` reads."""
        sides = (self.left, self.right, self.blank_left)
        return (self.feature, self.threshold, *sides, self.exception_starts, self.exceptions)

    def _readable(self, rows: Floats) -> Floats:
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            raise InputError(f"The model reads {self.inputs} columns; got {rows.shape[-1]}.")
        return np.require(rows, np.float64, ["C", "W"])

    def _check(self) -> None:
        count, starts, listed = len(self.feature), self.starts, self.exception_starts
        _require(count <= MOST_NODES, f"they have more than {MOST_NODES:,} nodes")
        per_node = (self.threshold, self.left, self.right, self.blank_left, self.value, listed[1:])
        _require(all(len(each) == count for each in per_node), "their lists differ in length")
        _require(count > 0 and _divides(starts, count, least=1), "a tree has no nodes")
        _require(_divides(listed, len(self.exceptions), least=0), "their categories are damaged")
        known = (self.feature >= LEAF) & (self.feature < self.inputs)
        _require(known.all(), f"a split asks about none of the {self.inputs} columns")
        is_split = self.feature != LEAF
        _require(not np.isnan(self.threshold[is_split]).any(), "a threshold is not a number")
        sizes = np.abs(np.append(self.value[~is_split], self.base))
        _require((sizes < 1e30).all(), "a leaf's value or the base score is not a number")
        tree = np.repeat(np.arange(len(self)), np.diff(starts))[is_split]
        children = np.stack([self.left[is_split], self.right[is_split]])
        inside = (starts[tree] < children) & (children < starts[tree + 1])
        _require(inside.all(), "a branch leaves its tree or returns to the root")
        # A walk from a root that has no parent can only loop through a node that has two.
        _require(np.bincount(children.ravel(), minlength=1).max() <= 1, "a node has two parents")


_KINDS: dict[object, type] = {Ints: np.int64, Floats: np.float64, Bools: np.bool_}


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise InputError(f"The model's trees cannot be used: {otherwise}.")


def _divides(starts: Ints, count: int, least: int) -> bool:
    if not len(starts) or starts[0] != 0 or starts[-1] != count:
        return False
    return bool((starts >= 0).all() and (np.diff(starts) >= least).all())


def single_precision(thresholds: ArrayLike, *, strictly: bool = False) -> Floats:
    """Thresholds that part rows as these do once the rows are rounded to float32.

    scikit-learn's trees round and ask "at most"; XGBoost rounds and asks `strictly` "below".
    """
    with np.errstate(over="ignore", invalid="ignore"):
        exact = np.asarray(thresholds, np.float64)
        last = exact.astype(np.float32)
        is_past = np.full(last.shape, True) if strictly else last > exact
        last = np.where(is_past, np.nextafter(last, np.float32(-np.inf)), last)
        halfway = (last.astype(np.float64) + np.nextafter(last, np.float32(np.inf))) / 2
        edge = np.where(halfway.astype(np.float32) > last, np.nextafter(halfway, -np.inf), halfway)
    return np.where(np.isfinite(edge), edge, exact)

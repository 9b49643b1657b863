"""All the evidence of forgery, and the two stacked networks that weigh it.

A forger works under one label, so the rows with the other label show what is normal here. Each
measure is given three ways: as it is; *standardised* by the other label's rows; and by its
*excess*, which is how far the rows that are highest in it have this row's label more often than
their cells explain. An honest table has odd rows too, but under both labels.

The first stage judges each row by its own measures. The second also knows what the first made of
the rest of the table, so a lone odd row stays unflagged, and a row whose twin is plainly the copy
is cleared.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import side_by_side
from whodunit_core.suspicion.design import evenly, in_chunks
from whodunit_core.suspicion.distinct import DistinctRows
from whodunit_core.suspicion.forgery.collinear import Collinear
from whodunit_core.suspicion.forgery.copies import EditedCopy, ExactCopy, NeighbourLabels, Reused
from whodunit_core.suspicion.forgery.evidence import Evidence
from whodunit_core.suspicion.forgery.rare_values import OffGrid, RarePair, Residuals
from whodunit_core.suspicion.matching import NO_ROW

# Beside each is the fault of `benchmarks.detection` or `forgeries` that most needs it.
EVIDENCE: tuple[type[Evidence], ...] = (
    ExactCopy,  # poison
    EditedCopy,  # typical
    Collinear,  # poison
    OffGrid,  # averaged
    Residuals,  # recombined
    RarePair,  # recombined
    Reused,  # recombined
    NeighbourLabels,  # clustered
)
"""After a change here, run `benchmarks/fit_evidence.py`, which writes `weights.json`."""
MEASURES = tuple(f"{kind.name}: {measure}" for kind in EVIDENCE for measure in kind.measures)
KIND_OF_MEASURE = np.repeat(np.arange(len(EVIDENCE)), [len(kind.measures) for kind in EVIDENCE])
PATH = Path(__file__).with_name("weights.json")
Rows = slice | Ints

HIGHEST = 0.08
"""The share of rows that count as standing highest in a measure."""
EFFECTIVE_ROWS = 1_500
"""An excess counts for no more rows than this: past it, the linear model's own error would show."""
RIDGE = 0.3
FEW_SUSPECTS = 5.0
"""What the suspects have in common is shrunk as if so many more of them were ordinary. Without
this or the ridge, `benchmarks.detection` loses "poison"."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """One hidden layer of rectified units. It gives log odds."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    bias: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return np.maximum(inputs @ self.hidden.T + self.hidden_bias, 0) @ self.output + self.bias


@dataclass(frozen=True, eq=False)
class Weights:
    measures: tuple[str, ...]
    """What they were fitted on, in order."""
    first: Perceptron
    second: Perceptron

    def save(self) -> None:
        def plain(array: Floats) -> list[float]:
            return array.astype(float).round(4).tolist()

        PATH.write_text(json.dumps(asdict(self), default=plain) + "\n", encoding="utf-8")


@cache
def fitted_weights() -> Weights:
    stored = json.loads(PATH.read_text(encoding="utf-8"))
    first, second = (
        Perceptron(**{name: np.array(part, np.float32) for name, part in stored[key].items()})
        for key in ("first", "second")
    )
    return Weights(tuple(stored["measures"]), first, second)


@dataclass(frozen=True, eq=False)
class Measures:
    """All that the networks see of a table, in terms that mean the same in any table."""

    values: Floats
    """(rows, measures)."""
    labels: Bools
    cited: Sequence[Ints]
    centre: Floats
    scale: Floats
    excess: Floats
    """(2, measures): for the rows of each label."""

    @classmethod
    def of(cls, measures: Floats, rows: DistinctRows, cited: Sequence[Ints]) -> "Measures":
        labels, margin = rows.dataset.labels, rows.predictions.linear_margin
        some = evenly(len(labels))
        seen, sides, chance = measures[some], labels[some], expit(margin[some])
        centre, scale, excess = np.zeros((3, 2, measures.shape[1]), np.float32)
        highest = seen > np.quantile(seen, 1 - HIGHEST, axis=0)
        tempering = min(1.0, np.sqrt(EFFECTIVE_ROWS / len(seen)))
        surplus = (sides - chance) @ highest / np.sqrt(2 + (chance * (1 - chance)) @ highest)
        for label in (0, 1):
            others = seen[sides != label] if (sides != label).any() else seen
            low, centre[label], high = np.quantile(others, [0.05, 0.5, 0.95], axis=0)
            scale[label] = (high - low) / 3 + 0.2
            excess[label] = np.arcsinh((2 * label - 1) * tempering * surplus / 2)
        return cls(measures, labels, cited, centre, scale, excess)

    def first_inputs(self, rows: Rows, without: Bools | None = None) -> Floats:
        """(rows, 3 × measures + 2). The measures in `without` are put at their usual values."""
        measures, side = self.values[rows], self.labels[rows].astype(np.intp)
        if without is not None:
            measures = np.where(without, self.centre[side], measures)
        share = np.log([1 - self.labels.mean(), self.labels.mean()])
        parts = [np.arcsinh(measures / 2), self._standardised(rows, measures), self.excess[side]]
        return np.column_stack([*parts, side, share[side]]).astype(np.float32)

    def second_inputs(
        self, first: Perceptron, context: Floats, rows: Rows, without: Bools | None = None
    ) -> Floats:
        own = self.first_inputs(rows, without)
        return np.column_stack([own, first(own) / 2, context[rows]])

    def context(self, first: Perceptron) -> Floats:
        """For each row: how suspect its label's rows are, and the other label's; how much it
        resembles its label's suspects; and how suspect the rows are that each evidence cites.
        """
        log_odds = in_chunks(lambda some: first(self.first_inputs(some)), len(self.labels))
        chance, side = expit(log_odds), self.labels.astype(np.intp)
        share = np.bincount(side, chance, 2) / np.bincount(side, None, 2).clip(1)
        level = logit(share.clip(1e-4, 0.99)) / 2 + 2
        parts = [level[side], level[1 - side], self._resemblance(chance)]
        for rows in self.cited:
            theirs = 3 * chance[rows] * (rows != NO_ROW)
            parts += [theirs[:, 0], theirs.mean(axis=1)]
        return np.column_stack(parts).astype(np.float32)

    def _resemblance(self, chance: Floats) -> Floats:
        """A linear discriminant between this table's suspects and its other rows.

        One forger's rows share their flaws, so the plainest of them teach what to look for in the
        rest, even if no weight was ever fitted on that kind of forgery.
        """
        some = evenly(len(chance))
        slopes, offsets = np.zeros((2, self.values.shape[1])), np.zeros(2)
        for label in np.unique(self.labels[some]).astype(int):
            own = self.labels[some] == label
            points, suspect = self._standardised(some)[own], chance[some][own].clip(max=0.999)
            usual = np.average(points, axis=0, weights=1 - suspect)
            scatter = np.cov(points.T, aweights=1 - suspect, ddof=0) + RIDGE * np.eye(len(usual))
            shift = suspect @ (points - usual) / (suspect.sum() + FEW_SUSPECTS)
            slopes[label] = np.linalg.solve(scatter, shift)
            offsets[label] = (usual + shift / 2) @ slopes[label]
        log_ratios = in_chunks(lambda rows: self._standardised(rows) @ slopes.T, len(chance))
        unfavourable, favourable = (log_ratios - offsets).T
        return np.arcsinh(np.where(self.labels, favourable, unfavourable) / 2)

    def _standardised(self, rows: Rows, measures: Floats | None = None) -> Floats:
        side = self.labels[rows].astype(np.intp)
        measures = self.values[rows] if measures is None else measures
        return np.arcsinh((measures - self.centre[side]) / self.scale[side])


def measure_evidence(rows: DistinctRows) -> tuple[list[Evidence], Measures]:
    measures = np.empty((len(rows), len(KIND_OF_MEASURE)), np.float32)
    parts = np.hsplit(measures, np.flatnonzero(np.diff(KIND_OF_MEASURE)) + 1)
    evidence = list(side_by_side(lambda at: EVIDENCE[at](rows, parts[at]), range(len(EVIDENCE))))
    return evidence, Measures.of(measures, rows, [each.cited for each in evidence if each.cites])

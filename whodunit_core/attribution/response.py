"""From how a figure depends on the model's margins to how it depends on each row's weight.

At the optimum of the training loss L, raising the weight of row i moves the parameters by
−H⁻¹ ∂∇L/∂wᵢ (Koh and Liang 2017). H is the Gauss-Newton matrix plus the weight decay. One
conjugate-gradient solve and one Jacobian-vector product then score every row.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from whodunit_core.model.crossfit import Split
from whodunit_core.model.differentiable import Differentiable
from whodunit_core.model.fitting import balanced, weight_decay
from whodunit_core.model.interface import Fitted, Training
from whodunit_core.records.arrays import Bools, Floats, Ints
from whodunit_core.runtime import checkpoint

SOLVER_STEPS = 100
SOLVER_TOLERANCE = 1e-3

PAIRS = 8
LEFT_OUT_PARTS = 4
ADDED_SHARE = 0.1
LEAST_ADDED = 20
WIDEST_MARGIN = 5.0
"""Beyond this, a forest's log-odds say only that no tree dissented."""
FULL_BUDGET_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Response:
    """The figure's gradient in the parameters, times H⁻¹."""

    model: Differentiable
    direction: Floats

    @classmethod
    def solve(
        cls, split: Split, model: Differentiable, points: Floats, by_margin: Floats
    ) -> "Response":
        """For a figure that moves by `by_margin` for each unit of margin at encoded `points`."""
        train = split.train
        gradient = model.linearised(points).pull(model.tensor(by_margin)[None])[0].cpu().numpy()
        fitted = model.linearised(model.encoder.encode(train.values))
        chances = fitted.margins.sigmoid()
        shares = model.tensor(balanced(np.ones(len(train)), train.labels))
        curvature = shares * chances * (1 - chances)
        decay = model.tensor(weight_decay(model.architecture, len(train)))

        def times_hessian(vector: Floats) -> Floats:
            checkpoint()
            direction = model.tensor(vector)[None]
            product = fitted.pull(curvature * fitted.push(direction)) + decay * direction
            return product[0].cpu().numpy()

        hessian = LinearOperator((len(gradient),) * 2, times_hessian, dtype=np.float32)
        return cls(model, cg(hessian, gradient, rtol=SOLVER_TOLERANCE, maxiter=SOLVER_STEPS)[0])

    def influence(self, values: Floats, labels: Bools) -> Floats:
        """The figure's derivative in each row's weight, for a model of exactly these rows.

        The model may have been fitted on a sample of them. Classes are balanced again after any
        change, so a row counts by how it differs from the mean of its own class.
        """
        model, pulls = self.model, np.empty(len(labels))
        direction = model.tensor(self.direction)[None]
        for start in range(0, len(labels), model.chunk_rows):
            checkpoint()
            rows = slice(start, start + model.chunk_rows)
            at_rows = model.linearised(model.encoder.encode(values[rows]))
            residuals = model.tensor(labels[rows]) - at_rows.margins.sigmoid()
            pulls[rows] = (residuals * at_rows.push(direction))[0].cpu().numpy()
        for members in (labels, ~labels):
            pulls[members] = (pulls[members] - pulls[members].mean()) / (2 * members.sum())
        return pulls


@dataclass(frozen=True, eq=False)
class MirroredResponse:
    """The same, for a model that can only be refitted.

    To first order, row i moves the margin at a point z by K(z, xᵢ) times its own residual, where K
    is the learner's notion of nearness. K is symmetric. So instead of one refit for each row, the
    points are added to the training rows, once pulling the way that raises the figure and once the
    other way, and the difference is read off at every row at once (the "mirrored influence" of Ko
    et al. 2024). Each pair of refits leaves some rows out, which evens out the luck of single trees
    and gives residuals of rows that the models did not see.
    """

    pairs: list[list[Fitted]]
    """Each pair's model that was pulled to raise the figure, and the one pulled to lower it."""
    seen: Bools
    """(pairs, training rows)"""
    places: Ints
    """The training rows' positions among the rows that will be scored."""
    scale: float

    @classmethod
    def solve(
        cls, split: Split, points: Floats, by_margin: Floats, seed: int = 0
    ) -> "MirroredResponse":
        """For a figure that moves by `by_margin` for each unit of margin at `points`."""
        train, rng = split.train, split.rng("mirror", seed)
        count, total = max(LEAST_ADDED, round(ADDED_SHARE * len(train))), np.abs(by_margin).sum()
        shuffles = range(pairs_for(len(split.dataset)) // LEFT_OUT_PARTS)
        parts = [rng.permutation(len(train)) % LEFT_OUT_PARTS for _ in shuffles]
        seen = np.array([part != out for part in parts for out in range(LEFT_OUT_PARTS)])
        reach, pairs = np.abs(by_margin).cumsum(), []
        for kept in seen:
            drawn = np.searchsorted(reach, (rng.random() + np.arange(count)) / count * reach[-1])
            rows = train.take(np.r_[np.flatnonzero(kept), np.zeros(count, int)])
            rows.values[-count:], raises = points[drawn], by_margin[drawn] > 0
            labels = np.array([np.r_[train.labels[kept], side] for side in (raises, ~raises)])
            training = Training(
                rows=rows,
                encoder=split.encoder,
                weights=np.ones(labels.shape),
                labels=labels,
                rng=rng,
            )
            pairs.append(split.learner.fit(training))
        # Each row weighs more in these smaller fits than among all the training rows.
        return cls(pairs, seen, split.train_places, total / count * seen.mean())

    def influence(self, values: Floats, labels: Bools) -> Floats:
        moved, chances, unseen_by = np.zeros((3, len(labels)))
        for pair, seen in zip(self.pairs, self.seen, strict=True):
            raised, lowered = (
                (model.margins(values) + model.threshold).clip(-WIDEST_MARGIN, WIDEST_MARGIN)
                for model in pair
            )
            unseen = np.ones(len(labels))
            unseen[self.places[seen]] = 0
            moved += raised - lowered
            chances += unseen * expit((raised + lowered) / 2)
            unseen_by += unseen
        share = len(self.places) / len(labels)
        return self.scale * share * (labels - chances / unseen_by) * moved / len(self.pairs)


def pairs_for(rows: int) -> int:
    return PAIRS if rows <= FULL_BUDGET_ROWS else LEFT_OUT_PARTS
